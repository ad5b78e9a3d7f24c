#include "Table.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

using namespace llvm;

namespace ingot {

void Table::print(raw_ostream &os) const {
  std::vector<size_t> widths;
  for (const std::vector<std::string> &row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (auto [width, cell] : zip(widths, row))
      width = std::max(width, cell.size());
  }
  for (const std::vector<std::string> &row : rows) {
    std::string line;
    raw_string_ostream cells(line);
    for (auto [column, cell] : enumerate(row))
      cells << "  "
            << (column < numberColumns ? right_justify(cell, widths[column])
                                       : left_justify(cell, widths[column]));
    os << StringRef(line).rtrim(' ') << "\n";
  }
}

std::string listBriefly(ArrayRef<std::string> names) {
  constexpr size_t kShown = 3;
  std::string text = join(names.take_front(kShown), ", ");
  if (names.size() > kShown)
    text += " and " + std::to_string(names.size() - kShown) + " more";
  return text;
}

std::string countOf(int64_t count, StringRef noun) {
  return (Twine(count) + " " + noun + (count == 1 ? "" : "s")).str();
}

} // namespace ingot
