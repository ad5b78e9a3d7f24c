#ifndef INGOT_LIB_DRIVER_STAGETIMER_H
#define INGOT_LIB_DRIVER_STAGETIMER_H

#include "StatusLine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

#include <chrono>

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
    std::unique_lock hidden = StatusLine::hide();
    llvm::errs() << llvm::formatv(
        "{0,-10} {1,7:F3} s   total {2,7:F3} s   peak {3,5} MiB\n", step,
        Seconds(now - last).count(), Seconds(now - start).count(),
        peakKibibytes() / 1024);
    last = now;
  }

private:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;

  /// getrusage would count the peak of the process that started this one.
  static int64_t peakKibibytes() {
    int64_t peak = 0;
    if (auto status = llvm::MemoryBuffer::getFileAsStream("/proc/self/status"))
      (*status)->getBuffer().split("VmHWM:").second.ltrim().consumeInteger(
          10, peak);
    return peak;
  }

  bool enabled;
  Clock::time_point start = Clock::now();
  Clock::time_point last = start;
};

} // namespace ingot

#endif // INGOT_LIB_DRIVER_STAGETIMER_H
