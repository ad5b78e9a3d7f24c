// What the `ingot` program does when it cannot go on: a signal, an assertion, a
// fatal error of LLVM's, an exception that nobody catches, or no more memory.
//
// A process that has crashed cannot be trusted to print IR, and keeping a copy
// for that case would slow every compile. So it only removes its partial
// outputs and replaces itself by `ingot --report-bug ...`, which compiles again
// as far as the stage before, and writes the reproducer.

#ifndef INGOT_DRIVER_FAULTS_H
#define INGOT_DRIVER_FAULTS_H

#include "ingot/Driver/Options.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/ThreadPool.h"

namespace ingot {

enum ExitStatus : uint8_t { Done = 0, Refused = 1, WrongUsage = 2, Bug = 3 };

/// The arguments after it are the fields of `BugReport`, with the options as
/// those of `ingot compile`. Standard input holds the stack.
inline constexpr llvm::StringLiteral kReportBugFlag = "--report-bug";

struct BugReport {
  std::string reason;
  /// What the user typed, quoted for a shell.
  std::string command;
  /// Empty if no compile was under way.
  std::string step;
  /// The stage whose result `step` was given, if any.
  std::string after;
  Options options;
};

/// Prints that Ingot has a bug, and writes a folder that reproduces it.
void reportBug(const BugReport &report);

/// Installs the handlers. For a program's `main`, which must know the flag.
void catchFaults(llvm::ArrayRef<const char *> commandLine);

/// Lets the pool's threads, too, report that their stack has overflowed.
void catchFaultsIn(llvm::ThreadPoolInterface &pool);

/// Ends the process as a crash does. Safe in a signal's handler.
[[noreturn]] void stopForBug(std::initializer_list<llvm::StringRef> reason);

/// Says what the process is doing, for as long as it exists. The main thread
/// makes them, and they nest.
class Activity {
public:
  /// A step of a compile. See `BugReport`.
  Activity(llvm::StringRef step, llvm::StringRef after, const Options &options);
  /// Work that is not Ingot's, whose faults are refusals that start so.
  explicit Activity(std::string refusal);
  Activity(const Activity &) = delete;
  ~Activity();

  std::string refusal, model, step;
  /// For the process that reports. They are ready, since a handler of signals
  /// may not allocate.
  std::vector<const char *> arguments;

private:
  void begin();

  std::vector<std::string> words;
  const Activity *outer = nullptr;
};

} // namespace ingot

#endif // INGOT_DRIVER_FAULTS_H
