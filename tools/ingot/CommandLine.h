// The command line of `ingot`. It is parsed here and not by llvm::cl, whose one
// global table also holds every option of LLVM itself.

#ifndef INGOT_TOOLS_INGOT_COMMANDLINE_H
#define INGOT_TOOLS_INGOT_COMMANDLINE_H

#include "ingot/Driver/Options.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/LogicalResult.h"
#include "llvm/Support/raw_ostream.h"

namespace ingot {

struct Flag {
  llvm::StringLiteral name;
  /// What help calls its value. Empty if it takes none.
  llvm::StringLiteral value;
  llvm::StringLiteral help;
  /// Returns false if the value is not of the form that the flag takes.
  bool (*set)(Options &, llvm::StringRef value);
};

struct Command {
  llvm::StringLiteral name;
  llvm::StringLiteral operand;
  llvm::StringLiteral summary;
  llvm::StringLiteral example;
  /// Beside `modelFlags()`.
  llvm::ArrayRef<Flag> flags;
  llvm::LogicalResult (*run)(const Options &);
};

llvm::ArrayRef<Command> commands();

/// The flags that say how a model is compiled, which every command takes.
llvm::ArrayRef<Flag> modelFlags();

/// Parses what follows the command's name.
llvm::Expected<Options> parseArguments(const Command &command,
                                       llvm::ArrayRef<llvm::StringRef> words);

void printHelp(llvm::raw_ostream &os);
void printHelp(llvm::raw_ostream &os, const Command &command);

} // namespace ingot

#endif // INGOT_TOOLS_INGOT_COMMANDLINE_H
