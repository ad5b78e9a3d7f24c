#include "ingot/Support/Pages.h"

#include "llvm/Support/Alignment.h"
#include "llvm/Support/Process.h"

#include <algorithm>
#include <sys/mman.h>

using namespace llvm;

namespace ingot {

/// Less than this is not worth the system calls and the page faults.
static constexpr size_t kManyBytes = size_t{1} << 20;

static ArrayRef<char> wholePagesIn(ArrayRef<char> bytes) {
  Align page(sys::Process::getPageSizeEstimate());
  bytes = bytes.drop_front(offsetToAlignedAddr(bytes.data(), page));
  return bytes.take_front(alignDown(bytes.size(), page.value()));
}

static bool advise(ArrayRef<char> pages, int advice) {
  return madvise(const_cast<char *>(pages.data()), pages.size(), advice) == 0;
}

void clearPages(MutableArrayRef<char> bytes) {
  if (bytes.size() >= kManyBytes) {
    ArrayRef<char> pages = wholePagesIn(bytes);
    // With huge pages, a few scattered writes would bring all of it back.
    advise(pages, MADV_NOHUGEPAGE);
    if (advise(pages, MADV_DONTNEED)) {
      size_t head = pages.data() - bytes.data();
      std::ranges::fill(bytes.take_front(head), 0);
      bytes = bytes.drop_front(head + pages.size());
    }
  }
  std::ranges::fill(bytes, 0);
}

void unloadPages(ArrayRef<char> bytes) {
  if (bytes.size() >= kManyBytes)
    advise(wholePagesIn(bytes), MADV_DONTNEED);
}

} // namespace ingot
