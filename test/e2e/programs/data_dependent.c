/* A model that gives the numbers below its input, and their sum. */

#include "model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"

int main(void) {
  const IngotModelInfo *model = model_describe();
  CHECK(model->outputs[0]->flags == INGOT_DATA_DEPENDENT);
  CHECK(model->outputs[1]->flags == 0);
  IngotInstance *instance;
  CHECK(model_create(NULL, &instance, &error) == INGOT_OK);

  int64_t count = 0, sum = 0;
  IngotTensor input = ingot_tensor(model->inputs[0], &count, sizeof count);
  IngotTensor outputs[2];
  CHECK(model_output_shapes(instance, &input, 1, outputs, 2, &error) ==
        INGOT_OK);
  CHECK(outputs[0].bytes == 0 && outputs[0].shape[0] == INGOT_DYNAMIC);
  outputs[1].data = &sum;

  const int64_t counts[] = {3, 1000, 0, 1000, 7};
  const void *largest = NULL;
  for (int run = 0; run < 5; ++run) {
    count = counts[run];
    CHECK(model_run(instance, &input, 1, outputs, 2, &error) == INGOT_OK);
    CHECK(outputs[0].rank == 1 && outputs[0].shape[0] == count);
    CHECK(outputs[0].bytes == count * sizeof count);
    CHECK(sum == count * (count - 1) / 2);
    for (int64_t i = 0; i < count; ++i)
      CHECK(((const int64_t *)outputs[0].data)[i] == i);
    if (run == 1)
      largest = outputs[0].data;
    CHECK(run < 1 || outputs[0].data == largest);
  }

  IngotTensor stale = input;
  stale.data = (int64_t *)outputs[0].data + 2;
  CHECK(model_run(instance, &stale, 1, outputs, 2, &error) ==
        INGOT_INVALID_ARGUMENT);
  CHECK(strstr(error.message, "copy it first"));

  count = (int64_t)1 << 40;
  CHECK(model_run(instance, &input, 1, outputs, 2, &error) == INGOT_RUN_FAILED);
  CHECK(outputs[0].data == NULL && outputs[0].bytes == 0);
  model_destroy(instance);
  return 0;
}
