// Makes the dialect's ops for an op builder. Every op is checked and folded as
// it is made, and one that is invalid refuses the node.

#ifndef INGOT_IMPORT_TENSORBUILDER_H
#define INGOT_IMPORT_TENSORBUILDER_H

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Import/Scalar.h"

namespace ingot::importer {

/// Axes, strides and other lists that are always known at compile time.
using Ints = llvm::SmallVector<int64_t>;

/// A value of the IR, with the signedness of its elements.
struct Tensor {
  mlir::Value value;
  bool isUnsigned = false;

  explicit operator bool() const { return static_cast<bool>(value); }
  mlir::RankedTensorType type() const {
    return llvm::cast<mlir::RankedTensorType>(value.getType());
  }
  /// It lives as long as the context.
  llvm::ArrayRef<Dim> shape() const;
  int64_t rank() const { return type().getRank(); }
  Dim dim(int64_t axis) const { return shape()[axis]; }
  Dim size() const { return product(shape()); }
  ElementType element() const { return {type().getElementType(), isUnsigned}; }
  /// Such as "float32[1, 3]".
  std::string typeName() const;

  /// The one value of a constant of one element, if folding has found it.
  mlir::TypedAttr scalarConstant() const;
};

/// The number of elements. Refuses a negative extent, and a size that no
/// memory could hold.
Dim checkedSize(llvm::ArrayRef<Dim> shape);
/// Whether `value` is a constant beyond every extent, such as a Slice's
/// INT64_MAX. Arithmetic on it could overflow.
bool isHuge(Dim value);

/// Refuses `what`, and names the `--dim` flags that would make `dims` static.
[[noreturn]] void refuseDynamic(llvm::ArrayRef<Dim> dims, llvm::StringRef what);
/// The value of an extent that must be static. `what` names it in a refusal.
int64_t fixed(Dim extent, llvm::StringRef what);
Ints allFixed(llvm::ArrayRef<Dim> shape, llvm::StringRef what);

struct SymbolicValues;

class TensorBuilder {
public:
  TensorBuilder(mlir::OpBuilder &builder, mlir::Location loc,
                SymbolicValues &symbolic)
      : builder(builder), loc(loc), symbolic(symbolic) {}

  /// Whether `margin >= 0` in every run.
  bool shows(Dim margin) const;
  Dim min(Dim a, Dim b);
  Dim max(Dim a, Dim b);

  /// Each of these is false if its demand can never be met. One that depends on
  /// the inputs' shapes becomes a constraint in the node's name. Two extents
  /// may still differ as Dims after `equate`, and `restate` then swaps them.
  [[nodiscard]] bool require(Dim margin);
  [[nodiscard]] bool requireMultiple(Dim value, int64_t factor);
  [[nodiscard]] bool equate(Dim a, Dim b);
  [[nodiscard]] bool equateAll(llvm::ArrayRef<Dim> a, llvm::ArrayRef<Dim> b);
  [[nodiscard]] bool equateSizes(llvm::ArrayRef<Dim> a, llvm::ArrayRef<Dim> b);
  [[nodiscard]] bool broadcastsTo(llvm::ArrayRef<Dim> shape,
                                  llvm::ArrayRef<Dim> target);
  /// `checkedSize`, of a shape that the model computed.
  Dim checkedExtents(llvm::ArrayRef<Dim> shape);
  /// NumPy's broadcast of two shapes. Refuses those that have none.
  Shape broadcastShape(llvm::ArrayRef<Dim> a, llvm::ArrayRef<Dim> b);

  /// The elements of a small tensor that follows from dynamic extents.
  std::optional<Shape> knownDims(Tensor x) const;
  /// Those of its elements that do, or are constant. Its shape is static.
  llvm::SmallVector<std::optional<Dim>> someDims(Tensor x);

  /// Extents whose values are the elements of the integer tensor `values`, once
  /// the run has computed it. A negative one fails the run. `typical` is for
  /// cost models, and its last entry serves for the rest. `name` is made
  /// unique.
  Shape bindExtents(Tensor values, llvm::StringRef name,
                    llvm::ArrayRef<int64_t> typical);
  /// The two halves of that, for a symbol that several places bind.
  Dim lateSymbol(llvm::StringRef name, int64_t typical);
  void bind(llvm::ArrayRef<Dim> symbols, Tensor values);
  /// This one needs no kernel, and on a GPU no waiting.
  void bind(llvm::ArrayRef<Dim> symbols, llvm::ArrayRef<Dim> values);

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
  SymbolicValues &symbolicValues() const { return symbolic; }
  ElementType boolean() const { return {builder.getI1Type(), true}; }
  ElementType int64() const { return {builder.getI64Type()}; }
  ElementType float32() const { return {builder.getF32Type()}; }

  Tensor constant(mlir::ElementsAttr value, bool isUnsigned = false);
  Tensor splat(llvm::ArrayRef<Dim> shape, ElementType type, double value);
  /// A table of int64.
  Tensor integers(llvm::ArrayRef<int64_t> shape,
                  llvm::ArrayRef<int64_t> values);
  /// A small table of integers, which `knownDims` and `Node::dims` can read.
  Tensor dims(llvm::ArrayRef<Dim> shape, llvm::ArrayRef<Dim> values,
              ElementType type);
  /// A table of float32, or of `type` if that is float64.
  Tensor floats(llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<double> values,
                ElementType type);
  /// 0, 1, ... along `axis` of `shape`, with extent 1 on the other axes.
  Tensor iota(llvm::ArrayRef<Dim> shape, int64_t axis);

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

  Tensor reshape(Tensor x, llvm::ArrayRef<Dim> shape);
  /// A reshape between sizes that the caller has made sure are equal.
  Tensor restate(Tensor x, llvm::ArrayRef<Dim> shape);
  /// Gives `x` the rank of `shape`, which it broadcasts to, and its extents
  /// wherever it does not stretch.
  Tensor align(Tensor x, llvm::ArrayRef<Dim> shape);
  /// Puts axes of extent 1 in front, up to `rank`.
  Tensor expandRank(Tensor x, int64_t rank);
  Tensor broadcast(Tensor x, llvm::ArrayRef<Dim> shape);
  /// Broadcasts `x` and `shape` together. Unlike in a map, a dynamic extent
  /// that meets a fixed one may be 1 in a run.
  Tensor expand(Tensor x, llvm::ArrayRef<Dim> shape);
  Tensor transpose(Tensor x, llvm::ArrayRef<int64_t> permutation);
  Tensor slice(Tensor x, int64_t axis, Dim start, Dim size);
  Tensor concat(llvm::ArrayRef<Tensor> inputs, int64_t axis);
  /// `rhs` is a matrix, or has the rank of `lhs`.
  Tensor matmul(Tensor lhs, Tensor rhs);
  Tensor gather(Tensor x, Tensor indices, int64_t axis);
  /// `max` and `min` follow the signedness of `x`. No axes reduce nothing.
  Tensor reduce(Tensor x, Combiner combiner, llvm::ArrayRef<int64_t> axes);
  Tensor mean(Tensor x, llvm::ArrayRef<int64_t> axes);

private:
  Tensor checkAndFold(mlir::Operation *op, bool isUnsigned);
  llvm::StringRef nodeName() const;
  /// Whether only the run can tell if `from` is a 1 that broadcasts to `to`.
  bool mayStretch(Dim from, Dim to) const;
  void requireStretches(Dim from, Dim to);
  Dim broadcastAtRunTime(Dim a, Dim b);
  /// Gives `axis` the `extent`, which it has already unless it has 1.
  Tensor stretch(Tensor x, int64_t axis, Dim extent);

  mlir::OpBuilder &builder;
  mlir::Location loc;
  SymbolicValues &symbolic;
};

/// The unsigned twin of `max` or `min`, if `x` needs it.
Combiner combinerFor(Tensor x, Combiner combiner);

} // namespace ingot::importer

#endif // INGOT_IMPORT_TENSORBUILDER_H
