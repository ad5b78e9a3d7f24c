#include "CommandLine.h"
#include "ingot/Driver/Plugin.h"
#include "ingot/Driver/Registration.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/PrettyStackTrace.h"

using namespace llvm;
using namespace ingot;

enum ExitStatus : uint8_t { Done = 0, Refused = 1, WrongUsage = 2 };

static ExitStatus wrongUsage(const Twine &message, const Twine &help) {
  errs() << "error: " << message << "\nnote: '" << help
         << " --help' shows the usage\n";
  return WrongUsage;
}

static bool isHelp(StringRef word) { return word == "--help" || word == "-h"; }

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
  for (StringRef path : options->plugins)
    if (Error error = loadPlugin(path)) {
      errs() << "error: " << toString(std::move(error)) << "\n";
      return Refused;
    }
  // After the plugins, whose keys the options may name.
  if (Error error = checkOptions(*options))
    return wrongUsage(toString(std::move(error)), "ingot " + name);
  return succeeded(command->run(*options)) ? Done : Refused;
}

int main(int argc, char **argv) {
  InitLLVM init(argc, argv);
  setBugReportMsg("This is a bug in Ingot. Please report it, with the model "
                  "and the lines below.\n");
  ExitStatus status =
      runCommandLine(SmallVector<StringRef>(argv + 1, argv + argc));
  outs().flush();
  if (std::error_code code = outs().error()) {
    outs().clear_error();
    errs() << "error: cannot write to standard output: " << code.message()
           << "\n";
    return Refused;
  }
  return status;
}
