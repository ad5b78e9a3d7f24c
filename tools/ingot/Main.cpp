#include "CommandLine.h"
#include "ingot/Driver/Faults.h"
#include "ingot/Driver/Plugin.h"
#include "ingot/Driver/Registration.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/Process.h"

using namespace llvm;
using namespace ingot;

/// Takes the place of the C library's, so that an assertion is reported once,
/// and reaches the reproducer.
// NOLINTNEXTLINE: the C library's names
extern "C" void __assert_fail(const char *condition, const char *, unsigned,
                              const char *function) noexcept {
  stopForBug({"the assertion '", condition, "' failed in ", function});
}

static ExitStatus wrongUsage(const Twine &message, const Twine &help) {
  errs() << "error: " << message << "\nnote: '" << help
         << " --help' shows the usage\n";
  return WrongUsage;
}

static bool isHelp(StringRef word) { return word == "--help" || word == "-h"; }

/// What a process that has crashed turns into.
static ExitStatus reportCrash(ArrayRef<StringRef> words) {
  constexpr size_t kFields = 4;
  if (words.size() < kFields)
    return wrongUsage(kReportBugFlag + " is for Ingot's own use", "ingot");
  BugReport report{words[0].str(), words[1].str(), words[2].str(),
                   words[3].str()};
  report.options = expectedToOptional(
                       parseArguments(commands()[0], words.drop_front(kFields)))
                       .value_or(Options());
  registerPasses();
  registerKernels();
  reportBug(report);
  return Bug;
}

static ExitStatus runCommandLine(ArrayRef<StringRef> words) {
  if (words.empty()) {
    printHelp(errs());
    return WrongUsage;
  }
  StringRef name = words.consume_front();
  bool wantsHelp = isHelp(name) || name == "help";
  if (wantsHelp) {
    if (words.empty() || isHelp(words.front()) || words.front() == "help") {
      printHelp(outs());
      return Done;
    }
    name = words.consume_front();
  }
  if (name == "--version") {
    outs() << "ingot " INGOT_VERSION " (LLVM " LLVM_VERSION_STRING ")\n";
    return Done;
  }
  const Command *command = find_if(
      commands(), [&](const Command &each) { return each.name == name; });
  if (command == commands().end())
    return wrongUsage("there is no command '" + name + "'", "ingot");
  if (wantsHelp ||
      any_of(words.take_until([](StringRef word) { return word == "--"; }),
             isHelp)) {
    printHelp(outs(), *command);
    return Done;
  }

  registerPasses();
  registerKernels();
  Expected<Options> options = parseArguments(*command, words);
  if (!options)
    return wrongUsage(toString(options.takeError()), "ingot " + name);
  for (const std::string &path : options->plugins) {
    Activity loading("cannot load the plugin '" + path + "': ");
    if (Error error = loadPlugin(path)) {
      errs() << "error: " << toString(std::move(error)) << "\n";
      return Refused;
    }
  }
  // After the plugins, whose keys the options may name.
  if (Error error = checkOptions(*options))
    return wrongUsage(toString(std::move(error)), "ingot " + name);
  return succeeded(command->run(*options)) ? Done : Refused;
}

int main(int argc, char **argv) {
  // A file that is opened must not take the place of a closed stream.
  std::ignore = sys::Process::FixupStandardFileDescriptors();
  SmallVector<StringRef> words(argv + 1, argv + argc);
  if (!words.empty() && words.front() == kReportBugFlag)
    return reportCrash(ArrayRef(words).drop_front());
  catchFaults(ArrayRef<const char *>(argv, argc));
  ExitStatus status = runCommandLine(words);
  outs().flush();
  if (std::error_code code = outs().error()) {
    outs().clear_error();
    errs() << "error: cannot write to standard output: " << code.message()
           << "\n";
    return Refused;
  }
  return status;
}
