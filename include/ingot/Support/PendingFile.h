#ifndef INGOT_SUPPORT_PENDINGFILE_H
#define INGOT_SUPPORT_PENDINGFILE_H

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/raw_ostream.h"

#include <optional>
#include <string>

namespace ingot {

llvm::Error cannotWrite(llvm::StringRef path, const llvm::Twine &reason);

/// A file that takes the place of `path` only when it is committed. LLVM's own
/// TempFile cannot be made in a directory with '%' in its name.
class PendingFile {
public:
  explicit PendingFile(llvm::StringRef path) : path(path) {}
  PendingFile(const PendingFile &) = delete;
  ~PendingFile();

  llvm::Error open(unsigned mode = 0666);
  llvm::raw_ostream &stream() { return *out; }
  /// Fails if any write did.
  llvm::Error close();
  /// Follows `close`.
  llvm::Error commit();

private:
  llvm::Error report(std::error_code failure) const;

  std::string path;
  llvm::SmallString<128> temporary;
  std::optional<llvm::raw_fd_ostream> out;
};

} // namespace ingot

#endif // INGOT_SUPPORT_PENDINGFILE_H
