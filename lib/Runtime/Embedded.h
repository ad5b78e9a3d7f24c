// The runtime as libIngot carries it: ELF files for each architecture.

#ifndef INGOT_RUNTIME_EMBEDDED_H
#define INGOT_RUNTIME_EMBEDDED_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct IngotFile {
  const unsigned char *bytes;
  size_t size;
};

struct IngotRuntimeFiles {
  /// What every artifact holds, and what an executable adds.
  struct IngotFile runtime, program;
  /// The devices, of which an artifact holds one.
  struct IngotFile cpu, cuda;
  /// The stubs to link against.
  struct IngotFile libc, libm;
};

extern const struct IngotRuntimeFiles ingot_rt_x86_64_files;
extern const struct IngotRuntimeFiles ingot_rt_aarch64_files;

/// The text of ingot/Runtime/Interface.h, which each generated header holds.
extern const struct IngotFile ingot_rt_interface_header;

#ifdef __cplusplus
}
#endif

#endif // INGOT_RUNTIME_EMBEDDED_H
