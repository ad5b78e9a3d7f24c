#include "Region.h"

#include "Machine.h"
#include "Message.h"

/// Wide enough that an access which is off by a whole row still lands in it.
enum { kZone = 1 << 20 };

static void freeRegion(Region *region) {
  munmap(region->mapping, region->mappingBytes);
  free(region);
}

static bool protect(const Region *region, int protection) {
  size_t inner = region->mappingBytes - 2 * (size_t)kZone;
  return inner == 0 ||
         mprotect(region->mapping + kZone, inner, protection) == 0;
}

char *ingot_rt_add_region(Regions *regions, size_t bytes, const char *kind,
                          const char *name) {
  Region *region = bytes < kTooManyBytes ? calloc(1, sizeof *region) : NULL;
  if (!region)
    return NULL;
  size_t inner = roundUp(bytes, getauxval(AT_PAGESZ));
  size_t total = inner + 2 * (size_t)kZone;
  char *mapping =
      mmap(NULL, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if ((intptr_t)mapping == -1) {
    free(region);
    return NULL;
  }
  char *data = mapping + kZone + (regions->atEnd ? inner - bytes : 0);
  *region = (Region){regions->first, mapping, data, total, bytes, kind, name};
  if (!protect(region, PROT_READ | PROT_WRITE)) {
    freeRegion(region);
    return NULL;
  }
  memset(mapping + kZone, 0xff, inner);
  regions->first = region;
  return data;
}

void ingot_rt_seal_region(Regions *regions) {
  protect(regions->first, PROT_READ);
}

void ingot_rt_remove_region(Regions *regions, const void *data) {
  Region **link = &regions->first;
  while (*link && (*link)->data != data)
    link = &(*link)->next;
  Region *region = *link;
  if (!region)
    return;
  *link = region->next;
  freeRegion(region);
}

void ingot_rt_clear_regions(Regions *regions) {
  while (regions->first)
    ingot_rt_remove_region(regions, regions->first->data);
}

void ingot_rt_append_fault(IngotError *error, const Regions *regions,
                           const char *address) {
  const Region *region = regions->first;
  while (region && (uintptr_t)address - (uintptr_t)region->mapping >=
                       region->mappingBytes)
    region = region->next;
  if (!region)
    return ingot_rt_append(
        error, "reached address %p, which is near none of its buffers",
        (const void *)address);
  int64_t offset = address - region->data;
  bool isInside = (size_t)offset < region->bytes;
  ingot_rt_append(error, "%s %s",
                  offset < 0 ? "went before the start of"
                  : isInside ? "wrote to"
                             : "went past the end of",
                  region->kind);
  if (region->name)
    ingot_rt_append(error, " '%s'", region->name);
  ingot_rt_append(error, "%s, at byte %ld of %zu",
                  isInside ? ", which is read-only" : "", offset,
                  region->bytes);
}
