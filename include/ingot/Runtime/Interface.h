/* The types that every model compiled by Ingot shares. Plain C99.
 *
 * Later versions only add to this: new constants, new functions at the end of
 * IngotInterface, and new fields at the end of IngotOptions and of the Info
 * structs, which is why those are reached through pointers. */

#ifndef INGOT_RUNTIME_INTERFACE_H
#define INGOT_RUNTIME_INTERFACE_H

/* NOLINTBEGIN: this is C, which C++ files also include. */

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A loader can use an artifact whose version is not above its own. */
#define INGOT_ABI_VERSION 1

/* Treat any status but INGOT_OK as a failure: more may be added. */
typedef int32_t IngotStatus;
enum {
  INGOT_OK = 0,
  INGOT_INVALID_ARGUMENT = 1,
  /* The system refused memory, on the host or a GPU, or a thread. */
  INGOT_OUT_OF_RESOURCES = 2,
  /* This machine lacks something that the model was compiled for. */
  INGOT_UNSUPPORTED_MACHINE = 3,
  /* The model rejected its data, such as an index out of range. */
  INGOT_RUN_FAILED = 4,
  /* Another thread is running this instance. */
  INGOT_BUSY = 5,
  /* A call of the GPU's driver failed, or this is a forked child. */
  INGOT_DEVICE_FAILED = 6
};

/* A call that fails describes why here. Pass NULL to go without. */
typedef struct IngotError {
  char message[1024];
} IngotError;

/* Element types, numbered as in ONNX. A bool is one byte, 0 or 1. */
typedef int32_t IngotType;
enum {
  INGOT_FLOAT32 = 1,
  INGOT_UINT8 = 2,
  INGOT_INT8 = 3,
  INGOT_UINT16 = 4,
  INGOT_INT16 = 5,
  INGOT_INT32 = 6,
  INGOT_INT64 = 7,
  INGOT_BOOL = 9,
  INGOT_FLOAT16 = 10,
  INGOT_FLOAT64 = 11,
  INGOT_UINT32 = 12,
  INGOT_UINT64 = 13,
  INGOT_BFLOAT16 = 16
};

/* A dimension that is not known until the model runs. */
#define INGOT_DYNAMIC (-1)

/* In IngotTensorInfo.flags: the size of this output depends on the values of
 * the inputs. `run` reads only the `memory` of its IngotTensor and fills in the
 * rest. The instance owns the data and the shape until its next run. */
#define INGOT_DATA_DEPENDENT 1u

typedef struct IngotTensorInfo {
  const char *name;
  IngotType type;
  int32_t rank;
  const int64_t *shape;
  /* One for each dimension, or "". Dynamic dimensions of one name are equal.
   * An output's may be an expression over the inputs', such as "2 * batch". */
  const char *const *dimension_names;
  uint64_t flags;
} IngotTensorInfo;

/* One step of a run, and the ONNX nodes that it computes. */
typedef struct IngotKernelInfo {
  const char *name;
  const char *algorithm;
  size_t node_count;
  const char *const *nodes;
  /* In a dynamic model, at the typical sizes. */
  double flops;
  /* Its row of the dispatch table, and the op that it was built around. */
  const char *kind;
  const char *problem;
  /* The type that it mostly computes, such as "f32" or "i32"; or "". */
  const char *arithmetic;
  /* What it must read and write, at the same sizes as `flops`. */
  double bytes;
  /* The dynamic dimensions that those two counts depend on. */
  size_t symbol_count;
  const char *const *symbols;
} IngotKernelInfo;

/* The model's code for one kind of processor. */
typedef struct IngotTargetInfo {
  /* As `--target` takes it. That of a GPU starts with "cuda:". */
  const char *name;
  /* What the CPU must have. */
  size_t feature_count;
  const char *const *features;
  /* The memory of an instance: one arena, and a scratch for each thread. In a
   * dynamic model, at the typical sizes. */
  int64_t arena_bytes;
  int64_t scratch_bytes;
} IngotTargetInfo;

typedef struct IngotModelInfo {
  int64_t abi_version;
  /* The prefix of the model's functions. */
  const char *name;
  const char *compiler_version;
  /* The text of the model's C header. */
  const char *header;
  size_t input_count;
  const IngotTensorInfo *const *inputs;
  size_t output_count;
  const IngotTensorInfo *const *outputs;
  size_t kernel_count;
  const IngotKernelInfo *const *kernels;
  /* Best first. An instance uses the first that its machine can run. */
  size_t target_count;
  const IngotTargetInfo *const *targets;
  int64_t weight_bytes;
} IngotModelInfo;

typedef struct IngotInstanceInfo {
  const IngotTargetInfo *target;
  int64_t threads;
  /* Totals for each kernel. They stay 0 in a model compiled without the
   * `profile` key. */
  const int64_t *kernel_calls;
  const int64_t *kernel_nanoseconds;
  /* What the driver calls the GPU, or "" in a CPU model. */
  const char *device_name;
} IngotInstanceInfo;

/* In IngotSpan.thread: from the kernel's call to its return. */
#define INGOT_WHOLE_CALL (-1)

/* One call of a kernel, or one thread's part in one of its parallel loops. */
typedef struct IngotSpan {
  /* Nanoseconds on CLOCK_MONOTONIC. */
  int64_t begin, end;
  /* An index into IngotModelInfo.kernels. */
  int32_t kernel;
  /* The caller is thread 0. */
  int32_t thread;
} IngotSpan;

/* The caller's memory for spans. A run of a model with the `profile` key adds
 * them at `count`, and counts in `dropped` those that do not fit. */
typedef struct IngotTimeline {
  IngotSpan *spans;
  size_t capacity, count, dropped;
} IngotTimeline;

/* Where a tensor's data lies. */
enum {
  INGOT_HOST_MEMORY = 0,
  /* On the GPU that the instance runs on. */
  INGOT_DEVICE_MEMORY = 1
};

/* An argument of a run: dense, in C order, and aligned to its element. */
typedef struct IngotTensor {
  void *data;
  /* How much there is at `data`. More than the shape needs is fine. */
  size_t bytes;
  const int64_t *shape;
  int32_t rank;
  IngotType type;
  int32_t memory;
  /* Must be 0. */
  uint32_t flags;
} IngotTensor;

/* A tensor over `data` with the type and the static shape of `info`. If
 * that has a dynamic dimension, point `shape` at the actual ones afterwards. */
static inline IngotTensor ingot_tensor(const IngotTensorInfo *info,
                                       const void *data, size_t bytes) {
  IngotTensor tensor;
  tensor.data = (void *)(uintptr_t)data;
  tensor.bytes = bytes;
  tensor.shape = info->shape;
  tensor.rank = info->rank;
  tensor.type = info->type;
  tensor.memory = INGOT_HOST_MEMORY;
  tensor.flags = 0;
  return tensor;
}

/* The working memory of one run at a time. */
typedef struct IngotInstance IngotInstance;
/* Threads that instances can share, even those of different models. */
typedef struct IngotPool IngotPool;

/* Start from INGOT_OPTIONS_INIT. Zero is the default of every field. */
typedef struct IngotOptions {
  /* sizeof(IngotOptions), as the caller was compiled. */
  size_t size;
  /* Threads to use instead of starting new ones. */
  IngotPool *pool;
  /* Counting the caller. By default, the CPUs that this process may use. A
   * GPU model uses neither this nor the pool. */
  int32_t threads;
  /* Which device of the target's kind. A CPU target has only device 0. */
  int32_t device;
} IngotOptions;

#define INGOT_OPTIONS_INIT {sizeof(IngotOptions), NULL, 0, 0}

/* The functions of a model, for a program that loads models by path. Every
 * library exports one under the name INGOT_INTERFACE_SYMBOL. */
typedef struct IngotInterface {
  int64_t abi_version;
  /* sizeof(IngotInterface), as the library was compiled. */
  size_t size;
  const IngotModelInfo *(*describe)(void);
  IngotStatus (*create)(const IngotOptions *options, IngotInstance **instance,
                        IngotError *error);
  IngotStatus (*output_shapes)(IngotInstance *instance,
                               const IngotTensor *inputs, size_t input_count,
                               IngotTensor *outputs, size_t output_count,
                               IngotError *error);
  IngotStatus (*run)(IngotInstance *instance, const IngotTensor *inputs,
                     size_t input_count, IngotTensor *outputs,
                     size_t output_count, IngotError *error);
  void (*destroy)(IngotInstance *instance);
  const IngotInstanceInfo *(*describe_instance)(const IngotInstance *instance);
  void (*reset_profile)(IngotInstance *instance);
  IngotStatus (*create_pool)(int32_t threads, IngotPool **pool,
                             IngotError *error);
  void (*release_pool)(IngotPool *pool);
  /* Has the next run on a GPU wait for what is queued in a CUDA stream. */
  IngotStatus (*wait_for_stream)(IngotInstance *instance, void *stream,
                                 IngotError *error);
  /* Describes each point at which a run needs the values of a tensor on the
   * host, and so waits for a GPU. NULL ends the list. */
  const char *const *(*host_steps)(void);
  /* Has runs add to `timeline` until it is replaced, which NULL also does. Not
   * to be called during a run. */
  IngotStatus (*attach_timeline)(IngotInstance *instance,
                                 IngotTimeline *timeline, IngotError *error);
} IngotInterface;

#define INGOT_INTERFACE_SYMBOL "ingot_interface"

#ifdef __cplusplus
}
#endif

/* NOLINTEND */

#endif /* INGOT_RUNTIME_INTERFACE_H */
