#include "Outputs.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;
namespace fs = llvm::sys::fs;

namespace ingot {

static Error cannotWrite(StringRef path, const Twine &reason) {
  return createStringError(path + ": cannot write it: " + reason);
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

static Expected<fs::TempFile> createBeside(StringRef path) {
  SmallString<128> model = folderOf(path);
  sys::path::append(model, ".ingot-%%%%%%%%");
  Expected<fs::TempFile> file = fs::TempFile::create(model);
  if (!file)
    return cannotWrite(path, toString(file.takeError()));
  return file;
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
    if (any_of(reads, isPath))
      return createStringError(
          path + ": it is an input, and would be overwritten; name another "
                 "output");
    if (any_of(writes.take_front(index), isPath))
      return createStringError(path +
                               ": two outputs would be written to this file");
    if (fs::is_directory(path))
      return cannotWrite(path, "Is a directory");
    Expected<fs::TempFile> trial = createBeside(path);
    if (!trial)
      return trial.takeError();
    consumeError(trial->discard());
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
  Expected<fs::TempFile> file = createBeside(path);
  if (!file)
    return file.takeError();
  raw_fd_ostream os(file->FD, /*shouldClose=*/false);
  if (Error error = printTo(os, path, print)) {
    consumeError(file->discard());
    return error;
  }
  if (Error error = file->keep(path))
    return cannotWrite(path, toString(std::move(error)));
  return Error::success();
}

} // namespace ingot
