#include "ingot/Support/Printable.h"

#include "../Runtime/Printable.h"

#include <algorithm>

namespace ingot {

static std::string cleaned(llvm::StringRef bytes, bool keepsLines) {
  std::string text = bytes.str();
  std::ranges::replace(text, '\0', '?');
  makePrintable(text.data(), keepsLines);
  return text;
}

std::string printable(llvm::StringRef bytes) { return cleaned(bytes, false); }

std::string printableLines(llvm::StringRef bytes) {
  return cleaned(bytes, true);
}

} // namespace ingot
