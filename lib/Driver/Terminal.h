#ifndef INGOT_LIB_DRIVER_TERMINAL_H
#define INGOT_LIB_DRIVER_TERMINAL_H

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace ingot {

/// The width of the terminal that the descriptor `file` leads to, if it does.
std::optional<size_t> terminalWidth(int file);

/// Whether what is written to `path` ends up on standard output.
bool isStandardOutput(llvm::StringRef path);

} // namespace ingot

#endif // INGOT_LIB_DRIVER_TERMINAL_H
