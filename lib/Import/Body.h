// The function behind a branch or a loop that is left to run time.
//
// While it is being built, its ops use the tensors around it directly, so that
// whatever the importer knows of them still holds. `capture` then closes it.
// One that no op comes to call is erased when the import ends.

#ifndef INGOT_LIB_IMPORT_BODY_H
#define INGOT_LIB_IMPORT_BODY_H

#include "Problem.h"
#include "SymbolicValues.h"
#include "ingot/Import/TensorBuilder.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ingot::importer {

class Body {
public:
  Body(TensorBuilder &b, llvm::StringRef name);

  Tensor addArgument(llvm::ArrayRef<Dim> shape, ElementType element);
  /// What `add` builds goes to the end of the body, as do its constraints.
  void extend(llvm::function_ref<void()> add);
  /// Has a run that gets here fail with `message`.
  void fail(std::string message) { failure = std::move(message); }
  void finish(llvm::ArrayRef<Tensor> results);

  /// Gives finished bodies the same further arguments, for what any of them
  /// uses from outside, and returns that. Constants are copied in instead.
  static llvm::SmallVector<mlir::Value> capture(llvm::ArrayRef<Body *> bodies);

  llvm::StringRef name() { return function.getName(); }
  mlir::Block &block() { return function.front(); }

private:
  TensorBuilder &b;
  mlir::func::FuncOp function;
  Constraints::Local local;
  std::string failure;
};

/// If `build` refuses, takes back its ops and its constraints, and says why.
std::optional<Refusal> attempt(TensorBuilder &b,
                               llvm::function_ref<void()> build);

/// Erases the ops and the bodies that the entry does not need, and warns of the
/// bodies that always fail.
void eraseUnused(mlir::ModuleOp module);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_BODY_H
