#ifndef INGOT_LIB_DRIVER_STAGETIMER_H
#define INGOT_LIB_DRIVER_STAGETIMER_H

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/raw_ostream.h"

#include <chrono>
#include <sys/resource.h>

namespace ingot {

/// Prints the lines of `--time-stages` as the steps end, so that a step that
/// hangs is the one after the last line.
class StageTimer {
public:
  explicit StageTimer(bool enabled) : enabled(enabled) {}

  /// Ends the step that began when the one before it ended.
  void finished(llvm::StringRef step) {
    if (!enabled)
      return;
    Clock::time_point now = Clock::now();
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    llvm::errs() << llvm::formatv(
        "{0,-10} {1,7:F3} s   total {2,7:F3} s   peak {3,5} MiB\n", step,
        Seconds(now - last).count(), Seconds(now - start).count(),
        usage.ru_maxrss / 1024);
    last = now;
  }

private:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;

  bool enabled;
  Clock::time_point start = Clock::now();
  Clock::time_point last = start;
};

} // namespace ingot

#endif // INGOT_LIB_DRIVER_STAGETIMER_H
