// Reads and writes NumPy's .npy files, for executables and for libIngot alike.

#ifndef INGOT_RUNTIME_PROGRAM_NPY_H
#define INGOT_RUNTIME_PROGRAM_NPY_H

#include "ingot/Runtime/Interface.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Reads into native C order. The caller frees the tensor's data.
IngotStatus ingot_rt_read_npy(const char *path, IngotTensor *tensor,
                              IngotError *error);

/// Writes each tensor to its path, and replaces no file until all are written.
IngotStatus ingot_rt_write_npy(const char *const *paths,
                               const IngotTensor *tensors, size_t count,
                               IngotError *error);

#ifdef __cplusplus
}
#endif

#endif // INGOT_RUNTIME_PROGRAM_NPY_H
