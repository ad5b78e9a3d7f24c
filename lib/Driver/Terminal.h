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

/// Valid UTF-8 without control characters. A model's names are any bytes.
std::string printable(llvm::StringRef bytes);

} // namespace ingot

#endif // INGOT_LIB_DRIVER_TERMINAL_H
