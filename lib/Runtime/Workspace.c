#include "Workspace.h"

#include "Instance.h"
#include "Machine.h"
#include "MemorySize.h"
#include "Message.h"

/// From this size on, fewer TLB misses are worth the rounding.
enum { kWorthHugePages = 512 << 10 };

/// Returns false, with errno set, if the system refuses.
static bool map(Workspace *workspace, size_t arenaBytes, size_t scratchBytes,
                size_t threads) {
  if (arenaBytes >= kTooManyBytes || scratchBytes >= kTooManyBytes ||
      ingot_rt_exceeds_all_memory(arenaBytes + scratchBytes)) {
    errno = ENOMEM;
    return false;
  }
  // Prefetchers stop at a page, so threads that share none do not interfere.
  size_t stride = roundUp(scratchBytes, kPage);
  size_t bytes = roundUp(arenaBytes, kPage) + threads * stride;
  size_t page = bytes >= kWorthHugePages ? kHugePage : kPage;
  bytes = roundUp(bytes, page);

  // The extra page allows for alignment.
  void *mapping = mmap(NULL, bytes + page, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if ((intptr_t)mapping == -1)
    return false;
  ingot_rt_free_workspace(workspace);
  workspace->mapping = mapping;
  workspace->mappingBytes = bytes + page;
  workspace->arena = __builtin_align_up((char *)mapping, page);
  workspace->arenaBytes = bytes - threads * stride;
  workspace->scratch = workspace->arena + workspace->arenaBytes;
  workspace->scratchStride = stride;
  // This is a hint, which a system without huge pages refuses.
  if (page == kHugePage)
    madvise(workspace->arena, bytes, MADV_HUGEPAGE);
  return true;
}

IngotStatus ingot_rt_reserve(Workspace *workspace, size_t arenaBytes,
                             size_t scratchBytes, size_t threads,
                             IngotError *error) {
  size_t arena = workspace->arenaBytes, scratch = workspace->scratchStride;
  if (workspace->mapping && arenaBytes <= arena && scratchBytes <= scratch)
    return INGOT_OK;
  if (map(workspace, withHeadroom(arenaBytes, arena),
          withHeadroom(scratchBytes, scratch), threads) ||
      map(workspace, larger(arenaBytes, arena), larger(scratchBytes, scratch),
          threads))
    return INGOT_OK;
  return ingot_rt_error(error, INGOT_OUT_OF_RESOURCES,
                        "cannot map %zu bytes, and %zu for each thread, for "
                        "model '%s': %s",
                        arenaBytes, scratchBytes, ingot_rt_model.name,
                        strerror(errno));
}

void ingot_rt_free_workspace(Workspace *workspace) {
  if (workspace->mapping)
    munmap(workspace->mapping, workspace->mappingBytes);
}
