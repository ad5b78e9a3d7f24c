#ifndef INGOT_LIB_DRIVER_TUNE_PROGRESS_H
#define INGOT_LIB_DRIVER_TUNE_PROGRESS_H

#include "llvm/ADT/Twine.h"

#include <chrono>
#include <csignal>

namespace ingot::tune {

/// The search's clock and its bar, which only a terminal gets. While one
/// exists, a first SIGINT asks the search to stop and a second ends the
/// process.
class Progress {
public:
  explicit Progress(double budget);
  Progress(const Progress &) = delete;
  ~Progress();

  double elapsed() const;
  static bool isInterrupted();
  /// Whether to stop now, if `reserve` seconds are still needed afterwards.
  bool mustStop(double reserve = 0);

  void update(size_t measured, size_t remaining, size_t kept);
  /// Prints a line of its own on standard error.
  void say(const llvm::Twine &message);
  void erase() const;

private:
  void draw();

  std::chrono::steady_clock::time_point start;
  double budget;
  bool isShown;
  struct sigaction previous{};
  size_t measured = 0, remaining = 0, kept = 0;
  double drawnAt = 0;
};

} // namespace ingot::tune

#endif // INGOT_LIB_DRIVER_TUNE_PROGRESS_H
