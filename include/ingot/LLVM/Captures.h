// What code that becomes a function of its own takes from around it.

#ifndef INGOT_LLVM_CAPTURES_H
#define INGOT_LLVM_CAPTURES_H

#include "mlir/IR/Region.h"
#include "llvm/ADT/SetVector.h"

namespace ingot {

struct Captures {
  /// Passed to the function.
  llvm::SmallVector<mlir::Value> values;
  /// Run again by the function, in this order. So LLVM sees the constants, and
  /// no two parameters are views of one buffer.
  llvm::SetVector<mlir::Operation *> recomputed;
};

/// Of `region`, if it also needs `more`. An `ingot.dim` is always passed.
Captures findCaptures(mlir::Region &region, mlir::ValueRange more = {});

} // namespace ingot

#endif // INGOT_LLVM_CAPTURES_H
