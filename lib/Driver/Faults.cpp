#include "ingot/Driver/Faults.h"

#include "Reproducer.h"
#include "StatusLine.h"
#include "ingot/Support/Blame.h"
#include "llvm/Support/Signals.h"

#include <atomic>
#include <cxxabi.h>
#include <execinfo.h>
#include <latch>
#include <sys/mman.h>
#include <sysexits.h>
#include <unistd.h>

using namespace llvm;

namespace ingot {

static std::atomic<const Activity *> current;
static bool isCatching;
static std::string commandText;
static std::array<char, 2048> reasonText;

//===----------------------------------------------------------------------===//
// Ways to end. They allocate nothing and take no lock.
//===----------------------------------------------------------------------===//

static void put(std::initializer_list<StringRef> pieces) {
  for (StringRef piece : pieces)
    std::ignore = write(STDERR_FILENO, piece.data(), piece.size());
}

/// Only the first thread to fail returns from this.
static void beginToStop() {
  static std::atomic<pid_t> first;
  pid_t other = 0;
  if (!first.compare_exchange_strong(other, gettid()) && other != gettid())
    while (true)
      pause();
  StatusLine::abandon();
  sys::RunInterruptHandlers();
}

[[noreturn]] static void stopForShortage(StringRef what, StringRef remedy) {
  beginToStop();
  const Activity &activity = *current;
  put({"error: ", activity.refusal, activity.model,
       activity.model.empty() ? "" : ": ", what});
  if (!activity.step.empty())
    put({" in the stage '", activity.step, "'"});
  put({"; ", remedy, "\n"});
  _exit(Refused);
}

static void saveStackAsInput() {
  std::array<void *, 64> frames{};
  int file = memfd_create("stack", 0);
  backtrace_symbols_fd(frames.data(), backtrace(frames.data(), frames.size()),
                       file);
  lseek(file, 0, SEEK_SET);
  if (dup2(file, STDIN_FILENO) < 0)
    close(STDIN_FILENO);
}

void stopForBug(std::initializer_list<StringRef> reason) {
  beginToStop();
  char *end = reasonText.data();
  for (StringRef piece : reason)
    end = copy(piece.take_front(&reasonText.back() - end), end);
  *end = 0;

  const Activity *activity = current;
  if (activity && !activity->refusal.empty()) {
    put({"error: ", activity->refusal, reasonText.data(), "\n"});
    _exit(Refused);
  }
  if (isCatching) {
    saveStackAsInput();
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, nullptr);
    execv("/proc/self/exe", const_cast<char **>(activity->arguments.data()));
  }
  put({"error: internal error: ", reasonText.data(),
       "\nnote: this is a bug in Ingot\n"});
  // Another program, such as a fuzzer, has its own way to report.
  if (!isCatching)
    abort();
  _exit(Bug);
}

//===----------------------------------------------------------------------===//
// Handlers
//===----------------------------------------------------------------------===//

static constexpr std::array<std::pair<int, StringLiteral>, 7> kCrashes = {{
    {SIGSEGV, "segmentation fault or stack overflow"},
    {SIGBUS, "bus error"},
    {SIGILL, "illegal instruction"},
    {SIGFPE, "arithmetic exception"},
    {SIGTRAP, "trap"},
    {SIGABRT, "aborted"},
    {SIGSYS, "bad system call"},
}};

static void onCrash(int number, siginfo_t *info, void *) {
  // Somebody else has sent it.
  if (info->si_code <= 0 && info->si_pid != getpid()) {
    beginToStop();
    std::ignore = signal(number, SIG_DFL);
    std::ignore = raise(number);
    return;
  }
  if (number == SIGBUS && info->si_code == BUS_ADRERR)
    stopForShortage("a file was cut short while in use, or its disk is full",
                    "check the model's files and the free space");
  for (auto [crash, name] : kCrashes)
    if (crash == number)
      stopForBug({name});
}

[[noreturn]] static void onNoMemory() {
  stopForShortage("out of memory",
                  "free some, raise the limit, or use smaller shapes");
}

[[noreturn]] static void onFatalError(StringRef kind, StringRef message) {
  if (tellsOfShortage(message))
    stopForShortage(message, "the system has run out of a resource");
  stopForBug({kind, message});
}

[[noreturn]] static void onTerminate() {
  const std::type_info *type = abi::__cxa_current_exception_type();
  if (!type)
    stopForBug({"std::terminate was called"});
  try {
    throw;
  } catch (const std::bad_alloc &) {
    onNoMemory();
  } catch (const std::exception &exception) {
    onFatalError("uncaught exception: ", exception.what());
  } catch (...) {
    stopForBug({"uncaught exception of the type ", type->name()});
  }
}

namespace {

/// Where a thread's handler runs once its own stack is used up.
class SpareStack {
public:
  SpareStack() {
    stack_t present;
    // A sanitizer brings its own.
    if (sigaltstack(nullptr, &present) || !(present.ss_flags & SS_DISABLE))
      return;
    memory = std::make_unique_for_overwrite<Memory>();
    stack_t stack{.ss_sp = memory.get(), .ss_size = sizeof(Memory)};
    sigaltstack(&stack, nullptr);
  }
  SpareStack(const SpareStack &) = delete;
  ~SpareStack() {
    stack_t none{.ss_flags = SS_DISABLE};
    if (memory)
      sigaltstack(&none, nullptr);
  }

  static void giveToThisThread() { thread_local SpareStack stack; }

private:
  using Memory = std::array<char, 128 << 10>;
  std::unique_ptr<Memory> memory;
};

} // namespace

void catchFaults(ArrayRef<const char *> commandLine) {
  commandText = quoteForShell({commandLine.begin(), commandLine.end()});
  // Never destroyed, since a destructor may crash too.
  new Activity("");
  isCatching = true;
  SpareStack::giveToThisThread();
  // Its first call loads a library.
  void *frame = nullptr;
  backtrace(&frame, 1);

  // This installs LLVM's handlers, which remove partial outputs on Ctrl-C and
  // the like. It does so only once, so those below stay.
  sys::SetOneShotPipeSignalFunction([] { _exit(EX_IOERR); });
  // The write fails instead, and says which file is too large.
  std::ignore = signal(SIGXFSZ, SIG_IGN);
  struct sigaction action{};
  action.sa_sigaction = onCrash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (auto [number, name] : kCrashes)
    sigaction(number, &action, nullptr);

  install_fatal_error_handler(
      [](void *, const char *message, bool) { onFatalError("", message); });
  install_bad_alloc_error_handler(
      [](void *, const char *, bool) { onNoMemory(); });
  // LLVM and MLIR are built without exceptions, so none may pass through them.
  std::set_new_handler(onNoMemory);
  std::set_terminate(onTerminate);
}

void catchFaultsIn(ThreadPoolInterface &pool) {
  if (!isCatching)
    return;
  // Each task holds on to its thread until all have one.
  unsigned count = pool.getMaxConcurrency();
  std::latch all(count);
  ThreadPoolTaskGroup tasks(pool);
  for (unsigned i = 0; i < count; ++i)
    tasks.async([&] {
      SpareStack::giveToThisThread();
      all.arrive_and_wait();
    });
}

Activity::Activity(StringRef step, StringRef after, const Options &options)
    : model(options.model), step(step), words{step.str(), after.str()} {
  append_range(words, flagsOf(options));
  words.insert(words.end(), {"--", options.model});
  begin();
}

Activity::Activity(std::string refusal)
    : refusal(std::move(refusal)), words(2) {
  begin();
}

void Activity::begin() {
  arguments = {"ingot", kReportBugFlag.data(), reasonText.data(),
               commandText.c_str()};
  for (const std::string &word : words)
    arguments.push_back(word.c_str());
  arguments.push_back(nullptr);
  outer = current.exchange(this);
}

Activity::~Activity() { current = outer; }

} // namespace ingot
