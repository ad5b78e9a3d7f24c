// Element types, and the checks of a tensor against what a model expects.

#ifndef INGOT_RUNTIME_TENSOR_H
#define INGOT_RUNTIME_TENSOR_H

#include "ingot/Runtime/Interface.h"

#ifdef __cplusplus
extern "C" {
#endif

struct IngotTypeInfo {
  IngotType type;
  /// NumPy's name, and its letter in a .npy file.
  const char *name;
  char kind;
  size_t bytes;
};

/// These return null for a type that does not exist.
const struct IngotTypeInfo *ingot_rt_type(IngotType type);
const struct IngotTypeInfo *ingot_rt_type_named(const char *name);
const struct IngotTypeInfo *ingot_rt_type_of_kind(char kind, size_t bytes);

/// The size of a tensor's data, or -1 if no memory could hold it.
int64_t ingot_rt_bytes(IngotType type, const int64_t *shape, int32_t rank);

/// The extents that the model was scheduled for. lib/Link stores them after the
/// `shape` of a tensor that has a dynamic one.
const int64_t *ingot_rt_typical_shape(const IngotTensorInfo *info);

/// Makes a tensor of zeros. Freeing its data frees its shape too.
IngotStatus ingot_rt_allocate(IngotType type, const int64_t *shape,
                              int32_t rank, IngotTensor *tensor,
                              IngotError *error);

/// Checks the type, the rank and the static extents. `role` is "input" or
/// "output".
IngotStatus ingot_rt_check_form(const char *role, const IngotTensorInfo *info,
                                const IngotTensor *tensor, IngotError *error);

/// Checks the memory of a tensor whose form is right. `bytes` is what
/// ingot_rt_bytes gives for it.
IngotStatus ingot_rt_check_data(const char *role, const IngotTensorInfo *info,
                                const IngotTensor *tensor, size_t bytes,
                                IngotError *error);

#ifdef __cplusplus
}
#endif

#endif // INGOT_RUNTIME_TENSOR_H
