// An entry of the kernel registry, made of a function that reads only the
// kernel's algorithm and the target.

#ifndef INGOT_DISPATCH_SCHEDULER_H
#define INGOT_DISPATCH_SCHEDULER_H

#include "ingot/Dispatch/KernelRegistry.h"
#include "ingot/Schedule/Algorithm.h"

namespace ingot {

using Schedules = std::vector<std::vector<std::string>>;

/// Returns up to `limit` schedules, its own choice first, and none if the
/// kernel is not of its family.
using Scheduler = Schedules (*)(const Algorithm &, const Target &,
                                size_t limit);

KernelEntry entryOf(llvm::StringRef name, Scheduler scheduler);

} // namespace ingot

#endif // INGOT_DISPATCH_SCHEDULER_H
