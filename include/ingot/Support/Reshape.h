// Which axes a reshape splits and merges.

#ifndef INGOT_SUPPORT_RESHAPE_H
#define INGOT_SUPPORT_RESHAPE_H

#include "ingot/Support/Dim.h"

namespace ingot {

/// Neighbouring axes of the input and of the result that hold the same
/// elements. Axes of extent 1 are in no run.
struct ReshapeRun {
  llvm::SmallVector<int64_t> from, to;
};

/// Cuts two shapes into the shortest runs. There are none if the shapes are
/// known to be empty, or only a constraint makes their sizes equal.
std::optional<llvm::SmallVector<ReshapeRun>>
reshapeRuns(llvm::ArrayRef<Dim> from, llvm::ArrayRef<Dim> to);

} // namespace ingot

#endif // INGOT_SUPPORT_RESHAPE_H
