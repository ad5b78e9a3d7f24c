#include "Table.h"

#include "ingot/Support/Printable.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

using namespace llvm;

namespace ingot {

/// Cuts between characters, and takes each byte for a column.
static std::string shorten(StringRef text, size_t room, Table::Keep keep) {
  constexpr StringLiteral kDots = "...";
  constexpr size_t kLeastRoom = 12;
  room = std::max(room, kLeastRoom);
  if (text.size() <= room)
    return text.str();
  room -= kDots.size();
  auto continues = [](unsigned char byte) { return (byte & 0xc0) == 0x80; };
  if (keep == Table::Keep::End)
    return (kDots + text.take_back(room).drop_while(continues)).str();
  while (room > 0 && continues(text[room]))
    --room;
  return (text.take_front(room) + kDots).str();
}

void Table::print(raw_ostream &os, std::optional<size_t> width,
                  Keep keep) const {
  std::vector<size_t> widths;
  for (const std::vector<std::string> &row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (auto [widest, cell] : zip(widths, row))
      widest = std::max(widest, cell.size());
  }
  for (const std::vector<std::string> &row : rows) {
    std::string line;
    raw_string_ostream cells(line);
    for (auto [column, cell] : enumerate(row)) {
      cells << "  ";
      if (column < numberColumns)
        cells << right_justify(cell, widths[column]);
      else if (width && column + 1 == row.size())
        cells << shorten(cell, *width - std::min(*width, line.size()), keep);
      else
        cells << left_justify(cell, widths[column]);
    }
    os << printable(StringRef(line).rtrim(' ')) << "\n";
  }
}

std::string listBriefly(ArrayRef<std::string> names) {
  constexpr size_t kShown = 3;
  std::string text = join(names.take_front(kShown), ", ");
  if (names.size() > kShown)
    text += " and " + std::to_string(names.size() - kShown) + " more";
  return printable(text);
}

std::string countOf(int64_t count, StringRef noun) {
  return (Twine(count) + " " + noun + (count == 1 ? "" : "s")).str();
}

} // namespace ingot
