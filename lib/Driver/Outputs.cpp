#include "Outputs.h"

#include "ingot/Support/PendingFile.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;
namespace fs = llvm::sys::fs;

namespace ingot {

/// Whether a rename would replace something that is not a file.
static bool isStream(StringRef path) {
  fs::file_status status;
  return path == "-" || (!fs::status(path, status) && fs::is_other(status));
}

static SmallString<128> folderOf(StringRef path) {
  StringRef folder = sys::path::parent_path(path);
  return folder.empty() ? StringRef(".") : folder;
}

/// The file to replace, so that a link stays one.
static SmallString<128> followLink(StringRef path) {
  SmallString<128> file;
  if (!fs::is_symlink_file(path) || fs::real_path(path, file))
    file = path;
  return file;
}

/// A file that exists, or else a folder and the name that it would have there.
using FileIdentity = std::pair<fs::UniqueID, StringRef>;

static std::optional<FileIdentity> identify(StringRef path) {
  fs::UniqueID id;
  if (!fs::getUniqueID(path, id))
    return FileIdentity(id, "");
  if (!fs::getUniqueID(folderOf(path), id))
    return FileIdentity(id, sys::path::filename(path));
  return std::nullopt;
}

Error checkOutputPaths(ArrayRef<std::string> writes,
                       ArrayRef<std::string> reads) {
  DenseSet<FileIdentity> read, written;
  for (const std::string &path : reads)
    if (fs::UniqueID id; !fs::getUniqueID(path, id))
      read.insert({id, ""});
  for (const std::string &path : writes) {
    if (isStream(path))
      continue;
    std::optional<FileIdentity> file = identify(path);
    if (file && read.contains(*file))
      return createStringError(
          path + ": it is an input, and would be overwritten; name another "
                 "output");
    if (file && !written.insert(*file).second)
      return createStringError(path +
                               ": two outputs would be written to this file");
    if (fs::is_directory(path))
      return cannotWrite(path, "Is a directory");
    if (Error error = PendingFile(followLink(path)).open())
      return error;
  }
  return Error::success();
}

static Error writeStream(StringRef path,
                         function_ref<void(raw_ostream &)> print) {
  std::error_code code;
  raw_fd_ostream os(path, code);
  if (!code) {
    print(os);
    os.flush();
    code = os.error();
    os.clear_error();
  }
  return code ? cannotWrite(path, code.message()) : Error::success();
}

Error writeText(StringRef path, function_ref<void(raw_ostream &)> print) {
  if (isStream(path))
    return writeStream(path, print);
  PendingFile file(followLink(path));
  if (Error error = file.open())
    return error;
  print(file.stream());
  if (Error error = file.close())
    return error;
  return file.commit();
}

} // namespace ingot
