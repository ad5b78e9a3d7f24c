// The part of NVIDIA's driver API that is simulated. It is declared here so
// that building needs no toolkit, and as lists so that a test can compare every
// line with cuda.h.

#ifndef INGOT_TEST_SIMULATOR_DRIVER_API_H
#define INGOT_TEST_SIMULATOR_DRIVER_API_H

#include <cstddef>

using CUdeviceptr = unsigned long long;
using CUcontext = struct CUctx_st *;
using CUmodule = struct CUmod_st *;
using CUfunction = struct CUfunc_st *;
using CUstream = struct CUstream_st *;
using CUevent = struct CUevent_st *;
using CUgraph = struct CUgraph_st *;
using CUgraphExec = struct CUgraphExec_st *;

// Each returns a result. Enumerations are `int`.
#define SIMULATOR_FUNCTIONS(X)                                                 \
  X(cuInit, unsigned)                                                          \
  X(cuDriverGetVersion, int *)                                                 \
  X(cuGetErrorName, int, const char **)                                        \
  X(cuGetErrorString, int, const char **)                                      \
  X(cuDeviceGetCount, int *)                                                   \
  X(cuDeviceGet, int *, int)                                                   \
  X(cuDeviceGetName, char *, int, int)                                         \
  X(cuDeviceGetAttribute, int *, int, int)                                     \
  X(cuDevicePrimaryCtxRetain, CUcontext *, int)                                \
  X(cuDevicePrimaryCtxRelease_v2, int)                                         \
  X(cuCtxPushCurrent_v2, CUcontext)                                            \
  X(cuCtxPopCurrent_v2, CUcontext *)                                           \
  X(cuCtxGetCurrent, CUcontext *)                                              \
  X(cuCtxSynchronize, void)                                                    \
  X(cuModuleLoadDataEx, CUmodule *, const void *, unsigned, int *, void **)    \
  X(cuModuleUnload, CUmodule)                                                  \
  X(cuModuleGetFunction, CUfunction *, CUmodule, const char *)                 \
  X(cuFuncSetAttribute, CUfunction, int, int)                                  \
  X(cuLaunchKernel, CUfunction, unsigned, unsigned, unsigned, unsigned,        \
    unsigned, unsigned, unsigned, CUstream, void **, void **)                  \
  X(cuMemAlloc_v2, CUdeviceptr *, size_t)                                      \
  X(cuMemFree_v2, CUdeviceptr)                                                 \
  X(cuMemAllocHost_v2, void **, size_t)                                        \
  X(cuMemFreeHost, void *)                                                     \
  X(cuMemGetInfo_v2, size_t *, size_t *)                                       \
  X(cuMemGetAddressRange_v2, CUdeviceptr *, size_t *, CUdeviceptr)             \
  X(cuPointerGetAttribute, void *, int, CUdeviceptr)                           \
  X(cuMemcpyHtoD_v2, CUdeviceptr, const void *, size_t)                        \
  X(cuMemcpyDtoH_v2, void *, CUdeviceptr, size_t)                              \
  X(cuMemcpyHtoDAsync_v2, CUdeviceptr, const void *, size_t, CUstream)         \
  X(cuMemcpyDtoHAsync_v2, void *, CUdeviceptr, size_t, CUstream)               \
  X(cuMemcpyDtoDAsync_v2, CUdeviceptr, CUdeviceptr, size_t, CUstream)          \
  X(cuMemsetD32Async, CUdeviceptr, unsigned, size_t, CUstream)                 \
  X(cuStreamCreate, CUstream *, unsigned)                                      \
  X(cuStreamDestroy_v2, CUstream)                                              \
  X(cuStreamSynchronize, CUstream)                                             \
  X(cuStreamWaitEvent, CUstream, CUevent, unsigned)                            \
  X(cuEventCreate, CUevent *, unsigned)                                        \
  X(cuEventRecord, CUevent, CUstream)                                          \
  X(cuEventSynchronize, CUevent)                                               \
  X(cuEventElapsedTime, float *, CUevent, CUevent)                             \
  X(cuEventDestroy_v2, CUevent)                                                \
  X(cuStreamBeginCapture_v2, CUstream, int)                                    \
  X(cuStreamEndCapture, CUstream, CUgraph *)                                   \
  X(cuGraphInstantiateWithFlags, CUgraphExec *, CUgraph, unsigned long long)   \
  X(cuGraphLaunch, CUgraphExec, CUstream)                                      \
  X(cuGraphDestroy, CUgraph)                                                   \
  X(cuGraphExecDestroy, CUgraphExec)

#define SIMULATOR_RESULTS(X)                                                   \
  X(CUDA_SUCCESS, 0, "no error")                                               \
  X(CUDA_ERROR_INVALID_VALUE, 1, "invalid argument")                           \
  X(CUDA_ERROR_OUT_OF_MEMORY, 2, "out of memory")                              \
  X(CUDA_ERROR_NOT_INITIALIZED, 3, "the driver is not initialized")            \
  X(CUDA_ERROR_NO_DEVICE, 100, "no CUDA-capable device is detected")           \
  X(CUDA_ERROR_INVALID_DEVICE, 101, "invalid device ordinal")                  \
  X(CUDA_ERROR_INVALID_CONTEXT, 201, "invalid device context")                 \
  X(CUDA_ERROR_INVALID_PTX, 218, "the PTX did not compile")                    \
  X(CUDA_ERROR_INVALID_HANDLE, 400, "invalid handle")                          \
  X(CUDA_ERROR_ILLEGAL_STATE, 401, "not possible in the present state")        \
  X(CUDA_ERROR_NOT_FOUND, 500, "not found")                                    \
  X(CUDA_ERROR_NOT_READY, 600, "the device is not ready")                      \
  X(CUDA_ERROR_ILLEGAL_ADDRESS, 700, "illegal memory access")                  \
  X(CUDA_ERROR_CONTEXT_IS_DESTROYED, 709, "the context is destroyed")          \
  X(CUDA_ERROR_MISALIGNED_ADDRESS, 716, "misaligned address")                  \
  X(CUDA_ERROR_LAUNCH_FAILED, 719, "a kernel failed")                          \
  X(CUDA_ERROR_NOT_SUPPORTED, 801, "not supported")                            \
  X(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, 900, "not allowed in a capture")    \
  X(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, 901, "the capture failed earlier")  \
  X(CUDA_ERROR_STREAM_CAPTURE_ISOLATION, 905, "waits for uncaptured work")     \
  X(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT, 906, "waits for a capturing stream")   \
  X(CUDA_ERROR_CAPTURED_EVENT, 907, "the event was recorded in a capture")     \
  X(CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD, 908, "another thread's capture")   \
  X(CUDA_ERROR_UNKNOWN, 999, "unknown error")

#define SIMULATOR_CONSTANTS(X)                                                 \
  X(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)                              \
  X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 8)                        \
  X(CU_DEVICE_ATTRIBUTE_WARP_SIZE, 10)                                         \
  X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                              \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)                          \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)                          \
  X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)                 \
  X(CU_JIT_INFO_LOG_BUFFER, 3)                                                 \
  X(CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, 4)                                      \
  X(CU_JIT_ERROR_LOG_BUFFER, 5)                                                \
  X(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, 6)                                     \
  X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)                        \
  X(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 9)                     \
  X(CU_POINTER_ATTRIBUTE_CONTEXT, 1)                                           \
  X(CU_POINTER_ATTRIBUTE_MEMORY_TYPE, 2)                                       \
  X(CU_POINTER_ATTRIBUTE_DEVICE_POINTER, 3)                                    \
  X(CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, 9)                                    \
  X(CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, 11)                                 \
  X(CU_POINTER_ATTRIBUTE_RANGE_SIZE, 12)                                       \
  X(CU_MEMORYTYPE_HOST, 1)                                                     \
  X(CU_MEMORYTYPE_DEVICE, 2)                                                   \
  X(CU_STREAM_LEGACY, 1)                                                       \
  X(CU_STREAM_PER_THREAD, 2)                                                   \
  X(CU_STREAM_NON_BLOCKING, 1)                                                 \
  X(CU_STREAM_CAPTURE_MODE_GLOBAL, 0)                                          \
  X(CU_STREAM_CAPTURE_MODE_THREAD_LOCAL, 1)                                    \
  X(CU_STREAM_CAPTURE_MODE_RELAXED, 2)                                         \
  X(CU_EVENT_BLOCKING_SYNC, 1)                                                 \
  X(CU_EVENT_DISABLE_TIMING, 2)

#endif // INGOT_TEST_SIMULATOR_DRIVER_API_H
