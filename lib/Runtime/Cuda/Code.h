// What runs on the GPU. lib/Link fills in the table.

#ifndef INGOT_RUNTIME_CUDA_CODE_H
#define INGOT_RUNTIME_CUDA_CODE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct IngotDeviceFunction {
  const char *name;
  int64_t threads, sharedBytes;
};

struct IngotDeviceCode {
  const char *ptx;
  /// The oldest that will do: 80 for sm_80, and 11080 for CUDA 11.8.
  int64_t capability, driverVersion;
  size_t functionCount;
  const struct IngotDeviceFunction *const *functions;
  /// A thread reports message `i` by storing `i + 1` in the status word.
  size_t failureCount;
  const char *const *failures;
};

__attribute__((
    visibility("hidden"))) extern const struct IngotDeviceCode ingot_rt_code;

#ifdef __cplusplus
}
#endif

#endif // INGOT_RUNTIME_CUDA_CODE_H
