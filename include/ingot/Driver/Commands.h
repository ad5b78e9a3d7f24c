// What the `ingot` program does. A command takes options that `checkOptions`
// accepts, prints its results on standard output, and has said why on standard
// error when it fails. Call `registerPasses` and `registerKernels` first.

#ifndef INGOT_DRIVER_COMMANDS_H
#define INGOT_DRIVER_COMMANDS_H

#include "ingot/Driver/Options.h"
#include "llvm/Support/LogicalResult.h"

namespace ingot {

llvm::LogicalResult compileCommand(const Options &options);
llvm::LogicalResult runCommand(const Options &options);
llvm::LogicalResult benchCommand(const Options &options);
llvm::LogicalResult tuneCommand(const Options &options);
/// Also fails if what it compares differs.
llvm::LogicalResult verifyCommand(const Options &options);
llvm::LogicalResult inspectCommand(const Options &options);

/// Whether the file was compiled already, judging by its first bytes.
bool isArtifact(llvm::StringRef path);

} // namespace ingot

#endif // INGOT_DRIVER_COMMANDS_H
