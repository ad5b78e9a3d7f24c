// The terms in which graph passes ask a back end what a choice would cost.

#ifndef INGOT_TARGET_COST_H
#define INGOT_TARGET_COST_H

#include "ingot/Target/Target.h"
#include "llvm/ADT/SmallVector.h"

namespace ingot {

enum class ConvAlgorithm : uint8_t {
  /// A 1×1 window without padding: the convolution is a matrix product.
  Pointwise,
  /// The column matrix is stored by one kernel and multiplied by another.
  Im2col,
  /// The same two ops in one kernel, which never stores the column matrix.
  Implicit,
  /// The convolution's own loops. Depthwise and grouped ones run so.
  Direct,
  Winograd2,
  Winograd4,
  /// The same, but the kernel transforms the weights as it reads them, so they
  /// are a quarter of the size.
  Winograd4Lean,
};

struct ConvShape {
  int64_t batch;
  int64_t inputChannels;
  int64_t outputChannels;
  int64_t groups;
  /// Of the operands.
  int64_t elementBytes;
  /// An entry for each spatial axis.
  llvm::SmallVector<int64_t, 3> input, output, window;
};

} // namespace ingot

#endif // INGOT_TARGET_COST_H
