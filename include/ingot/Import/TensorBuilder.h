// Makes the dialect's ops for an op builder. Every op is checked and folded as
// it is made, and one that is invalid refuses the node.

#ifndef INGOT_IMPORT_TENSORBUILDER_H
#define INGOT_IMPORT_TENSORBUILDER_H

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Import/Scalar.h"

namespace ingot::importer {

using Shape = llvm::SmallVector<int64_t>;

/// A value of the IR, with the signedness of its elements.
struct Tensor {
  mlir::Value value;
  bool isUnsigned = false;

  explicit operator bool() const { return static_cast<bool>(value); }
  mlir::RankedTensorType type() const {
    return llvm::cast<mlir::RankedTensorType>(value.getType());
  }
  llvm::ArrayRef<int64_t> shape() const { return type().getShape(); }
  int64_t rank() const { return type().getRank(); }
  int64_t dim(int64_t axis) const { return type().getDimSize(axis); }
  int64_t size() const { return type().getNumElements(); }
  ElementType element() const { return {type().getElementType(), isUnsigned}; }
  /// Such as "float32[1, 3]".
  std::string typeName() const;

  /// The one value of a constant of one element, if folding has found it.
  mlir::TypedAttr scalarConstant() const;
};

/// The number of elements. Refuses a negative extent, and a size that no
/// memory could hold.
int64_t checkedSize(llvm::ArrayRef<int64_t> shape);
/// NumPy's broadcast of two shapes. Refuses those that have none.
Shape broadcastShape(llvm::ArrayRef<int64_t> a, llvm::ArrayRef<int64_t> b);

class TensorBuilder {
public:
  TensorBuilder(mlir::OpBuilder &builder, mlir::Location loc)
      : builder(builder), loc(loc) {}

  /// Makes an op whose result type is inferred, with the signedness of `input`.
  template <typename Op, typename... Args>
  Tensor create(Tensor input, Args &&...args) {
    return finish(Op::create(builder, loc, input.type(), input.value,
                             std::forward<Args>(args)...),
                  input.isUnsigned);
  }
  /// Infers the type of a new op with one result, then checks and folds it.
  Tensor finish(mlir::Operation *op, bool isUnsigned);

  mlir::OpBuilder &opBuilder() const { return builder; }
  mlir::Location location() const { return loc; }
  ElementType boolean() const { return {builder.getI1Type(), true}; }
  ElementType int64() const { return {builder.getI64Type()}; }
  ElementType float32() const { return {builder.getF32Type()}; }

  Tensor constant(mlir::ElementsAttr value, bool isUnsigned = false);
  Tensor splat(llvm::ArrayRef<int64_t> shape, ElementType type, double value);
  /// A table of int64.
  Tensor integers(llvm::ArrayRef<int64_t> shape,
                  llvm::ArrayRef<int64_t> values);
  /// A table of float32, or of `type` if that is float64.
  Tensor floats(llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<double> values,
                ElementType type);
  /// 0, 1, ... along `axis` of `shape`, with extent 1 on the other axes.
  Tensor iota(llvm::ArrayRef<int64_t> shape, int64_t axis);

  /// One map over `inputs`, which broadcast as in NumPy.
  Tensor mapAll(llvm::ArrayRef<Tensor> inputs,
                llvm::function_ref<Scalar(llvm::ArrayRef<Scalar>)> body);
  Tensor map(Tensor x, llvm::function_ref<Scalar(Scalar)> body);
  Tensor map(Tensor x, Tensor y,
             llvm::function_ref<Scalar(Scalar, Scalar)> body);
  Tensor map(Tensor x, Tensor y, Tensor z,
             llvm::function_ref<Scalar(Scalar, Scalar, Scalar)> body);
  Tensor add(Tensor x, Tensor y);
  Tensor mul(Tensor x, Tensor y);
  Tensor cast(Tensor x, ElementType type);
  /// 16-bit floats as float32, for sums that they would round or overflow.
  Tensor widen(Tensor x) { return cast(x, x.element().widened()); }

  Tensor reshape(Tensor x, llvm::ArrayRef<int64_t> shape);
  /// Puts axes of extent 1 in front, up to `rank`.
  Tensor expandRank(Tensor x, int64_t rank);
  Tensor broadcast(Tensor x, llvm::ArrayRef<int64_t> shape);
  Tensor transpose(Tensor x, llvm::ArrayRef<int64_t> permutation);
  Tensor slice(Tensor x, int64_t axis, int64_t start, int64_t size);
  Tensor concat(llvm::ArrayRef<Tensor> inputs, int64_t axis);
  Tensor gather(Tensor x, Tensor indices, int64_t axis);
  /// `max` and `min` follow the signedness of `x`. No axes reduce nothing.
  Tensor reduce(Tensor x, Combiner combiner, llvm::ArrayRef<int64_t> axes);
  Tensor mean(Tensor x, llvm::ArrayRef<int64_t> axes);

private:
  mlir::OpBuilder &builder;
  mlir::Location loc;
};

/// The unsigned twin of `max` or `min`, if `x` needs it.
Combiner combinerFor(Tensor x, Combiner combiner);

} // namespace ingot::importer

#endif // INGOT_IMPORT_TENSORBUILDER_H
