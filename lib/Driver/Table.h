#ifndef INGOT_LIB_DRIVER_TABLE_H
#define INGOT_LIB_DRIVER_TABLE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/raw_ostream.h"

#include <optional>
#include <string>
#include <vector>

namespace ingot {

/// Text in columns that are as wide as their cells need.
class Table {
public:
  /// The first `numberColumns` columns are aligned to the right.
  explicit Table(size_t numberColumns = 0) : numberColumns(numberColumns) {}

  void add(std::vector<std::string> row) { rows.push_back(std::move(row)); }

  enum class Keep : uint8_t { Start, End };

  /// Prints the rows indented. Given a `width`, the last cell of a row that is
  /// wider loses its start or its end.
  void print(llvm::raw_ostream &os, std::optional<size_t> width = {},
             Keep keep = Keep::Start) const;

private:
  size_t numberColumns;
  std::vector<std::vector<std::string>> rows;
};

/// The first few of `names`, and how many more there are.
std::string listBriefly(llvm::ArrayRef<std::string> names);

/// Such as "1 node" or "3 nodes".
std::string countOf(int64_t count, llvm::StringRef noun);

} // namespace ingot

#endif // INGOT_LIB_DRIVER_TABLE_H
