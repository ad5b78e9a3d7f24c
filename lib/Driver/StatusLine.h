#ifndef INGOT_LIB_DRIVER_STATUSLINE_H
#define INGOT_LIB_DRIVER_STATUSLINE_H

#include "llvm/ADT/StringRef.h"

#include <array>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <string>
#include <thread>

namespace ingot {

/// While it exists, a line on standard error says what is being done:
///
///   [#########.......] loops, 17/54 kernels, 3.2 s: resnet.onnx
///
/// Only a terminal gets it, and only once the job has lasted a while. It is
/// erased at the end, and if a signal stops the process. One exists at a time.
class StatusLine {
public:
  using Clock = std::chrono::steady_clock;

  /// What the steps of one job have in common.
  struct Job {
    std::string subject;
    bool isQuiet = false;
    Clock::time_point start = Clock::now();
  };

  /// `step` comes after `index` of the job's `count` steps.
  StatusLine(const Job &job, llvm::StringRef step, size_t index, size_t count);
  StatusLine(const StatusLine &) = delete;
  ~StatusLine();

  bool isActive() const { return ticker.joinable(); }

  /// Any thread may call this. With nothing `done`, no count is shown.
  void setCount(size_t done, size_t total, llvm::StringLiteral noun);

  /// Clears the line, and keeps it away for as long as the result is held.
  /// Whatever else writes to standard error holds it meanwhile.
  [[nodiscard]] static std::unique_lock<std::mutex> hide();

  /// Clears the line for good, as the process ends. Safe in a signal's handler.
  static void abandon();

private:
  static constexpr std::array kSignals = {SIGINT, SIGTERM, SIGQUIT};
  static void onSignal(int number);
  static inline std::array<struct sigaction, kSignals.size()> previous;

  void tick();
  void draw() const;

  const Job &job;
  std::string step, progress;
  size_t index, count;
  bool isOver = false;
  std::condition_variable ended;
  std::thread ticker;
};

} // namespace ingot

#endif // INGOT_LIB_DRIVER_STATUSLINE_H
