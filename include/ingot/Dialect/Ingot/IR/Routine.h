// What marks the kernel of an `ingot.routine`, once that is a function.

#ifndef INGOT_DIALECT_INGOT_IR_ROUTINE_H
#define INGOT_DIALECT_INGOT_IR_ROUTINE_H

#include "llvm/ADT/StringRef.h"

namespace ingot {

/// Its `ingot.kind`, and the name of its entry in the registry.
inline constexpr llvm::StringLiteral kRoutineKind = "routine";

/// On its function and its tasks on a CPU, down to LLVM IR: no schedule has
/// vectorised these loops, so LLVM should.
inline constexpr llvm::StringLiteral kVectorizeAttr = "ingot.vectorize";

} // namespace ingot

#endif // INGOT_DIALECT_INGOT_IR_ROUTINE_H
