/* Reads a handwritten digit with a compiled model, through its C header.
 *
 *   ingot compile examples/digits/digits.onnx -o digits.so
 *   cc examples/digits/classify.c -I . ./digits.so -o classify
 *   ./classify */

#include "digits.h"

#include <stdio.h>

/* The image in 7.npy. */
/* clang-format off */
static const float image[8][8] = {
    {0, 0,  5, 16, 12,  2, 0, 0},
    {0, 0,  4, 11, 16, 10, 0, 0},
    {0, 0,  0,  0, 14, 11, 0, 0},
    {0, 0,  2,  4, 14, 14, 2, 0},
    {0, 0, 13, 16, 16, 10, 4, 0},
    {0, 0,  3, 10, 14,  0, 0, 0},
    {0, 0,  0, 15,  5,  0, 0, 0},
    {0, 0,  6, 11,  0,  0, 0, 0},
};
/* clang-format on */

int main(void) {
  /* An instance holds the threads and the working memory. Make it once. */
  IngotOptions options = INGOT_OPTIONS_INIT;
  options.threads = 1;
  IngotInstance *instance;
  IngotError error;
  if (digits_create(&options, &instance, &error) != INGOT_OK) {
    fprintf(stderr, "error: %s\n", error.message);
    return 1;
  }

  /* The caller owns the inputs and the outputs. */
  float probabilities[10];
  const IngotModelInfo *model = digits_describe();
  IngotTensor input = ingot_tensor(model->inputs[0], image, sizeof image);
  IngotTensor output =
      ingot_tensor(model->outputs[0], probabilities, sizeof probabilities);
  IngotStatus status = digits_run(instance, &input, 1, &output, 1, &error);
  digits_destroy(instance);
  if (status != INGOT_OK) {
    fprintf(stderr, "error: %s\n", error.message);
    return 1;
  }

  int best = 0;
  for (int digit = 1; digit < 10; ++digit)
    if (probabilities[digit] > probabilities[best])
      best = digit;
  printf("%d with probability %f\n", best, probabilities[best]);
  return 0;
}
