// Builds the named stages of a kernel, in the form that docs/architecture.md
// describes. A matrix product is:
//
//   AffineExpr m = stages.loop(0), n = stages.loop(1), k = stages.loop(2);
//   stages.contract("matmul", {{"m", 4}, {"n", 8}}, {{"k", 2}},
//                   {{lhs, {m, k}}, {rhs, {k, n}}});

#ifndef INGOT_CONVERSION_STAGEBUILDER_H
#define INGOT_CONVERSION_STAGEBUILDER_H

#include "ingot/Dialect/Ingot/IR/Dialect.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringMap.h"

#include <string>

namespace ingot {

struct StageLoop {
  /// An identifier that no other loop of the stage has.
  std::string name;
  Dim extent;
};

/// Loops over a whole tensor: n, h, w, c at rank 4, and else d0, d1, ...
llvm::SmallVector<StageLoop> loopsOver(llvm::ArrayRef<Dim> shape);
/// For a shape that is static.
llvm::SmallVector<StageLoop> loopsOver(llvm::ArrayRef<int64_t> shape);

/// The element of a tensor that an iteration touches, always in bounds.
struct StageAccess {
  mlir::Value tensor;
  llvm::SmallVector<mlir::AffineExpr> indices;
};

/// A repeated name gets a number: `map`, `map1`. The result of a stage has an
/// axis for each of its parallel loops, in order.
class StageBuilder : public mlir::ImplicitLocOpBuilder {
public:
  /// Computes a scalar from the elements that the inputs name.
  using Body = llvm::function_ref<mlir::Value(mlir::ImplicitLocOpBuilder &,
                                              mlir::ValueRange elements)>;

  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  /// The index of a loop. Reduction loops are numbered after parallel ones.
  mlir::AffineExpr loop(unsigned position) {
    return getAffineDimExpr(position);
  }
  /// The indices of the first `count` loops.
  llvm::SmallVector<mlir::AffineExpr> loops(unsigned count);
  /// An extent, for use in an index. One that divides must be positive, and
  /// what it divides must not be negative.
  mlir::AffineExpr dim(Dim value);
  /// The value of an index, inside a `Body` whose builder is `body`.
  mlir::Value evaluate(mlir::ImplicitLocOpBuilder &body,
                       mlir::AffineExpr index);

  /// Has a run refused with `message` if `dim` is negative.
  void require(Dim dim, llvm::StringRef message);
  /// What `require` has added for the module's `ingot.constraints`.
  llvm::ArrayRef<mlir::Attribute> constraints() const { return required; }

  /// `result[loops] = body(inputs)`
  mlir::Value compute(llvm::StringRef name, mlir::Type elementType,
                      llvm::ArrayRef<StageLoop> loops,
                      llvm::ArrayRef<StageAccess> inputs, Body body);

  /// `result[loops] = input`
  mlir::Value copy(llvm::StringRef name, llvm::ArrayRef<StageLoop> loops,
                   const StageAccess &input);

  /// `result[parallel] = combine over reduction of body(inputs)`. A sum of f16
  /// or bf16 runs in f32: `body` gets widened elements, and a stage `round`
  /// follows.
  mlir::Value reduce(llvm::StringRef name, mlir::Type elementType,
                     Combiner combiner, llvm::ArrayRef<StageLoop> parallel,
                     llvm::ArrayRef<StageLoop> reduction,
                     llvm::ArrayRef<StageAccess> inputs, Body body);

  /// `result[parallel] = sum over reduction of the product of inputs`, each
  /// widened to `elementType` if that is given. Integers are signed.
  mlir::Value contract(llvm::StringRef name, llvm::ArrayRef<StageLoop> parallel,
                       llvm::ArrayRef<StageLoop> reduction,
                       llvm::ArrayRef<StageAccess> inputs,
                       mlir::Type elementType = {});

  /// Surrounds `input` with `value`. Without any padding, there is no stage.
  mlir::Value pad(llvm::StringRef name, mlir::Value input,
                  llvm::ArrayRef<int64_t> low, llvm::ArrayRef<Dim> high,
                  mlir::TypedAttr value);
  mlir::Value pad(llvm::StringRef name, mlir::Value input,
                  llvm::ArrayRef<int64_t> low, llvm::ArrayRef<int64_t> high,
                  mlir::TypedAttr value) {
    return pad(name, input, low, toShape(high), value);
  }

  /// A table of coefficients for `contract`, in which a zero drops its term.
  mlir::Value table(mlir::DenseElementsAttr coefficients);

  /// The stage `out`: result `i` is `inputs[i]`, and the loops index it in the
  /// order `permutations[i]`.
  mlir::ValueRange out(llvm::ArrayRef<StageLoop> loops,
                       llvm::ArrayRef<StageAccess> inputs,
                       llvm::ArrayRef<llvm::SmallVector<int64_t>> permutations);

private:
  using RegionBuilder = llvm::function_ref<llvm::SmallVector<mlir::Value>(
      mlir::ImplicitLocOpBuilder &, mlir::ValueRange arguments)>;

  mlir::ValueRange generic(llvm::StringRef name,
                           llvm::ArrayRef<StageLoop> parallel,
                           llvm::ArrayRef<StageLoop> reduction,
                           llvm::ArrayRef<StageAccess> inputs,
                           llvm::ArrayRef<StageAccess> outputs,
                           RegionBuilder region);
  mlir::Value empty(llvm::ArrayRef<StageLoop> loops, mlir::Type elementType);
  void label(mlir::Operation *stage, llvm::StringRef name,
             llvm::ArrayRef<StageLoop> loops);

  llvm::StringMap<unsigned> timesNamed;
  /// What the symbols in indices stand for.
  Shape symbols;
  llvm::SmallVector<mlir::Attribute> required;
};

} // namespace ingot

#endif // INGOT_CONVERSION_STAGEBUILDER_H
