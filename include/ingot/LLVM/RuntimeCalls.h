// Calling the runtime, which knows only pointers, from code that has memrefs.

#ifndef INGOT_LLVM_RUNTIMECALLS_H
#define INGOT_LLVM_RUNTIMECALLS_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace ingot {

/// On a function's first argument, if that is the runtime's `IngotContext *`.
inline constexpr llvm::StringLiteral kContextAttr = "ingot.context";

/// The runtime's function that returns 1 once the run has failed.
inline constexpr llvm::StringLiteral kMustStop = "ingot_rt_must_stop";

/// The context of the function around `op`. Without one, emits an error and
/// returns null.
mlir::Value contextOf(mlir::Operation *op);

class RuntimeCalls {
public:
  explicit RuntimeCalls(mlir::ModuleOp module);

  mlir::SymbolTable &symbols() { return table; }
  mlir::Type pointerType() const;

  /// Declares a function, unless the module has it.
  mlir::LLVM::LLVMFuncOp declare(const llvm::Twine &name, mlir::Type result,
                                 mlir::TypeRange parameters);
  /// Declares and calls a function that returns nothing.
  mlir::LLVM::LLVMFuncOp call(mlir::ImplicitLocOpBuilder &b,
                              const llvm::Twine &name,
                              mlir::ValueRange operands);

  /// Defines a C string, under a name like `name`.
  mlir::LLVM::GlobalOp defineText(mlir::Location loc, llvm::StringRef name,
                                  llvm::StringRef text);

  /// The type that C has for a value: for a memref, a pointer.
  mlir::Type plainType(mlir::Type type) const;
  mlir::Value toPlain(mlir::ImplicitLocOpBuilder &b, mlir::Value value) const;
  mlir::Value fromPlain(mlir::ImplicitLocOpBuilder &b, mlir::Value plain,
                        mlir::Type type) const;

private:
  mlir::SymbolTable table;
  mlir::LLVMTypeConverter converter;
};

} // namespace ingot

#endif // INGOT_LLVM_RUNTIMECALLS_H
