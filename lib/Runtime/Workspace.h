// An instance's working memory: one mapping that holds the arena, and then each
// thread's scratch. It never shrinks.

#ifndef INGOT_RUNTIME_WORKSPACE_H
#define INGOT_RUNTIME_WORKSPACE_H

#include "ingot/Runtime/Interface.h"

/// Starts as zeros.
typedef struct Workspace {
  void *mapping;
  size_t mappingBytes;
  char *arena, *scratch;
  size_t arenaBytes, scratchStride;
} Workspace;

/// Makes room, and loses the contents if there was too little. A failure
/// leaves the workspace as it was.
IngotStatus ingot_rt_reserve(Workspace *workspace, size_t arenaBytes,
                             size_t scratchBytes, size_t threads,
                             IngotError *error);

void ingot_rt_free_workspace(Workspace *workspace);

#endif // INGOT_RUNTIME_WORKSPACE_H
