#ifndef INGOT_SUPPORT_PENDINGFILE_H
#define INGOT_SUPPORT_PENDINGFILE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/raw_ostream.h"

#include <memory>
#include <optional>
#include <string>

struct IngotPending;

namespace ingot {

llvm::Error cannotWrite(llvm::StringRef path, const llvm::Twine &reason);

/// A file that takes the place of `path` only when it is committed. This is
/// lib/Runtime/Program/Pending.h with a stream.
class PendingFile {
public:
  explicit PendingFile(llvm::StringRef path);
  PendingFile(const PendingFile &) = delete;
  ~PendingFile();

  llvm::Error open(unsigned mode = 0666);
  llvm::raw_ostream &stream() { return *out; }
  /// Fails if any write did.
  llvm::Error close();
  /// Follows `close`. No old one of `others` is ever seen beside this file.
  llvm::Error commit(llvm::ArrayRef<PendingFile *> others = {});

private:
  llvm::Error report(int failure) const;

  std::string path;
  /// Its name until the commit, if it needs one.
  std::string hidden;
  std::unique_ptr<IngotPending> pending;
  std::optional<llvm::raw_fd_ostream> out;
};

} // namespace ingot

#endif // INGOT_SUPPORT_PENDINGFILE_H
