/* Uses two lookup tables, one of them ten times the other, through their
 * headers. Exits with 0 if every check holds. */

#include "ones.h"
#include "tens.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"

#define REFUSED(call, words)                                                   \
  CHECK((call) == INGOT_INVALID_ARGUMENT && strstr(error.message, words))

static int64_t indices[2] = {3, 0};
static float rows[8];
static IngotTensor input, output;

static void describes(void) {
  const IngotModelInfo *model = ones_describe();
  CHECK(model->abi_version == INGOT_ABI_VERSION);
  CHECK(strcmp(model->name, "ones") == 0);
  CHECK(strcmp(tens_describe()->name, "tens") == 0);
  CHECK(model->input_count == ONES_INPUT_COUNT && ONES_OUTPUT_COUNT == 1);
  CHECK(strcmp(model->inputs[0]->name, "x0") == 0);
  CHECK(model->inputs[0]->type == INGOT_INT64);
  CHECK(model->outputs[0]->rank == 2 && model->outputs[0]->shape[1] == 3);
  CHECK(strcmp(model->outputs[0]->dimension_names[1], "") == 0);
  CHECK(model->kernel_count > 0 && model->target_count == 1);
  input = ingot_tensor(model->inputs[0], indices, sizeof indices);
  output = ingot_tensor(model->outputs[0], rows, sizeof rows);
}

static void checksOptions(void) {
  struct {
    IngotOptions known;
    int64_t later;
  } newer = {INGOT_OPTIONS_INIT, 0};
  IngotOptions options = {0, NULL, 0, 0};
  IngotInstance *instance;
  REFUSED(ones_create(&options, &instance, &error), "INGOT_OPTIONS_INIT");
  CHECK(instance == NULL);
  REFUSED(ones_create(NULL, NULL, &error), "null");

  /* Fields beyond the size are not read. */
  options.size = offsetof(IngotOptions, device);
  options.device = 1;
  CHECK(ones_create(&options, &instance, &error) == INGOT_OK);
  ones_destroy(instance);
  options.size = sizeof options;
  REFUSED(ones_create(&options, &instance, &error), "device");

  newer.known.size = sizeof newer;
  CHECK(ones_create(&newer.known, &instance, &error) == INGOT_OK);
  ones_destroy(instance);
  newer.later = 1;
  REFUSED(ones_create(&newer.known, &instance, &error), "option");
  ones_destroy(NULL);
}

static void checksArguments(IngotInstance *ones) {
  static const int64_t turned[] = {3, 2};
  IngotTensor bad = input;
  REFUSED(ones_run(NULL, &input, 1, &output, 1, &error), "null");
  REFUSED(tens_run(ones, &input, 1, &output, 1, &error), "not created by");
  REFUSED(ones_run(ones, &input, 0, &output, 1, &error), "'x0': int64 [2]");
  REFUSED(ones_run(ones, &input, 1, NULL, 1, &error), "1 output");
  bad.type = INGOT_INT32;
  REFUSED(ones_run(ones, &bad, 1, &output, 1, &error), "int64, but is int32");
  CHECK(ones_run(ones, &bad, 1, &output, 1, NULL) == INGOT_INVALID_ARGUMENT);
  bad = input, bad.data = NULL;
  REFUSED(ones_run(ones, &bad, 1, &output, 1, &error), "null");
  bad = input, bad.memory = 1;
  REFUSED(ones_run(ones, &bad, 1, &output, 1, &error), "INGOT_HOST_MEMORY");
  bad = input, bad.data = (char *)indices + 1;
  REFUSED(ones_run(ones, &bad, 1, &output, 1, &error), "aligned");
  bad = input, bad.data = rows + 2;
  REFUSED(ones_run(ones, &bad, 1, &output, 1, &error), "overlaps");
  bad = output, bad.bytes = 20;
  REFUSED(ones_run(ones, &input, 1, &bad, 1, &error), "needs 24 bytes");
  bad = output, bad.shape = turned;
  REFUSED(ones_run(ones, &input, 1, &bad, 1, &error), "[2, 3], but has [3, 2]");

  indices[0] = 4;
  CHECK(ones_run(ones, &input, 1, &output, 1, &error) == INGOT_RUN_FAILED);
  indices[0] = 3;
  CHECK(ones_run(ones, &input, 1, &output, 1, &error) == INGOT_OK);
}

static void sharesAPool(void) {
  IngotOptions options = INGOT_OPTIONS_INIT;
  IngotInstance *ones, *tens;
  IngotTensor asked;
  CHECK(ones_create_pool(3, &options.pool, &error) == INGOT_OK);
  CHECK(ones_create(&options, &ones, &error) == INGOT_OK);
  CHECK(tens_create(&options, &tens, &error) == INGOT_OK);
  tens_release_pool(options.pool);
  CHECK(tens_describe_instance(tens)->threads == 3);

  CHECK(ones_output_shapes(ones, &input, 1, &asked, 1, &error) == INGOT_OK);
  CHECK(asked.data == NULL && asked.bytes == 24 && asked.shape[0] == 2);
  asked.data = rows;
  CHECK(ones_run(ones, &input, 1, &asked, 1, &error) == INGOT_OK);
  CHECK(rows[0] == 9 && rows[5] == 2 && rows[6] == 0);
  checksArguments(ones);
  ones_destroy(ones);
  CHECK(tens_run(tens, &input, 1, &output, 1, &error) == INGOT_OK);
  CHECK(rows[0] == 90 && rows[5] == 20);
  tens_destroy(tens);
}

/* Both libraries export the same symbol, and each must keep its own. */
static void loadsByPath(const char *path, float expected) {
  const IngotInterface *model =
      dlsym(dlopen(path, RTLD_NOW), INGOT_INTERFACE_SYMBOL);
  IngotInstance *instance;
  CHECK(model->abi_version == 1 && model->size == sizeof *model);
  CHECK(model->create(NULL, &instance, &error) == INGOT_OK);
  CHECK(model->run(instance, &input, 1, &output, 1, &error) == INGOT_OK);
  CHECK(rows[0] == expected);
  model->destroy(instance);
}

int main(void) {
  describes();
  checksOptions();
  sharesAPool();
  loadsByPath("./ones.so", 9);
  loadsByPath("./tens.so", 90);
  return 0;
}
