#ifndef INGOT_LIB_LLVM_SHORTENBLOCKS_H
#define INGOT_LIB_LLVM_SHORTENBLOCKS_H

#include "mlir/Pass/Pass.h"

namespace ingot {

/// Runs on functions. It only saves compile time, so ingot-opt has no flag for
/// it.
std::unique_ptr<mlir::Pass> createShortenBlocksPass();

} // namespace ingot

#endif // INGOT_LIB_LLVM_SHORTENBLOCKS_H
