// Memory that lies flush against an inaccessible zone, for Guard.h.
//
//   | zone | ....region | zone |   at its end
//   | zone | region.... | zone |   at its start

#ifndef INGOT_RUNTIME_REGION_H
#define INGOT_RUNTIME_REGION_H

#include "ingot/Runtime/Interface.h"

#include <stdbool.h>

typedef struct Region {
  struct Region *next;
  char *mapping, *data;
  size_t mappingBytes, bytes;
  /// Such as "input" and "image". `name` may be null.
  const char *kind, *name;
} Region;

/// Starts as zeros.
typedef struct Regions {
  Region *first;
  /// Which side of new regions is flush.
  bool atEnd;
} Regions;

#pragma GCC visibility push(hidden)

/// Returns memory whose bytes are all 0xff, so that floats are NaN; or null.
/// One that is flush at its end starts at a multiple of what divides `bytes`.
char *ingot_rt_add_region(Regions *regions, size_t bytes, const char *kind,
                          const char *name);
/// Makes the latest region read-only.
void ingot_rt_seal_region(Regions *regions);

void ingot_rt_remove_region(Regions *regions, const void *data);
void ingot_rt_clear_regions(Regions *regions);

/// Appends what an access to `address` that faulted did wrong.
void ingot_rt_append_fault(IngotError *error, const Regions *regions,
                           const char *address);

#pragma GCC visibility pop

#endif // INGOT_RUNTIME_REGION_H
