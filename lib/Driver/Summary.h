#ifndef INGOT_LIB_DRIVER_SUMMARY_H
#define INGOT_LIB_DRIVER_SUMMARY_H

#include "Compilation.h"

namespace ingot {

/// Closes `ingot compile` with a few lines on standard output: the files that
/// were `written`, the time, and what became of the model.
mlir::LogicalResult printSummary(const Compilation &compilation,
                                 llvm::ArrayRef<std::string> written);

} // namespace ingot

#endif // INGOT_LIB_DRIVER_SUMMARY_H
