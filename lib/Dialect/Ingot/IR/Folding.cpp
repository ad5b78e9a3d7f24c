#include "Folding.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/OwningOpRef.h"

using namespace mlir;

namespace ingot {

std::optional<Elements> Elements::of(Attribute attribute) {
  if (!isa_and_present<DenseIntOrFPElementsAttr, DenseResourceElementsAttr>(
          attribute))
    return std::nullopt;
  auto value = cast<ElementsAttr>(attribute);
  Elements elements;
  elements.shape = value.getShapedType().getShape();
  if (auto splat = dyn_cast<SplatElementsAttr>(attribute))
    elements.splat = splat.getSplatValue<Attribute>();
  else
    elements.data.emplace(value);
  return elements;
}

std::optional<std::vector<Elements>>
Elements::ofAll(ArrayRef<Attribute> attributes) {
  std::vector<Elements> all;
  for (Attribute attribute : attributes) {
    std::optional<Elements> elements = of(attribute);
    if (!elements)
      return std::nullopt;
    all.push_back(std::move(*elements));
  }
  return all;
}

Attribute Elements::at(Index index) const {
  if (!data)
    return splat;
  int64_t position = 0;
  for (auto [i, extent] : llvm::zip_equal(index, shape))
    position = position * extent + (extent == 1 ? 0 : i);
  return data->at(position);
}

bool isSmall(ShapedType type) {
  return type.hasStaticShape() &&
         type.getNumElements() <= kSmallConstantElements;
}

Attribute tabulate(RankedTensorType type,
                   function_ref<Attribute(Index)> element) {
  if (!isSmall(type))
    return {};
  if (type.getNumElements() == 0)
    return makeConstant(type, [](MutableArrayRef<char>) {});
  SmallVector<int64_t> strides = computeStrides(type.getShape());
  SmallVector<Attribute> elements;
  for (int64_t position = 0; position < type.getNumElements(); ++position) {
    elements.push_back(element(delinearize(position, strides)));
    if (!elements.back())
      return {};
  }
  return DenseElementsAttr::get(type, elements);
}

/// Adds the results of `op` to `known`, which holds its operands.
static LogicalResult evaluate(Operation &op,
                              DenseMap<Value, Attribute> &known) {
  if (auto assertion = dyn_cast<cf::AssertOp>(op))
    return success(!matchPattern(known.lookup(assertion.getArg()), m_Zero()));

  // A folder may rewrite its op in place, for these operands alone.
  OwningOpRef<Operation *> copy = op.clone();
  SmallVector<OpFoldResult> results;
  while (results.empty()) {
    auto operands = llvm::map_to_vector(
        copy.get()->getOperands(), [&](Value v) { return known.lookup(v); });
    if (failed(copy.get()->fold(operands, results)))
      return failure();
  }
  for (auto [result, folded] : llvm::zip_equal(op.getResults(), results)) {
    auto same = dyn_cast<Value>(folded);
    Attribute value = same ? known.lookup(same) : cast<Attribute>(folded);
    if (!isa_and_present<IntegerAttr, FloatAttr>(value))
      return failure();
    known[result] = value;
  }
  return success();
}

Attribute evaluateScalars(Block &block, ArrayRef<Attribute> arguments,
                          Value result) {
  DenseMap<Value, Attribute> known;
  for (auto [argument, value] :
       llvm::zip_equal(block.getArguments(), arguments))
    known[argument] = value;
  for (Operation &op : block)
    if (!op.hasTrait<OpTrait::IsTerminator>() && failed(evaluate(op, known)))
      return {};
  return known.lookup(result);
}

} // namespace ingot
