// A model's inputs and outputs as files, for executables and `ingot run` alike.

#ifndef INGOT_RUNTIME_PROGRAM_FILES_H
#define INGOT_RUNTIME_PROGRAM_FILES_H

#include "ingot/Runtime/Interface.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Reads a `NAME=FILE` for each input into `inputs`, which must start zeroed.
/// Even after a failure, the caller frees their data.
IngotStatus ingot_rt_read_inputs(const IngotModelInfo *model,
                                 const char *const *assignments, size_t count,
                                 IngotTensor *inputs, IngotError *error);

/// Likewise, but makes up the data, at the typical sizes: ones for an input
/// with "mask" in its name, and otherwise floats in [-1, 1) or zeros.
IngotStatus ingot_rt_sample_inputs(const IngotModelInfo *model,
                                   IngotTensor *inputs, IngotError *error);

/// Makes the last part of `directory` if need be, and checks it can be written.
IngotStatus ingot_rt_prepare_directory(const char *directory,
                                       IngotError *error);

/// Returns a distinct path in `directory` for each output, all in one block for
/// the caller to free; or null if memory is short.
const char **ingot_rt_output_paths(const IngotModelInfo *model,
                                   const char *directory);

/// Checks, before a run, that each output can be written into `directory`, and
/// would replace neither the model nor an input.
IngotStatus ingot_rt_check_paths(const IngotModelInfo *model,
                                 const char *modelPath,
                                 const char *const *assignments, size_t count,
                                 const char *directory, IngotError *error);

#ifdef __cplusplus
}
#endif

#endif // INGOT_RUNTIME_PROGRAM_FILES_H
