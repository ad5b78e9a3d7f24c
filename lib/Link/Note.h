#ifndef INGOT_LINK_NOTE_H
#define INGOT_LINK_NOTE_H

#include "ingot/Runtime/Interface.h"

namespace ingot {

/// The ELF note by which a loader knows an artifact without running any of it.
struct ArtifactNote {
  uint32_t ownerBytes = sizeof "Ingot";
  uint32_t valueBytes = sizeof(uint32_t);
  /// Not 1, which tools would take for NT_VERSION.
  uint32_t type = 0x494e;
  char owner[8] = "Ingot";
  uint32_t abiVersion = INGOT_ABI_VERSION;
};

} // namespace ingot

#endif // INGOT_LINK_NOTE_H
