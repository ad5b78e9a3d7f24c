#include "Resident.h"

#include "../Instance.h"
#include "Code.h"

/// A kernel has to ask for more than this.
enum { kDefaultSharedBytes = 48 << 10 };

/// Guards the list, the counts of users, and loading the driver.
static pthread_mutex_t lock;
static Resident *residents;

/// The process that has used the driver, or 0. It is set before the lock is
/// taken, so that no child waits for a lock that a thread of its parent held.
static atomic_int owner;

bool ingot_rt_check_process(Outcome *outcome) {
  int self = getpid(), found = 0;
  if (atomic_load(&owner) == self ||
      atomic_compare_exchange_strong(&owner, &found, self) || found == self)
    return true;
  FAIL(outcome, INGOT_DEVICE_FAILED,
       "model '%s' cannot use the GPU after a fork, since the parent process "
       "has used it; fork before creating an instance, or spawn the process",
       ingot_rt_model.name);
  return false;
}

static bool checkOrdinal(Outcome *outcome, int ordinal) {
  int count = 0;
  if (!CALL(outcome, cuDeviceGetCount, &count))
    return false;
  if (count == 0)
    FAIL(outcome, INGOT_UNSUPPORTED_MACHINE,
         "model '%s' needs an NVIDIA GPU, and the driver finds none",
         ingot_rt_model.name);
  else if (ordinal < 0 || ordinal >= count)
    FAIL(outcome, INGOT_INVALID_ARGUMENT,
         "device is %d, but the driver finds %d GPU%s, numbered from 0",
         ordinal, count, count == 1 ? "" : "s");
  return isOk(outcome);
}

static void checkGpu(Outcome *outcome, const Resident *resident) {
  int major = 0, minor = 0, sharedBytes = 0;
  CALL(outcome, cuDeviceGetAttribute, &major,
       CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, resident->gpu);
  CALL(outcome, cuDeviceGetAttribute, &minor,
       CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, resident->gpu);
  CALL(outcome, cuDeviceGetAttribute, &sharedBytes,
       CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, resident->gpu);
  int capability = 10 * major + minor;
  if (isOk(outcome) && capability < ingot_rt_code.capability)
    FAIL(outcome, INGOT_UNSUPPORTED_MACHINE,
         "model '%s' was compiled for %s, but device %d (%s) is too old: it is "
         "sm_%d; compile for an older target, or for the CPU",
         ingot_rt_model.name, ingot_rt_model.targets[0]->name,
         resident->ordinal, resident->name, capability);
  for (size_t i = 0; isOk(outcome) && i < ingot_rt_code.functionCount; ++i) {
    const struct IngotDeviceFunction *function = ingot_rt_code.functions[i];
    if (function->sharedBytes > sharedBytes)
      FAIL(outcome, INGOT_UNSUPPORTED_MACHINE,
           "kernel %s of model '%s' needs %ld bytes of shared memory, but "
           "device %d (%s) has %d",
           function->name, ingot_rt_model.name, function->sharedBytes,
           resident->ordinal, resident->name, sharedBytes);
  }
}

/// The driver compiles the PTX, or finds the result in its cache.
static void loadModule(Outcome *outcome, Resident *resident) {
  char log[512] = "";
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER,
                            CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void *values[] = {log, pointerTo(sizeof log - 1)};
  CUmodule module = NULL;
  if (CALL(outcome, cuModuleLoadDataEx, &module, ingot_rt_code.ptx, 2, options,
           values)) {
    resident->module = module;
    return;
  }
  if (outcome->result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION)
    outcome->status = ingot_rt_blame(outcome->error, INGOT_UNSUPPORTED_MACHINE,
                                     "the PTX needs a newer NVIDIA driver");
  if (*log)
    ingot_rt_append(outcome->error, "\n%s", log);
}

static void findFunctions(Outcome *outcome, Resident *resident) {
  for (size_t i = 0; i < ingot_rt_code.functionCount; ++i) {
    const struct IngotDeviceFunction *function = ingot_rt_code.functions[i];
    CALL(outcome, cuModuleGetFunction, &resident->functions[i],
         resident->module, function->name);
    if (function->sharedBytes > kDefaultSharedBytes)
      CALL(outcome, cuFuncSetAttribute, resident->functions[i],
           CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
           (int)function->sharedBytes);
  }
}

/// Uses a stream of its own: a plain copy would wait for the program's default
/// stream, and could return before the weights had arrived.
static void uploadWeights(Outcome *outcome, Resident *resident) {
  size_t bytes = ingot_rt_model.weight_bytes;
  if (bytes == 0)
    return;
  CUstream stream = NULL;
  ingot_rt_allocate_on_device(outcome, &resident->weights, bytes, "weights");
  if (!CALL(outcome, cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING))
    return;
  CALL(outcome, cuMemcpyHtoDAsync_v2, resident->weights, ingot_rt_weights,
       bytes, stream);
  FINALLY(outcome, cuStreamSynchronize, stream);
  FINALLY(outcome, cuStreamDestroy_v2, stream);
}

/// There is nobody to tell of a failure here, and the rest is still freed.
static void destroy(Resident *resident) {
  Outcome ignored = {0};
  if (resident->context) {
    bool entered = enterContext(&ignored, resident);
    if (resident->weights)
      FINALLY(&ignored, cuMemFree_v2, resident->weights);
    if (resident->module)
      FINALLY(&ignored, cuModuleUnload, resident->module);
    if (entered)
      leaveContext(&ignored);
    FINALLY(&ignored, cuDevicePrimaryCtxRelease_v2, resident->gpu);
  }
  free(resident);
}

static Resident *create(Outcome *outcome, int ordinal) {
  if (!ingot_rt_start_driver(outcome) || !checkOrdinal(outcome, ordinal))
    return NULL;
  Resident *resident = calloc(
      1, sizeof *resident + ingot_rt_code.functionCount * sizeof(CUfunction));
  if (!resident) {
    outcome->status = ingot_rt_out_of_memory(outcome->error);
    return NULL;
  }
  resident->ordinal = ordinal;
  CALL(outcome, cuDeviceGet, &resident->gpu, ordinal);
  CALL(outcome, cuDeviceGetName, resident->name, sizeof resident->name - 1,
       resident->gpu);
  checkGpu(outcome, resident);
  CUcontext context = NULL;
  if (CALL(outcome, cuDevicePrimaryCtxRetain, &context, resident->gpu))
    resident->context = context;
  if (enterContext(outcome, resident)) {
    if (ingot_rt_code.functionCount > 0)
      loadModule(outcome, resident);
    findFunctions(outcome, resident);
    uploadWeights(outcome, resident);
    leaveContext(outcome);
  }
  if (isOk(outcome))
    return resident;
  destroy(resident);
  return NULL;
}

Resident *ingot_rt_acquire_resident(Outcome *outcome, int ordinal) {
  if (!ingot_rt_check_process(outcome))
    return NULL;
  pthread_mutex_lock(&lock);
  Resident *resident = residents;
  while (resident && resident->ordinal != ordinal)
    resident = resident->next;
  if (!resident) {
    resident = create(outcome, ordinal);
    if (resident) {
      resident->next = residents;
      residents = resident;
    }
  }
  if (resident)
    ++resident->users;
  // Without a driver, a child has inherited nothing that it could not use.
  if (!ingot_rt_driver.cuInit)
    atomic_store(&owner, 0);
  pthread_mutex_unlock(&lock);
  return resident;
}

void ingot_rt_release_resident(Resident *resident) {
  pthread_mutex_lock(&lock);
  if (--resident->users == 0) {
    Resident **link = &residents;
    while (*link != resident)
      link = &(*link)->next;
    *link = resident->next;
    destroy(resident);
  }
  pthread_mutex_unlock(&lock);
}
