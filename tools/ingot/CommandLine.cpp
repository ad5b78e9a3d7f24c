#include "CommandLine.h"

#include "ingot/Driver/Commands.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace ingot {

static constexpr StringLiteral kModelKinds =
    "MODEL is an .onnx, .onnxtxt or .mlir file, and ARTIFACT is a compiled "
    "library.\n";

static auto flagsOf(const Command &command) {
  return concat<const Flag>(command.flags, modelFlags());
}

static Expected<const Flag &> findFlag(const Command &command, StringRef name) {
  const Flag *nearest = nullptr;
  unsigned bestDistance = name.size() / 3 + 1;
  for (const Flag &flag : flagsOf(command)) {
    if (flag.name == name)
      return flag;
    if (unsigned distance = name.edit_distance(flag.name);
        distance < bestDistance) {
      nearest = &flag;
      bestDistance = distance;
    }
  }
  std::string message =
      formatv("'ingot {0}' has no option '{1}'", command.name, name);
  if (nearest)
    message += formatv("; did you mean '{0}'?", nearest->name);
  return createStringError(message);
}

/// Takes a flag and its value, `--flag=value` or `--flag value`, off `words`.
static Expected<const Flag &>
takeFlag(const Command &command, ArrayRef<StringRef> &words, Options &options) {
  StringRef word = words.consume_front();
  auto [name, value] = word.split('=');
  Expected<const Flag &> flag = findFlag(command, name);
  if (!flag)
    return flag;
  bool isJoined = name != word;
  if (flag->value.empty() && isJoined)
    return createStringError(name + " takes no value");
  if (!flag->value.empty()) {
    if (!isJoined && !words.empty() && !words.front().starts_with("--"))
      value = words.consume_front();
    if (value.empty())
      return createStringError(name + " needs a value: " + flag->value);
  }
  if (!flag->set(options, value))
    return createStringError(name + " takes " + flag->value + ", not '" +
                             value + "'");
  return flag;
}

Expected<Options> parseArguments(const Command &command,
                                 ArrayRef<StringRef> words) {
  Options options;
  SmallVector<StringRef> operands;
  StringRef modelFlag;
  while (!words.empty()) {
    if (words.front() == "--") {
      append_range(operands, words.drop_front());
      break;
    }
    if (!words.front().starts_with("-")) {
      operands.push_back(words.consume_front());
      continue;
    }
    Expected<const Flag &> flag = takeFlag(command, words, options);
    if (!flag)
      return flag.takeError();
    // A report is made of the stages. A script may be quiet with any file.
    if (flag->name == "--report" ||
        (flag->name != "--quiet" &&
         is_contained(make_pointer_range(modelFlags()), &*flag)))
      modelFlag = flag->name;
  }

  if (operands.empty() || operands[0].empty())
    return createStringError("'ingot " + command.name + "' needs a " +
                             command.operand);
  if (operands.size() > 1)
    return createStringError("'ingot " + command.name +
                             "' takes one file, but was given both '" +
                             operands[0] + "' and '" + operands[1] + "'");
  options.model = operands[0].str();
  if (!modelFlag.empty() && command.operand.contains("ARTIFACT") &&
      isArtifact(options.model))
    return createStringError(modelFlag + " applies while compiling, and '" +
                             options.model + "' is compiled already");
  return options;
}

void printHelp(raw_ostream &os) {
  os << "Ingot compiles an ONNX model into one native library.\n\n"
        "usage: ingot COMMAND FILE [options]\n\ncommands:\n";
  for (const Command &command : commands())
    os << formatv("  {0,-9}{1}\n", command.name, command.summary);
  os << "\nexample:\n  " << commands()[0].example << "\n  "
     << commands()[1].example
     << "\n\n'ingot help COMMAND' or --help lists a command's options, and "
        "'ingot --version' the version.\n"
        "Exit status: 0 done, 1 the input was refused, 2 wrong usage, 3 a bug "
        "in Ingot.\n";
}

static void printFlags(raw_ostream &os, StringRef title, ArrayRef<Flag> flags) {
  constexpr size_t kIndent = 32, kWidth = 100;
  os << "\n" << title << ":\n";
  for (const Flag &flag : flags) {
    std::string line = ("  " + flag.name + " " + flag.value).str();
    for (StringRef word : split(flag.help, ' ')) {
      if (line.size() + 1 + word.size() > kWidth)
        os << std::exchange(line, "") << "\n";
      line.resize(std::max(line.size(), kIndent) + 1, ' ');
      line += word;
    }
    os << line << "\n";
  }
}

void printHelp(raw_ostream &os, const Command &command) {
  os << command.summary << ".\n\nusage: ingot " << command.name << " "
     << command.operand << " [options]\n"
     << kModelKinds;
  printFlags(os, "options", command.flags);
  printFlags(os, "how a MODEL is compiled", modelFlags());
  os << "\nexample:\n  " << command.example << "\n";
}

} // namespace ingot
