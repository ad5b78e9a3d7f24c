#include "StatusLine.h"

#include "Terminal.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <atomic>
#include <unistd.h>

using namespace llvm;
using namespace std::chrono_literals;

namespace ingot {

static constexpr auto kPatience = 500ms;
static constexpr auto kTick = 100ms;
static constexpr size_t kBarWidth = 16;

static std::mutex terminal;
static std::atomic<bool> isDrawn, isDying;

/// Unlike a stream, this is safe in a signal's handler.
static void put(StringRef text) {
  std::ignore = write(STDERR_FILENO, text.data(), text.size());
}

static void erase() {
  if (isDrawn.exchange(false))
    put("\r\033[K");
}

static bool canErase() {
  const char *type = getenv("TERM");
  return isatty(STDERR_FILENO) && !(type && StringRef(type) == "dumb");
}

/// A job in the background would draw over the shell's prompt.
static bool isInBackground() {
  pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

void StatusLine::abandon() {
  isDying = true;
  erase();
}

void StatusLine::onSignal(int number) {
  abandon();
  sigaction(number, &previous[find(kSignals, number) - kSignals.begin()],
            nullptr);
  std::ignore = raise(number);
}

StatusLine::StatusLine(const Job &job, StringRef step, size_t index,
                       size_t count)
    : job(job), step(step), index(index), count(count) {
  if (job.isQuiet || !canErase())
    return;
  struct sigaction action{};
  action.sa_handler = onSignal;
  action.sa_flags = SA_RESTART;
  for (auto [number, saved] : zip_equal(kSignals, previous))
    sigaction(number, &action, &saved);
  ticker = std::thread([this] { tick(); });
}

StatusLine::~StatusLine() {
  if (!isActive())
    return;
  {
    std::unique_lock hidden = hide();
    isOver = true;
  }
  ended.notify_one();
  ticker.join();
  for (auto [number, saved] : zip_equal(kSignals, previous))
    sigaction(number, &saved, nullptr);
}

void StatusLine::setCount(size_t done, size_t total, StringLiteral noun) {
  std::scoped_lock lock(terminal);
  progress = done ? formatv(", {0}/{1} {2}", done, total, noun).str() : "";
}

std::unique_lock<std::mutex> StatusLine::hide() {
  std::unique_lock lock(terminal);
  erase();
  return lock;
}

void StatusLine::tick() {
  std::unique_lock lock(terminal);
  while (!isOver) {
    if (Clock::now() - job.start >= kPatience && !isInBackground())
      draw();
    ended.wait_for(lock, kTick);
  }
}

void StatusLine::draw() const {
  std::string bar(kBarWidth * index / count, '#');
  bar.resize(kBarWidth, '.');
  std::chrono::duration<double> elapsed = Clock::now() - job.start;
  std::string line = formatv("[{0}] {1}{2}, {3:F1} s: {4}", bar, step, progress,
                             elapsed.count(), job.subject);
  // A line that wraps cannot be erased. In ASCII, a byte is a column.
  std::ranges::replace_if(line, [](char c) { return !isPrint(c); }, '?');
  line.resize(
      std::min(line.size(), terminalWidth(STDERR_FILENO).value_or(1) - 1));
  if (isDying)
    return;
  isDrawn = true;
  put("\r" + line + "\033[K");
}

} // namespace ingot
