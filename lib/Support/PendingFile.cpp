#include "ingot/Support/PendingFile.h"

#include "../Runtime/Program/Pending.h"
#include "llvm/Support/Signals.h"

#include <utility>

using namespace llvm;

namespace ingot {

Error cannotWrite(StringRef path, const Twine &reason) {
  return createStringError("cannot write " + path + ": " + reason);
}

PendingFile::PendingFile(StringRef path)
    : path(path), pending(std::make_unique<IngotPending>()) {}

PendingFile::~PendingFile() {
  if (out)
    consumeError(close());
  ingot_rt_pending_discard(pending.get());
  if (!hidden.empty())
    sys::DontRemoveFileOnSignal(hidden);
}

Error PendingFile::open(unsigned mode) {
  if (int failure = ingot_rt_pending_open(pending.get(), path.c_str(), mode))
    return report(failure);
  if (pending->hidden) {
    hidden = pending->hidden;
    sys::RemoveFileOnSignal(hidden);
  }
  out.emplace(pending->file, /*shouldClose=*/false);
  return Error::success();
}

Error PendingFile::close() {
  out->flush();
  int failure = out->error().value();
  out->clear_error();
  out.reset();
  return report(failure);
}

Error PendingFile::commit(ArrayRef<PendingFile *> others) {
  SmallVector<PendingFile *> owners = {this};
  append_range(owners, others);
  SmallVector<IngotPending> files;
  for (PendingFile *owner : owners)
    files.push_back(std::exchange(*owner->pending, {}));
  size_t failed = 0;
  int failure = ingot_rt_pending_commit(files.data(), files.size(), &failed);
  for (IngotPending &file : files)
    ingot_rt_pending_discard(&file);
  return owners[failed]->report(failure);
}

Error PendingFile::report(int failure) const {
  return failure ? cannotWrite(path, ingot_rt_pending_reason(failure))
                 : Error::success();
}

} // namespace ingot
