// Loads the library named by its first argument, runs it on as many threads as
// the second says, and prints what that cost as JSON. Inputs are zeros.

#include "ingot/Runtime/Interface.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { kWarmRuns = 9 };

static IngotError error;

static void fail(const char *message) {
  fprintf(stderr, "%s\n", message);
  exit(1);
}

static double seconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/// The whole process's. That includes the pages of files that it has changed.
static long anonymousBytes(void) {
  FILE *file = fopen("/proc/self/smaps_rollup", "r");
  if (!file)
    fail("cannot read /proc/self/smaps_rollup");
  const char key[] = "Anonymous:";
  long kilobytes = -1;
  for (char line[256]; kilobytes < 0 && fgets(line, sizeof line, file);)
    if (strncmp(line, key, strlen(key)) == 0)
      kilobytes = strtol(line + strlen(key), NULL, 10);
  fclose(file);
  return kilobytes * 1024;
}

static void *zeros(size_t bytes) {
  void *memory = malloc(bytes + 1);
  if (!memory)
    fail("out of memory");
  return memset(memory, 0, bytes);
}

int main(int argc, char **argv) {
  if (argc != 3)
    fail("usage: footprint LIBRARY THREADS");
  double start = seconds();
  void *library = dlopen(argv[1], RTLD_NOW);
  if (!library)
    fail(dlerror());
  const IngotInterface *model = dlsym(library, INGOT_INTERFACE_SYMBOL);
  const IngotModelInfo *info = model->describe();
  IngotOptions options = INGOT_OPTIONS_INIT;
  options.threads = (int32_t)strtol(argv[2], NULL, 10);
  IngotInstance *instance;
  if (model->create(&options, &instance, &error) != INGOT_OK)
    fail(error.message);

  size_t ins = info->input_count, outs = info->output_count;
  IngotTensor *inputs = zeros((ins + outs) * sizeof *inputs);
  IngotTensor *outputs = inputs + ins;
  for (size_t i = 0; i < ins; ++i) {
    size_t bytes = info->inputs[i]->type == INGOT_FLOAT32 ? 4 : 8;
    for (int32_t axis = 0; axis < info->inputs[i]->rank; ++axis) {
      if (info->inputs[i]->shape[axis] == INGOT_DYNAMIC)
        fail("the model has dynamic shapes");
      bytes *= (size_t)info->inputs[i]->shape[axis];
    }
    inputs[i] = ingot_tensor(info->inputs[i], zeros(bytes), bytes);
  }
  if (model->output_shapes(instance, inputs, ins, outputs, outs, &error) !=
      INGOT_OK)
    fail(error.message);
  for (size_t i = 0; i < outs; ++i)
    outputs[i].data = zeros(outputs[i].bytes);

  // The first of these counts from before the library was loaded.
  printf("{\"seconds\": [");
  for (int run = 0; run <= kWarmRuns; ++run, start = seconds()) {
    if (model->run(instance, inputs, ins, outputs, outs, &error) != INGOT_OK)
      fail(error.message);
    printf("%s%f", run ? ", " : "", seconds() - start);
  }
  printf("], \"private\": %ld, \"arena\": %ld, \"weights\": %ld}\n",
         anonymousBytes(),
         model->describe_instance(instance)->target->arena_bytes,
         info->weight_bytes);
  model->destroy(instance);
  for (size_t i = 0; i < ins + outs; ++i)
    free(inputs[i].data);
  free(inputs);
  return 0;
}
