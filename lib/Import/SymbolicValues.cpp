#include "SymbolicValues.h"

#include "ingot/Import/TensorBuilder.h"
#include "ingot/Support/Constant.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace ingot::importer {
namespace {

struct Operand {
  ArrayRef<int64_t> shape;
  std::vector<Symbolic> elements;

  /// An extent of 1 broadcasts.
  const Symbolic &at(ArrayRef<int64_t> index) const {
    int64_t position = 0;
    for (auto [extent, i] : llvm::zip_equal(shape, index))
      position = position * extent + (extent == 1 ? 0 : i);
    return elements[position];
  }
};

/// Finds the element at `index` of an op's result.
struct ElementFinder {
  ArrayRef<Operand> in;
  Ints index;
  TensorBuilder &b;

  Symbolic find(BroadcastOp) { return in[0].at(index); }

  Symbolic find(TransposeOp op) {
    return in[0].at(
        applyPermutation(index, invertPermutationVector(op.getPermutation())));
  }

  Symbolic find(SliceOp op) {
    for (auto [i, start, step] :
         llvm::zip_equal(index, op.getStarts(), op.getSteps())) {
      if (!start.isStatic())
        return {};
      i = start.getStatic() + i * step;
    }
    return in[0].at(index);
  }

  Symbolic find(ConcatOp op) {
    const Operand *piece = in.begin();
    for (int64_t &i = index[op.getAxis()]; i >= piece->shape[op.getAxis()];)
      i -= (piece++)->shape[op.getAxis()];
    return piece->at(index);
  }

  Symbolic find(GatherOp op) {
    size_t axis = op.getAxis(), rank = in[1].shape.size();
    std::optional<Dim> at = in[1].at(ArrayRef(index).slice(axis, rank)).whole();
    int64_t extent = in[0].shape[axis];
    if (!at || !at->isStatic() || at->getStatic() < -extent ||
        at->getStatic() >= extent)
      return {};
    index.erase(index.begin() + axis, index.begin() + axis + rank);
    index.insert(index.begin() + axis, (at->getStatic() + extent) % extent);
    return in[0].at(index);
  }

  Symbolic find(MapOp op) {
    Block &body = op.getBody().front();
    llvm::SmallDenseMap<Value, Symbolic> values;
    for (auto [argument, operand] : llvm::zip_equal(body.getArguments(), in))
      values[argument] = operand.at(index);
    for (Operation &inner : body.without_terminator()) {
      auto operands = llvm::map_to_vector(
          inner.getOperands(), [&](Value v) { return values.lookup(v); });
      if (inner.getNumResults() != 1)
        return {};
      values[inner.getResult(0)] = evaluateScalar(&inner, operands, b);
    }
    return values.lookup(body.back().getOperand(0));
  }

  /// Of a reduction of all the elements.
  Symbolic find(ReduceOp op) {
    Type type = getElementTypeOrSelf(op.getType());
    if (!type.isInteger() || type.getIntOrFloatBitWidth() < 32 ||
        op.getType().getNumElements() != 1)
      return {};
    std::optional<Dim> result;
    for (const Symbolic &element : in[0].elements) {
      std::optional<Dim> x = element.whole();
      if (!x || isHuge(*x) || !isTractable(*x))
        return {};
      if (!result)
        result = x;
      else if (op.getCombiner() == Combiner::Sum)
        result = *result + *x;
      else if (op.getCombiner() == Combiner::Prod)
        result = *result * *x;
      else if (op.getCombiner() == Combiner::Min)
        result = b.min(*result, *x);
      else if (op.getCombiner() == Combiner::Max)
        result = b.max(*result, *x);
      else
        return {};
      if (!isTractable(*result))
        return {};
    }
    return result ? Symbolic::of(*result, type) : Symbolic();
  }
};

} // namespace

static bool isSmall(ShapedType type) {
  return type.hasStaticShape() &&
         type.getNumElements() <= kSmallConstantElements;
}

static std::vector<Symbolic> elementsOf(ElementsAttr constant) {
  ConstantData data(constant);
  std::vector<Symbolic> elements;
  elements.reserve(constant.getNumElements());
  for (int64_t i = 0; i < constant.getNumElements(); ++i)
    elements.push_back(Symbolic::of(data.at(i)));
  return elements;
}

static std::vector<Symbolic> findElements(Operation *op, ArrayRef<Operand> in,
                                          TensorBuilder &b) {
  if (isa<ReshapeOp>(op))
    return in[0].elements;
  auto type = cast<ShapedType>(op->getResult(0).getType());
  std::vector<Symbolic> result(type.getNumElements());
  for (auto [position, element] : llvm::enumerate(result)) {
    ElementFinder finder{
        in, Ints(delinearize(position, computeStrides(type.getShape()))), b};
    element =
        llvm::TypeSwitch<Operation *, Symbolic>(op)
            .Case<BroadcastOp, TransposeOp, SliceOp, ConcatOp, GatherOp, MapOp,
                  ReduceOp>([&](auto typed) { return finder.find(typed); })
            .Default([](Operation *) { return Symbolic(); });
  }
  return result;
}

std::optional<std::vector<Symbolic>>
SymbolicValues::evaluate(Operation *op, TensorBuilder &b) const {
  auto type = cast<ShapedType>(op->getResult(0).getType());
  auto isListed = [&](Value value) { return elements.contains(value); };
  if (!isSmall(type) || llvm::none_of(op->getOperands(), isListed))
    return std::nullopt;

  SmallVector<Operand> in;
  for (Value value : op->getOperands()) {
    auto operandType = cast<ShapedType>(value.getType());
    in.push_back({operandType.getShape(), elements.lookup(value)});
    if (isListed(value))
      continue;
    ElementsAttr constant;
    if (!isSmall(operandType) || !matchPattern(value, m_Constant(&constant)))
      return std::nullopt;
    in.back().elements = elementsOf(constant);
  }
  return findElements(op, in, b);
}

std::vector<Symbolic> SymbolicValues::partlyEvaluate(Value value,
                                                     TensorBuilder &b,
                                                     unsigned depth) const {
  constexpr unsigned kDeepest = 8;
  if (elements.contains(value))
    return elements.lookup(value);
  std::vector<Symbolic> unknown(
      cast<ShapedType>(value.getType()).getNumElements());
  if (ElementsAttr constant; matchPattern(value, m_Constant(&constant)))
    return elementsOf(constant);
  Operation *op = value.getDefiningOp();
  auto isSmallTensor = [](Type type) {
    return isa<RankedTensorType>(type) && isSmall(cast<ShapedType>(type));
  };
  if (!op || depth == kDeepest || op->getNumResults() != 1 ||
      !llvm::all_of(op->getOperandTypes(), isSmallTensor))
    return unknown;
  SmallVector<Operand> in;
  for (Value operand : op->getOperands())
    in.push_back({cast<ShapedType>(operand.getType()).getShape(),
                  partlyEvaluate(operand, b, depth + 1)});
  return findElements(op, in, b);
}

} // namespace ingot::importer
