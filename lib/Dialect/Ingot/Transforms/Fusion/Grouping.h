// Decides which ops share a kernel, without touching the IR.

#ifndef INGOT_LIB_TRANSFORMS_FUSION_GROUPING_H
#define INGOT_LIB_TRANSFORMS_FUSION_GROUPING_H

#include "ingot/Support/Notes.h"
#include "mlir/IR/Operation.h"
#include "llvm/ADT/DenseSet.h"

#include <vector>

namespace ingot::fusion {

/// The ops of one kernel in the block's order, or one op that stays outside.
using OpGroup = llvm::SmallVector<mlir::Operation *, 4>;

/// Every op but the terminator is in one group, is absorbed, or is a view that
/// stays outside.
struct FusionPlan {
  /// A group reads only from those before it.
  std::vector<OpGroup> groups;
  /// The ops that are copied into each kernel that reads them.
  llvm::DenseSet<mlir::Operation *> absorbed;
  /// For the first product of each attention, the second.
  llvm::DenseMap<mlir::Operation *, mlir::Operation *> attentions;
  /// Why each permutation that is a group of its own could join no other.
  llvm::DenseMap<mlir::Operation *, llvm::SmallVector<Reason, 2>> unfused;
};

inline void sortByPosition(OpGroup &ops) {
  llvm::sort(ops, [](mlir::Operation *a, mlir::Operation *b) {
    return a->isBeforeInBlock(b);
  });
}

/// Plans groups of at most `maxOps` ops, in time linear in the block's size.
FusionPlan planFusion(mlir::Block &block, unsigned maxOps);

/// Appends `group` to `groups`, cut into runs that each write one shape.
void splitByShape(llvm::ArrayRef<mlir::Operation *> group,
                  std::vector<OpGroup> &groups);

} // namespace ingot::fusion

#endif // INGOT_LIB_TRANSFORMS_FUSION_GROUPING_H
