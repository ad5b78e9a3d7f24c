// A timeline of a few runs, in Chrome's trace event format, which Perfetto
// opens.

#ifndef INGOT_LIB_DRIVER_BENCH_TRACE_H
#define INGOT_LIB_DRIVER_BENCH_TRACE_H

#include "Profile.h"

namespace ingot {

struct Trace {
  /// Only their `begin` and `end` are set.
  std::vector<IngotSpan> runs;
  std::vector<IngotSpan> spans;
  /// How many more the last run had than there was room for.
  size_t dropped = 0;
};

/// Runs `instance` a few times, but no more than `maxRuns`.
llvm::Expected<Trace> recordTrace(Instance &instance,
                                  llvm::ArrayRef<Array> inputs,
                                  llvm::MutableArrayRef<Array> outputs,
                                  size_t maxRuns);

/// `symbols` has the sizes of the runs.
void printTrace(llvm::raw_ostream &os, const Trace &trace,
                const Profile &profile, llvm::ArrayRef<SymbolValue> symbols,
                llvm::StringRef title);

} // namespace ingot

#endif // INGOT_LIB_DRIVER_BENCH_TRACE_H
