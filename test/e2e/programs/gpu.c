/* Uses a lookup table on the GPU, with its own calls of the driver beside the
 * model's. Exits with 0 if every check holds. */

#include "table.h"

#include "../../../lib/Runtime/Cuda/Driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DECLARE(name, parameters) CUresult name parameters;
INGOT_CUDA_FUNCTIONS(DECLARE)

#include "check.h"

#define DRIVER(call) CHECK((call) == CUDA_SUCCESS)
#define FAILS(call, status, words)                                             \
  CHECK((call) == (status) && strstr(error.message, words))

static IngotInstance *instance;
static int64_t indices[2] = {3, 0};
static float rows[6];
static IngotTensor input, output;

static IngotStatus run(void) {
  return table_run(instance, &input, 1, &output, 1, &error);
}

static void runsOnHostMemory(void) {
  const IngotModelInfo *model = table_describe();
  CHECK(model->target_count == 1);
  CHECK(strncmp(model->targets[0]->name, "cuda:sm_", 8) == 0);
  CHECK(table_create(NULL, &instance, &error) == INGOT_OK);
  CHECK(*table_describe_instance(instance)->device_name != 0);
  input = ingot_tensor(model->inputs[0], indices, sizeof indices);
  output = ingot_tensor(model->outputs[0], rows, sizeof rows);
  CHECK(run() == INGOT_OK && rows[0] == 9 && rows[5] == 2);

  indices[1] = 4;
  FAILS(run(), INGOT_RUN_FAILED, "gather0");
  input.memory = 2;
  FAILS(run(), INGOT_INVALID_ARGUMENT, "has memory 2");
  input.memory = INGOT_DEVICE_MEMORY;
  FAILS(run(), INGOT_INVALID_ARGUMENT, "not on a GPU");
}

static void runsOnDeviceMemory(void) {
  CUdevice gpu;
  CUcontext context, current;
  CUstream stream;
  CUdeviceptr from, to;
  DRIVER(cuDeviceGet(&gpu, 0));
  DRIVER(cuDevicePrimaryCtxRetain(&context, gpu));
  DRIVER(cuCtxPushCurrent_v2(context));
  DRIVER(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  DRIVER(cuMemAlloc_v2(&from, sizeof indices));
  DRIVER(cuMemAlloc_v2(&to, sizeof rows));

  indices[0] = 1, indices[1] = 2;
  DRIVER(cuMemcpyHtoDAsync_v2(from, indices, sizeof indices, stream));
  CHECK(table_wait_for_stream(instance, stream, &error) == INGOT_OK);
  /* NOLINTBEGIN(performance-no-int-to-ptr): the driver gives integers */
  input.data = (void *)from;
  output.data = (void *)to;
  /* NOLINTEND(performance-no-int-to-ptr) */
  output.memory = INGOT_DEVICE_MEMORY;
  CHECK(run() == INGOT_OK);
  DRIVER(cuMemcpyDtoHAsync_v2(rows, to, sizeof rows, stream));
  DRIVER(cuStreamSynchronize(stream));
  CHECK(rows[0] == 3 && rows[5] == 8);

  /* The caller's context is as it was, and so is its memory. */
  table_destroy(instance);
  DRIVER(cuMemFree_v2(from));
  DRIVER(cuCtxPopCurrent_v2(&current));
  CHECK(current == context && cuCtxPopCurrent_v2(&current) != CUDA_SUCCESS);
}

int main(void) {
  runsOnHostMemory();
  runsOnDeviceMemory();
  return 0;
}
