#ifndef INGOT_SUPPORT_PRINTABLE_H
#define INGOT_SUPPORT_PRINTABLE_H

#include "llvm/ADT/StringRef.h"

#include <string>

namespace ingot {

/// One line of UTF-8, with '?' for what a terminal would take as a command.
std::string printable(llvm::StringRef bytes);

/// The same for text that may have several lines.
std::string printableLines(llvm::StringRef bytes);

} // namespace ingot

#endif // INGOT_SUPPORT_PRINTABLE_H
