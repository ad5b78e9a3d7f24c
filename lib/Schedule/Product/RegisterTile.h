// A worker's part of a block product: sums in registers, to which each step
// adds the product of two tiles in shared memory.

#ifndef INGOT_LIB_SCHEDULE_PRODUCT_REGISTERTILE_H
#define INGOT_LIB_SCHEDULE_PRODUCT_REGISTERTILE_H

#include "Staging.h"

#include <memory>

namespace ingot {

class RegisterTile {
public:
  /// Of the rows' operand, and of the columns'.
  using Operands = std::array<SharedTile *, 2>;

  /// These choose the operands' swizzles to suit their reads.
  static std::unique_ptr<RegisterTile> onTensorCores(const ProductTile &product,
                                                     Operands operands);
  static std::unique_ptr<RegisterTile> onThreads(const ProductTile &product,
                                                 Operands operands);
  virtual ~RegisterTile() = default;

  virtual Values zeros() const = 0;
  virtual Values accumulate(const Index &slot, Values sums) const = 0;

  /// Sums at consecutive columns, from a multiple of their number on.
  struct Run {
    Index column;
    mlir::Value value;
  };
  struct Row {
    Index row;
    llvm::SmallVector<Run> runs;
  };
  /// Says where in the block's tile this thread's sums belong.
  virtual std::vector<Row> place(const Values &sums) const = 0;
};

} // namespace ingot

#endif // INGOT_LIB_SCHEDULE_PRODUCT_REGISTERTILE_H
