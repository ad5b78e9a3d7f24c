#ifndef INGOT_LIB_DRIVER_BENCH_CEILING_H
#define INGOT_LIB_DRIVER_BENCH_CEILING_H

#include "ingot/Runtime/Interface.h"
#include "llvm/Support/Error.h"

namespace ingot {

/// The most GFLOP/s in f32 that this machine does with the instructions and the
/// number of threads that a CPU's `instance` has. It takes a fifth of a second.
llvm::Expected<double> measureCeiling(const IngotInstanceInfo &instance);

} // namespace ingot

#endif // INGOT_LIB_DRIVER_BENCH_CEILING_H
