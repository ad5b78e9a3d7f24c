/* Runs one artifact at several shapes. For ids of shape [batch, length], with
 * length at most 64, the model gives 3 * ids[b][t] + c + 100 * t at [b][t][c],
 * and that twice over along the second axis. Calls of mmap are counted. */

#include "embed.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "check.h"

enum { kWidth = 3, kMostTokens = 1 << 16 };

static int mappings;

long syscall(long number, ...);
long mmap(void *at, size_t size, int access, int flags, int file, long offset) {
  ++mappings;
  return syscall(SYS_mmap, at, size, access, flags, file, offset);
}

static IngotInstance *instance;
static int64_t ids[kMostTokens], shape[2];
static float results[kMostTokens * 2 * kWidth];
static IngotTensor input, output;

static IngotStatus prepare(int64_t batch, int64_t length) {
  shape[0] = batch;
  shape[1] = length;
  input = ingot_tensor(embed_describe()->inputs[0], ids, sizeof ids);
  input.shape = shape;
  IngotStatus status =
      embed_output_shapes(instance, &input, 1, &output, 1, &error);
  output.data = results;
  return status;
}

static IngotStatus run(void) {
  return embed_run(instance, &input, 1, &output, 1, &error);
}

static void checkAt(int64_t batch, int64_t length) {
  CHECK(prepare(batch, length) == INGOT_OK);
  CHECK(output.shape[0] == batch && output.shape[1] == 2 * length);
  CHECK(output.bytes == (size_t)(batch * 2 * length * kWidth) * sizeof(float));
  CHECK(run() == INGOT_OK);
  const float *next = results;
  for (int64_t b = 0; b < batch; ++b)
    for (int64_t t = 0; t < 2 * length; ++t)
      for (int64_t c = 0; c < kWidth; ++c)
        CHECK(*next++ == (float)(3 * ids[b * length + t % length] + c +
                                 100 * (t % length)));
}

static void checkDescription(void) {
  const IngotTensorInfo *in = embed_describe()->inputs[0];
  const IngotTensorInfo *out = embed_describe()->outputs[0];
  CHECK(in->shape[0] == INGOT_DYNAMIC && out->shape[2] == kWidth);
  CHECK(strcmp(in->dimension_names[1], "length") == 0);
  CHECK(strcmp(out->dimension_names[1], "2 * length") == 0);
}

static void checkRefusals(void) {
  CHECK(prepare(1, 65) == INGOT_INVALID_ARGUMENT);
  CHECK(strstr(error.message, "at most 64") &&
        strstr(error.message, "length is 65"));
  CHECK(prepare(INGOT_DYNAMIC, 4) == INGOT_INVALID_ARGUMENT);
  CHECK(strstr(error.message, "actual extents"));

  /* The output was described for another length, and stays so. */
  CHECK(prepare(2, 4) == INGOT_OK);
  shape[1] = 5;
  CHECK(run() == INGOT_INVALID_ARGUMENT && output.shape[1] == 8);
  CHECK(strstr(error.message, "must have shape [2, 10, 3]"));

  CHECK(prepare(2, 4) == INGOT_OK);
  ids[7] = 10;
  CHECK(run() == INGOT_RUN_FAILED && strstr(error.message, "gather0"));
  ids[7] = 7;
}

int main(void) {
  static const int64_t sizes[][2] = {{1, 1},  {2, 7},     {0, 5}, {3, 0},
                                     {5, 33}, {1000, 64}, {1, 3}};
  for (int i = 0; i < kMostTokens; ++i)
    ids[i] = i % 10;
  IngotOptions options = INGOT_OPTIONS_INIT;
  options.threads = 2;
  CHECK(embed_create(&options, &instance, &error) == INGOT_OK);
  checkDescription();
  for (int round = 0; round < 2; ++round) {
    mappings = 0;
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; ++i)
      checkAt(sizes[i][0], sizes[i][1]);
    CHECK(round == 0 ? mappings > 0 : mappings == 0);
    checkRefusals();
  }
  embed_destroy(instance);
  return 0;
}
