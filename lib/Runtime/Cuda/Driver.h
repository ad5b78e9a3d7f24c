// The part of NVIDIA's driver API that the runtime calls. It is declared here
// so that compiling needs no toolkit. A file that has included cuda.h gets only
// the two lists, and can compare them with it.

#ifndef INGOT_RUNTIME_CUDA_DRIVER_H
#define INGOT_RUNTIME_CUDA_DRIVER_H

#include <stddef.h>

// NOLINTBEGIN: NVIDIA chose these names.

/// X(name, value)
#define INGOT_CUDA_CONSTANTS(X)                                                \
  X(CUDA_SUCCESS, 0)                                                           \
  X(CUDA_ERROR_INVALID_VALUE, 1)                                               \
  X(CUDA_ERROR_OUT_OF_MEMORY, 2)                                               \
  X(CUDA_ERROR_NOT_INITIALIZED, 3)                                             \
  X(CUDA_ERROR_STUB_LIBRARY, 34)                                               \
  X(CUDA_ERROR_NO_DEVICE, 100)                                                 \
  X(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, 222)                                   \
  X(CUDA_ERROR_NOT_FOUND, 500)                                                 \
  X(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, 901)                                \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                          \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                          \
  X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)                 \
  X(CU_EVENT_DEFAULT, 0)                                                       \
  X(CU_EVENT_DISABLE_TIMING, 2)                                                \
  X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)                        \
  X(CU_JIT_ERROR_LOG_BUFFER, 5)                                                \
  X(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)                                     \
  X(CU_MEMORYTYPE_DEVICE, 2)                                                   \
  X(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2)                                       \
  X(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)                                    \
  X(CU_STREAM_CAPTURE_MODE_THREAD_LOCAL, 1)                                    \
  X(CU_STREAM_NON_BLOCKING, 1)

/// X(symbol, (parameters)). Each returns a CUresult.
// clang-format off
#define INGOT_CUDA_FUNCTIONS(X)                                                \
  X(cuCtxPopCurrent_v2, (CUcontext *))                                         \
  X(cuCtxPushCurrent_v2, (CUcontext))                                          \
  X(cuDeviceGet, (CUdevice *, int))                                            \
  X(cuDeviceGetAttribute, (int *, CUdevice_attribute, CUdevice))               \
  X(cuDeviceGetCount, (int *))                                                 \
  X(cuDeviceGetName, (char *, int, CUdevice))                                  \
  X(cuDevicePrimaryCtxRelease_v2, (CUdevice))                                  \
  X(cuDevicePrimaryCtxRetain, (CUcontext *, CUdevice))                         \
  X(cuDriverGetVersion, (int *))                                               \
  X(cuEventCreate, (CUevent *, unsigned))                                      \
  X(cuEventDestroy_v2, (CUevent))                                              \
  X(cuEventElapsedTime, (float *, CUevent, CUevent))                           \
  X(cuEventRecord, (CUevent, CUstream))                                        \
  X(cuEventSynchronize, (CUevent))                                             \
  X(cuFuncSetAttribute, (CUfunction, CUfunction_attribute, int))               \
  X(cuGetErrorName, (CUresult, const char **))                                 \
  X(cuGetErrorString, (CUresult, const char **))                               \
  X(cuGraphDestroy, (CUgraph))                                                 \
  X(cuGraphExecDestroy, (CUgraphExec))                                         \
  X(cuGraphInstantiateWithFlags, (CUgraphExec *, CUgraph, unsigned long long)) \
  X(cuGraphLaunch, (CUgraphExec, CUstream))                                    \
  X(cuInit, (unsigned))                                                        \
  X(cuLaunchKernel, (CUfunction, unsigned, unsigned, unsigned, unsigned,       \
                     unsigned, unsigned, unsigned, CUstream, void **, void **))\
  X(cuMemAlloc_v2, (CUdeviceptr *, size_t))                                    \
  X(cuMemFree_v2, (CUdeviceptr))                                               \
  X(cuMemGetAddressRange_v2, (CUdeviceptr *, size_t *, CUdeviceptr))           \
  X(cuMemGetInfo_v2, (size_t *, size_t *))                                     \
  X(cuMemcpyDtoDAsync_v2, (CUdeviceptr, CUdeviceptr, size_t, CUstream))        \
  X(cuMemcpyDtoHAsync_v2, (void *, CUdeviceptr, size_t, CUstream))             \
  X(cuMemcpyHtoDAsync_v2, (CUdeviceptr, const void *, size_t, CUstream))       \
  X(cuMemsetD32Async, (CUdeviceptr, unsigned, size_t, CUstream))               \
  X(cuModuleGetFunction, (CUfunction *, CUmodule, const char *))               \
  X(cuModuleLoadDataEx, (CUmodule *, const void *, unsigned, CUjit_option *,   \
                         void **))                                             \
  X(cuModuleUnload, (CUmodule))                                                \
  X(cuPointerGetAttribute, (void *, CUpointer_attribute, CUdeviceptr))         \
  X(cuStreamBeginCapture_v2, (CUstream, CUstreamCaptureMode))                  \
  X(cuStreamCreate, (CUstream *, unsigned))                                    \
  X(cuStreamDestroy_v2, (CUstream))                                            \
  X(cuStreamEndCapture, (CUstream, CUgraph *))                                 \
  X(cuStreamSynchronize, (CUstream))                                           \
  X(cuStreamWaitEvent, (CUstream, CUevent, unsigned))
// clang-format on

#ifndef CUDA_VERSION

typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUevent_st *CUevent;
typedef struct CUfunc_st *CUfunction;
typedef struct CUgraph_st *CUgraph;
typedef struct CUgraphExec_st *CUgraphExec;
typedef struct CUmod_st *CUmodule;
typedef struct CUstream_st *CUstream;

// These are enumerations.
typedef unsigned CUresult, CUdevice_attribute, CUfunction_attribute,
    CUjit_option, CUpointer_attribute, CUstreamCaptureMode;

#define INGOT_CUDA_ENUMERATOR(name, value) name = value,
enum { INGOT_CUDA_CONSTANTS(INGOT_CUDA_ENUMERATOR) };
#undef INGOT_CUDA_ENUMERATOR

#endif // CUDA_VERSION

// NOLINTEND

#endif // INGOT_RUNTIME_CUDA_DRIVER_H
