// Loads the driver, and puts its failures into words.

#include "Calls.h"

#include "../Instance.h"
#include "Code.h"

Driver ingot_rt_driver;

static const char kLibrary[] = "libcuda.so.1";

bool ingot_rt_note_result(Outcome *outcome, const char *function,
                          CUresult result) {
  if (result == CUDA_SUCCESS || !isOk(outcome))
    return isOk(outcome);
  const char *name = NULL, *text = NULL;
  if (ingot_rt_driver.cuGetErrorName(result, &name) != CUDA_SUCCESS)
    name = "an unknown error";
  if (ingot_rt_driver.cuGetErrorString(result, &text) != CUDA_SUCCESS)
    text = "the driver does not describe it";
  outcome->result = result;
  FAIL(outcome,
       result == CUDA_ERROR_OUT_OF_MEMORY ? INGOT_OUT_OF_RESOURCES
                                          : INGOT_DEVICE_FAILED,
       "%s failed with %s (%u): %s", function, name, result, text);
  return false;
}

/// Puts "model 'net' needs WHAT: " before the message.
static bool lacks(Outcome *outcome, const char *what) {
  IngotError need;
  ingot_rt_error(&need, INGOT_OK, "model '%s' needs %s", ingot_rt_model.name,
                 what);
  outcome->status =
      ingot_rt_blame(outcome->error, INGOT_UNSUPPORTED_MACHINE, need.message);
  return false;
}

static void *find(Outcome *outcome, void *library, const char *name) {
  void *function = dlsym(library, name);
  if (!function && isOk(outcome))
    FAIL(outcome, INGOT_UNSUPPORTED_MACHINE, "%s lacks %s", kLibrary, name);
  return function;
}

static bool load(Outcome *outcome) {
  void *library = dlopen(kLibrary, RTLD_NOW);
  if (!library) {
    FAIL(outcome, INGOT_UNSUPPORTED_MACHINE, "%s", dlerror());
    return lacks(outcome, "the NVIDIA driver, which cannot be loaded");
  }
  Driver driver;
#define FIND(name, parameters)                                                 \
  driver.name = (__typeof__(driver.name))find(outcome, library, #name);
  INGOT_CUDA_FUNCTIONS(FIND)
#undef FIND
  if (!isOk(outcome))
    return lacks(outcome, "a newer NVIDIA driver");
  ingot_rt_driver = driver;
  return true;
}

static bool initialize(Outcome *outcome) {
  if (CALL(outcome, cuInit, 0))
    return true;
  switch (outcome->result) {
  case CUDA_ERROR_NO_DEVICE:
    return lacks(outcome, "an NVIDIA GPU, and the driver finds none");
  case CUDA_ERROR_STUB_LIBRARY:
    return lacks(outcome, "the NVIDIA driver, but found the toolkit's stub");
  case CUDA_ERROR_NOT_INITIALIZED:
    ingot_rt_append(outcome->error,
                    "; this happens after a fork, if the parent used CUDA");
    return false;
  default:
    return false;
  }
}

bool ingot_rt_start_driver(Outcome *outcome) {
  if (!ingot_rt_driver.cuInit && !load(outcome))
    return false;
  int version = 0;
  if (!initialize(outcome) || !CALL(outcome, cuDriverGetVersion, &version))
    return false;
  int64_t needed = ingot_rt_code.driverVersion;
  if (version >= needed)
    return true;
  FAIL(outcome, INGOT_UNSUPPORTED_MACHINE,
       "its PTX is for CUDA %ld.%ld or later, and this driver is for %d.%d",
       needed / 1000, needed % 1000 / 10, version / 1000, version % 1000 / 10);
  return lacks(outcome, "a newer NVIDIA driver");
}

bool ingot_rt_allocate_on_device(Outcome *outcome, CUdeviceptr *address,
                                 size_t bytes, const char *purpose) {
  if (!isOk(outcome))
    return false;
  if (CALL(outcome, cuMemAlloc_v2, address, bytes > 0 ? bytes : 1))
    return true;
  *address = 0;
  if (outcome->result != CUDA_ERROR_OUT_OF_MEMORY)
    return false;
  IngotError cause;
  ingot_rt_error(&cause, INGOT_OK,
                 "out of GPU memory: model '%s' needs %zu bytes for its %s",
                 ingot_rt_model.name, bytes, purpose);
  size_t available = 0, total = 0;
  if (ingot_rt_driver.cuMemGetInfo_v2(&available, &total) == CUDA_SUCCESS)
    ingot_rt_append(&cause, ", and %zu of %zu are free", available, total);
  ingot_rt_blame(outcome->error, outcome->status, cause.message);
  return false;
}
