#include "ingot/Import/TensorBuilder.h"

#include "ingot/Import/Refusal.h"
#include "ingot/Support/Constant.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Matchers.h"

#include <cstring>

using namespace mlir;

namespace ingot::importer {

std::string Tensor::typeName() const {
  return element().name() + listed(shape());
}

TypedAttr Tensor::scalarConstant() const {
  ElementsAttr constant;
  if (size() != 1 || !matchPattern(value, m_Constant(&constant)))
    return {};
  return ConstantData(constant).at(0);
}

int64_t checkedSize(ArrayRef<int64_t> shape) {
  constexpr int64_t kMostElements = int64_t(1) << 44;
  // Zeros are left out, so that no product of some of the extents overflows.
  int64_t size = 1;
  for (int64_t extent : shape) {
    if (extent < 0)
      refuse("the shape {0} has a negative dimension", listed(shape));
    if (extent > kMostElements / size)
      refuse("a tensor of shape {0} is too large", listed(shape));
    size *= std::max<int64_t>(extent, 1);
  }
  return llvm::is_contained(shape, 0) ? 0 : size;
}

Shape broadcastShape(ArrayRef<int64_t> a, ArrayRef<int64_t> b) {
  Shape result(a.size() < b.size() ? b : a);
  for (auto [to, x, y] :
       llvm::zip(llvm::reverse(result), llvm::reverse(a), llvm::reverse(b))) {
    if (x != y && x != 1 && y != 1)
      refuse("the shapes {0} and {1} do not broadcast", listed(a), listed(b));
    to = x == 1 ? y : x;
  }
  return result;
}

static LogicalResult inferAndVerify(Operation *op) {
  if (auto inferred = dyn_cast<InferTypeOpInterface>(op)) {
    SmallVector<Type, 1> types;
    if (failed(inferred.inferReturnTypes(
            op->getContext(), op->getLoc(), op->getOperands(),
            op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
            op->getRegions(), types)))
      return failure();
    op->getResult(0).setType(types.front());
  }
  return op->getName().verifyInvariants(op);
}

Tensor TensorBuilder::finish(Operation *op, bool isUnsigned) {
  std::string complaint;
  ScopedDiagnosticHandler handler(
      op->getContext(), [&](Diagnostic &error) { complaint = error.str(); });
  if (failed(inferAndVerify(op))) {
    // The user knows the node, not the op that stands for it.
    StringRef text = complaint;
    text.consume_front(("'" + op->getName().getStringRef() + "' op ").str());
    op->erase();
    refuseWith(text.str());
  }
  Tensor result{op->getResult(0), isUnsigned};
  checkedSize(result.shape());
  SmallVector<Value, 1> folded;
  if (succeeded(builder.tryFold(op, folded)) && !folded.empty()) {
    op->erase();
    result.value = folded.front();
  }
  return result;
}

Tensor TensorBuilder::constant(ElementsAttr value, bool isUnsigned) {
  return {ConstantOp::create(builder, loc, value.getType(), value), isUnsigned};
}

Tensor TensorBuilder::splat(ArrayRef<int64_t> shape, ElementType type,
                            double value) {
  return constant(
      DenseElementsAttr::get(RankedTensorType::get(shape, type.type),
                             Attribute(type.attr(value))),
      type.isUnsigned);
}

template <typename T>
static ElementsAttr table(ArrayRef<int64_t> shape, Type type,
                          ArrayRef<T> values) {
  assert(checkedSize(shape) == int64_t(values.size()));
  return makeConstant(
      RankedTensorType::get(shape, type), [&](MutableArrayRef<char> bytes) {
        if (!bytes.empty())
          std::memcpy(bytes.data(), values.data(), bytes.size());
      });
}

Tensor TensorBuilder::integers(ArrayRef<int64_t> shape,
                               ArrayRef<int64_t> values) {
  return constant(table(shape, int64().type, values));
}

Tensor TensorBuilder::floats(ArrayRef<int64_t> shape, ArrayRef<double> values,
                             ElementType type) {
  if (type.type.isF64())
    return constant(table(shape, type.type, values));
  std::vector<float> narrow(values.begin(), values.end());
  return constant(table<float>(shape, float32().type, narrow));
}

Tensor TensorBuilder::iota(ArrayRef<int64_t> shape, int64_t axis) {
  Shape line(shape.size(), 1);
  line[axis] = shape[axis];
  return integers(line, llvm::to_vector(llvm::seq(shape[axis])));
}

Tensor TensorBuilder::mapAll(ArrayRef<Tensor> inputs,
                             function_ref<Scalar(ArrayRef<Scalar>)> body) {
  Shape shape;
  for (Tensor input : inputs)
    shape = broadcastShape(shape, input.shape());
  SmallVector<Value> operands;
  for (Tensor input : inputs)
    operands.push_back(expandRank(input, shape.size()).value);

  bool isUnsigned = false;
  auto buildBody = [&](OpBuilder &inner, Location at, ValueRange arguments) {
    SmallVector<Scalar> scalars;
    for (auto [argument, input] : llvm::zip_equal(arguments, inputs))
      scalars.emplace_back(inner, at, argument, input.isUnsigned);
    Scalar result = body(scalars);
    isUnsigned = result.type().isUnsigned;
    return result.value();
  };
  auto op = MapOp::create(builder, loc, operands, buildBody);
  return finish(op, isUnsigned);
}

Tensor TensorBuilder::map(Tensor x, function_ref<Scalar(Scalar)> body) {
  return mapAll({x}, [&](ArrayRef<Scalar> in) { return body(in[0]); });
}

Tensor TensorBuilder::map(Tensor x, Tensor y,
                          function_ref<Scalar(Scalar, Scalar)> body) {
  return mapAll({x, y},
                [&](ArrayRef<Scalar> in) { return body(in[0], in[1]); });
}

Tensor TensorBuilder::map(Tensor x, Tensor y, Tensor z,
                          function_ref<Scalar(Scalar, Scalar, Scalar)> body) {
  return mapAll({x, y, z},
                [&](ArrayRef<Scalar> in) { return body(in[0], in[1], in[2]); });
}

Tensor TensorBuilder::add(Tensor x, Tensor y) {
  return map(x, y, [](Scalar a, Scalar b) { return a + b; });
}

Tensor TensorBuilder::mul(Tensor x, Tensor y) {
  return map(x, y, [](Scalar a, Scalar b) { return a * b; });
}

Tensor TensorBuilder::cast(Tensor x, ElementType type) {
  if (x.element().type == type.type)
    return {x.value, type.isUnsigned};
  return map(x, [&](Scalar a) { return a.to(type); });
}

Tensor TensorBuilder::reshape(Tensor x, ArrayRef<int64_t> shape) {
  if (checkedSize(shape) != x.size())
    refuse("cannot reshape {0} ({1}) to {2} ({3})", listed(x.shape()),
           counted(x.size(), "element"), listed(shape),
           counted(checkedSize(shape), "element"));
  return finish(ReshapeOp::create(builder, loc, x.type().clone(shape), x.value),
                x.isUnsigned);
}

Tensor TensorBuilder::expandRank(Tensor x, int64_t rank) {
  if (x.rank() >= rank)
    return x;
  Shape shape(rank - x.rank(), 1);
  llvm::append_range(shape, x.shape());
  return reshape(x, shape);
}

Tensor TensorBuilder::broadcast(Tensor x, ArrayRef<int64_t> shape) {
  checkedSize(shape);
  if (broadcastShape(x.shape(), shape) != shape)
    refuse("the shape {0} does not broadcast to {1}", listed(x.shape()),
           listed(shape));
  x = expandRank(x, shape.size());
  return finish(
      BroadcastOp::create(builder, loc, x.type().clone(shape), x.value),
      x.isUnsigned);
}

Tensor TensorBuilder::transpose(Tensor x, ArrayRef<int64_t> permutation) {
  return create<TransposeOp>(x, permutation);
}

Tensor TensorBuilder::slice(Tensor x, int64_t axis, int64_t start,
                            int64_t size) {
  Shape starts(x.rank(), 0), sizes(x.shape()), steps(x.rank(), 1);
  starts[axis] = size ? start : 0;
  sizes[axis] = size;
  return create<SliceOp>(x, toShape(starts), toShape(sizes), steps);
}

Tensor TensorBuilder::concat(ArrayRef<Tensor> inputs, int64_t axis) {
  auto values = llvm::map_to_vector(inputs, [](Tensor x) { return x.value; });
  return finish(ConcatOp::create(builder, loc, inputs[0].type(), values, axis),
                inputs[0].isUnsigned);
}

Tensor TensorBuilder::gather(Tensor x, Tensor indices, int64_t axis) {
  return create<GatherOp>(x, indices.value, axis);
}

Combiner combinerFor(Tensor x, Combiner combiner) {
  if (x.isUnsigned && combiner == Combiner::Max)
    return Combiner::Umax;
  if (x.isUnsigned && combiner == Combiner::Min)
    return Combiner::Umin;
  return combiner;
}

Tensor TensorBuilder::reduce(Tensor x, Combiner combiner,
                             ArrayRef<int64_t> axes) {
  if (axes.empty())
    return x;
  Shape ascending(axes);
  llvm::sort(ascending);
  return create<ReduceOp>(x, combinerFor(x, combiner), ascending);
}

Tensor TensorBuilder::mean(Tensor x, ArrayRef<int64_t> axes) {
  double count = 1;
  for (int64_t axis : axes)
    count *= static_cast<double>(x.dim(axis));
  return map(reduce(widen(x), Combiner::Sum, axes),
             [&](Scalar sum) { return (sum / count).to(x.element()); });
}

} // namespace ingot::importer
