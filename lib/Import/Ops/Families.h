// Each file in this folder registers the builders of one family of ops.

#ifndef INGOT_LIB_IMPORT_OPS_FAMILIES_H
#define INGOT_LIB_IMPORT_OPS_FAMILIES_H

#include "ingot/Import/Registry.h"

namespace ingot::importer {

void addActivationOps(OpRegistry &ops);
void addAttentionOps(OpRegistry &ops);
void addCol2ImOps(OpRegistry &ops);
void addConstantOps(OpRegistry &ops);
void addControlFlowOps(OpRegistry &ops);
void addConvOps(OpRegistry &ops);
void addCountingOps(OpRegistry &ops);
void addDeterminantOps(OpRegistry &ops);
void addEinsumOps(OpRegistry &ops);
void addElementwiseOps(OpRegistry &ops);
void addFourierOps(OpRegistry &ops);
void addGridOps(OpRegistry &ops);
void addIndexOps(OpRegistry &ops);
void addMatmulOps(OpRegistry &ops);
void addMicrosoftOps(OpRegistry &ops);
void addNGramOps(OpRegistry &ops);
void addNormalizationOps(OpRegistry &ops);
void addPoolOps(OpRegistry &ops);
void addRandomOps(OpRegistry &ops);
void addRecurrentOps(OpRegistry &ops);
void addReductionOps(OpRegistry &ops);
void addRegionOps(OpRegistry &ops);
void addResizeOps(OpRegistry &ops);
void addScatterOps(OpRegistry &ops);
void addSelectionOps(OpRegistry &ops);
void addShapeOps(OpRegistry &ops);
void addSliceOps(OpRegistry &ops);
void addSuppressionOps(OpRegistry &ops);
void addTopKOps(OpRegistry &ops);
void addUnpoolOps(OpRegistry &ops);

/// Attributes, for the schemas of ops that ONNX does not define.
inline AttributeSchema intOr(std::string name, int64_t fallback) {
  return {std::move(name), AttributeKind::Int, /*required=*/false, fallback};
}
inline AttributeSchema floatOr(std::string name, float fallback) {
  return {std::move(name), AttributeKind::Float, /*required=*/false, fallback};
}
inline AttributeSchema requiredInt(std::string name) {
  return {std::move(name), AttributeKind::Int, /*required=*/true};
}

/// A map of one input that computes in floats of at least 32 bits, and rounds
/// once to the input's type.
inline Tensor mapInFloat(TensorBuilder &b, Tensor x,
                         llvm::function_ref<Scalar(Scalar)> body) {
  ElementType type = x.element();
  ElementType wide =
      type.isFloat() ? type.widened() : ElementType{b.opBuilder().getF64Type()};
  return b.map(x, [&](Scalar a) { return body(a.to(wide)).to(type); });
}

/// Input `index`, which must have at least `rank` dimensions.
inline Tensor inputOfRank(const Node &node, size_t index, int64_t rank) {
  Tensor x = node.input(index);
  if (x.rank() < rank)
    refuse("{0} has the shape {1}, but needs at least {2}",
           node.describeInput(index), listed(x.shape()),
           counted(rank, "dimension"));
  return x;
}

/// Input `index`, which must have the shape `expected`.
inline Tensor inputOfShape(const Node &node, TensorBuilder &b, size_t index,
                           llvm::ArrayRef<Dim> expected) {
  Tensor x = node.input(index);
  if (!b.equateAll(expected, x.shape()))
    refuse("{0} has the shape {1}, but must have {2}",
           node.describeInput(index), listed(x.shape()), listed(expected));
  return b.restate(x, expected);
}

/// Refuses `x`, which is or stands for input `index`, unless it broadcasts to
/// `target`.
inline void checkBroadcast(const Node &node, TensorBuilder &b, size_t index,
                           Tensor x, llvm::ArrayRef<Dim> target) {
  if (!b.broadcastsTo(x.shape(), target))
    refuse("{0} has the shape {1}, which does not broadcast to {2}",
           node.describeInput(index), listed(x.shape()), listed(target));
}

/// Input `index`, which must have one element, at rank 0.
inline Tensor scalarInput(const Node &node, TensorBuilder &b, size_t index) {
  Tensor x = node.input(index);
  if (x.size() != 1)
    refuse("{0} is {1}, but must have one element", node.describeInput(index),
           x.typeName());
  return b.reshape(x, {});
}

/// Input `index`, which must have an entry for each channel of `x`, shaped to
/// broadcast along axis 1 of `x`.
inline Tensor channelInput(const Node &node, TensorBuilder &b, size_t index,
                           Tensor x) {
  Tensor values = node.input(index);
  if (values.rank() != 1 || !b.equate(values.dim(0), x.dim(1)))
    refuse(
        "{0} has the shape {1}, but must be [{2}], an entry for each channel",
        node.describeInput(index), listed(values.shape()), x.dim(1));
  Shape shape(x.rank(), 1);
  shape[1] = x.dim(1);
  return b.restate(values, shape);
}

/// The lists, one after another.
template <typename T = Dim>
llvm::SmallVector<T, 4>
joined(std::initializer_list<llvm::ArrayRef<std::type_identity_t<T>>> lists) {
  llvm::SmallVector<T, 4> all;
  for (llvm::ArrayRef<T> list : lists)
    llvm::append_range(all, list);
  return all;
}

/// The permutation that moves axis 1 to the end.
inline Ints channelsLast(int64_t rank) {
  return joined<int64_t>(
      {axisRange(0, 1), axisRange(2, rank), axisRange(1, 2)});
}

/// `x`, extended with `value` at both ends of each axis.
inline Tensor padWith(TensorBuilder &b, Tensor x, llvm::ArrayRef<Dim> low,
                      llvm::ArrayRef<Dim> high, mlir::TypedAttr value) {
  return b.create<PadOp>(x, PadMode::Constant, low, high, value);
}

/// Cuts `x` along `axis` into pieces of `sizes`, which must cover it.
Sequence split(TensorBuilder &b, Tensor x, int64_t axis,
               llvm::ArrayRef<Dim> sizes);
/// Joins tensors along a given or a new axis, which may be negative.
Tensor concatenate(TensorBuilder &b, llvm::ArrayRef<Tensor> inputs,
                   int64_t axis, bool isNewAxis);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_OPS_FAMILIES_H
