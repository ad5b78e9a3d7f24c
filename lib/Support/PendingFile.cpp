#include "ingot/Support/PendingFile.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"

using namespace llvm;

namespace ingot {

Error cannotWrite(StringRef path, const Twine &reason) {
  return createStringError("cannot write " + path + ": " + reason);
}

PendingFile::~PendingFile() {
  if (!out)
    return;
  out->flush();
  out->clear_error();
  // After a commit there is nothing left to remove.
  std::ignore = sys::fs::remove(temporary);
  sys::DontRemoveFileOnSignal(temporary);
}

Error PendingFile::open(unsigned mode) {
  // Renaming would replace even a device.
  if (sys::fs::exists(path) && !sys::fs::is_regular_file(path))
    return cannotWrite(path, "it exists and is not a regular file");
  temporary = sys::path::parent_path(path);
  sys::path::append(temporary, ".ingot-" + Twine(sys::Process::getProcessId()) +
                                   "-" +
                                   Twine(sys::Process::GetRandomNumber()));
  int file;
  if (std::error_code failure = sys::fs::openFileForWrite(
          temporary, file, sys::fs::CD_CreateNew, sys::fs::OF_None, mode))
    return report(failure);
  sys::RemoveFileOnSignal(temporary);
  out.emplace(file, /*shouldClose=*/true);
  return Error::success();
}

Error PendingFile::close() {
  out->close();
  return report(out->error());
}

Error PendingFile::commit() { return report(sys::fs::rename(temporary, path)); }

Error PendingFile::report(std::error_code failure) const {
  return failure ? cannotWrite(path, failure.message()) : Error::success();
}

} // namespace ingot
