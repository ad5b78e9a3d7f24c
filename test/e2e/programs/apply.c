/* Runs a linked model from one float input, on stdin, to one output, on stdout.
 */

#include "model.h"

#include <stdio.h>

enum { kMostElements = 1 << 16 };

int main(void) {
  static float x[kMostElements], y[kMostElements];
  const IngotModelInfo *info = model_describe();
  IngotTensor input =
      ingot_tensor(info->inputs[0], x, fread(x, 1, sizeof x, stdin));
  IngotTensor output;
  IngotInstance *instance;
  IngotError error;
  if (model_create(NULL, &instance, &error) != INGOT_OK ||
      model_output_shapes(instance, &input, 1, &output, 1, &error) != INGOT_OK)
    return fputs(error.message, stderr), 1;
  output.data = y;
  if (model_run(instance, &input, 1, &output, 1, &error) != INGOT_OK)
    return fputs(error.message, stderr), 1;
  model_destroy(instance);
  return fwrite(y, 1, output.bytes, stdout) != output.bytes;
}
