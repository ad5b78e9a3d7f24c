#include "Outputs.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;
namespace fs = llvm::sys::fs;

namespace ingot {

static Error cannotWrite(StringRef path, const Twine &reason) {
  return createStringError("cannot write " + path + ": " + reason);
}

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

/// Hands `use` a new file in the folder of `path`, and then removes what is
/// still under its name. fs::TempFile would mangle a '%' in the folder's name.
static Error
withFileBeside(StringRef path,
               function_ref<Error(raw_fd_ostream &, StringRef name)> use) {
  SmallString<128> name = folderOf(path), leaf;
  fs::createUniquePath(".ingot-%%%%%%%%", leaf, /*MakeAbsolute=*/false);
  sys::path::append(name, leaf);
  std::error_code code;
  raw_fd_ostream os(name, code, fs::CD_CreateNew);
  if (code)
    return cannotWrite(path, code.message());
  sys::RemoveFileOnSignal(name);
  FileRemover remover(name);
  return use(os, name);
}

/// Also for files that do not exist yet.
static bool isSameFile(StringRef lhs, StringRef rhs) {
  return fs::equivalent(lhs, rhs) ||
         (sys::path::filename(lhs) == sys::path::filename(rhs) &&
          fs::equivalent(folderOf(lhs), folderOf(rhs)));
}

Error checkOutputPaths(ArrayRef<std::string> writes,
                       ArrayRef<std::string> reads) {
  for (auto [index, path] : enumerate(writes)) {
    if (isStream(path))
      continue;
    auto isPath = [&](StringRef other) { return isSameFile(path, other); };
    if (fs::exists(path) && any_of(reads, isPath))
      return createStringError(
          path + ": it is an input, and would be overwritten; name another "
                 "output");
    if (any_of(writes.take_front(index), isPath))
      return createStringError(path +
                               ": two outputs would be written to this file");
    if (fs::is_directory(path))
      return cannotWrite(path, "Is a directory");
    if (Error error =
            withFileBeside(followLink(path), [](raw_fd_ostream &, StringRef) {
              return Error::success();
            }))
      return error;
  }
  return Error::success();
}

static Error printTo(raw_fd_ostream &os, StringRef path,
                     function_ref<void(raw_ostream &)> print) {
  print(os);
  os.flush();
  std::error_code code = os.error();
  os.clear_error();
  return code ? cannotWrite(path, code.message()) : Error::success();
}

Error writeText(StringRef path, function_ref<void(raw_ostream &)> print) {
  if (isStream(path)) {
    std::error_code code;
    raw_fd_ostream os(path, code);
    return code ? cannotWrite(path, code.message()) : printTo(os, path, print);
  }
  SmallString<128> file = followLink(path);
  return withFileBeside(file, [&](raw_fd_ostream &os, StringRef name) -> Error {
    if (Error error = printTo(os, path, print))
      return error;
    std::error_code code = fs::rename(name, file);
    return code ? cannotWrite(path, code.message()) : Error::success();
  });
}

} // namespace ingot
