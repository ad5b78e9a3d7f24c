// What dispatch writes into the IR.

#ifndef INGOT_DISPATCH_DECISION_H
#define INGOT_DISPATCH_DECISION_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <optional>
#include <string>
#include <vector>

namespace ingot {

/// On a kernel function: its `DispatchDecision`, as a dictionary.
inline constexpr llvm::StringLiteral kDispatchAttr = "ingot.dispatch";
/// On a call of a kernel: its wrapping keys, outermost first.
inline constexpr llvm::StringLiteral kWrappersAttr = "ingot.wrappers";

struct DispatchDecision {
  std::string entry;
  /// Highest first.
  std::vector<std::string> keys;
  std::string reason;

  static std::optional<DispatchDecision> of(mlir::func::FuncOp kernel);
  void attachTo(mlir::func::FuncOp kernel) const;
};

} // namespace ingot

#endif // INGOT_DISPATCH_DECISION_H
