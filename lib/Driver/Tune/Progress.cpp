#include "Progress.h"

#include "ingot/Support/Printable.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/raw_ostream.h"

#include <atomic>

using namespace llvm;

namespace ingot::tune {

static std::atomic<bool> interrupted;

Progress::Progress(double budget)
    : start(std::chrono::steady_clock::now()), budget(budget),
      isShown(errs().is_displayed()) {
  interrupted = false;
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = SA_RESTART | SA_RESETHAND;
  sigaction(SIGINT, &action, &previous);
  draw();
}

Progress::~Progress() {
  erase();
  sigaction(SIGINT, &previous, nullptr);
}

double Progress::elapsed() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start)
      .count();
}

bool Progress::isInterrupted() { return interrupted; }

bool Progress::mustStop(double reserve) {
  constexpr double kSecondsBetweenDraws = 0.5;
  if (elapsed() - drawnAt >= kSecondsBetweenDraws)
    draw();
  return interrupted || elapsed() + reserve >= budget;
}

void Progress::update(size_t measured, size_t remaining, size_t kept) {
  this->measured = measured;
  this->remaining = remaining;
  this->kept = kept;
  draw();
}

void Progress::say(const Twine &message) {
  erase();
  errs() << printableLines(message.str()) << "\n";
  draw();
}

void Progress::erase() const {
  if (isShown)
    errs() << "\r\033[K";
}

void Progress::draw() {
  constexpr size_t kWidth = 24;
  drawnAt = elapsed();
  if (!isShown)
    return;
  // The search ends with its time or its candidates, whichever runs out first.
  size_t total = measured + remaining;
  double share = std::max(
      drawnAt / budget,
      total ? static_cast<double>(measured) / static_cast<double>(total) : 0);
  std::string bar(static_cast<size_t>(std::min(share, 1.0) * kWidth), '#');
  bar.resize(kWidth, '.');
  errs() << formatv("\r[{0}] {1:F0}/{2:F0} s, {3}/{4} tried, {5} kept\033[K",
                    bar, drawnAt, budget, measured, total, kept)
                .str();
}

} // namespace ingot::tune
