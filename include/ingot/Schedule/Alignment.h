// How the buffers of a GPU kernel are aligned, which limits its accesses.

#ifndef INGOT_SCHEDULE_ALIGNMENT_H
#define INGOT_SCHEDULE_ALIGNMENT_H

#include "mlir/IR/Value.h"

namespace ingot {

/// The most bytes that one thread loads or stores at once. The arena, the
/// weights and the caller's buffers all start at a multiple of it.
inline constexpr int64_t kWidestAccess = 16;

/// On a kernel's argument that some call passes with less alignment than that:
/// how many bytes it has.
inline constexpr llvm::StringLiteral kAlignmentAttr = "ingot.alignment";

int64_t alignmentOf(mlir::BlockArgument buffer);

} // namespace ingot

#endif // INGOT_SCHEDULE_ALIGNMENT_H
