// How the importer and op builders turn a model down.

#ifndef INGOT_IMPORT_REFUSAL_H
#define INGOT_IMPORT_REFUSAL_H

#include "ingot/Support/Dim.h"
#include "llvm/Support/FormatVariadic.h"

#include <string>

namespace ingot::importer {

/// Abandons the node that is being imported, or else the model. The importer
/// puts the node's name before `message`. This throws, and the exception never
/// leaves the importer.
[[noreturn]] void refuseWith(std::string message);

/// `refuseWith`, for a format of `llvm::formatv`.
template <typename... Args>
[[noreturn]] void refuse(const char *format, Args &&...args) {
  refuseWith(llvm::formatv(format, std::forward<Args>(args)...).str());
}

/// "[1, 3, 224, 224]"
std::string listed(llvm::ArrayRef<int64_t> values);
std::string listed(llvm::ArrayRef<Dim> values);
/// "1 node", "3 nodes"
std::string counted(Dim count, llvm::StringRef noun);

} // namespace ingot::importer

template <>
struct llvm::format_provider<ingot::Dim> {
  static void format(const ingot::Dim &dim, raw_ostream &out, StringRef) {
    out << dim.str();
  }
};

#endif // INGOT_IMPORT_REFUSAL_H
