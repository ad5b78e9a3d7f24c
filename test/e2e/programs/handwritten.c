/* What the compiler and the linker would add to the runtime, in C, so that a
 * sanitizer sees every access. With DYNAMIC, the model has a symbol and a
 * data-dependent output. With RACY, two of its tasks write to one place. */

#include "../../../lib/Runtime/Instance.h"

/* NOLINTBEGIN(readability-identifier-naming) */
int64_t *ingot_rt_symbols(IngotContext *context);
void ingot_rt_parallel_for(IngotContext *context,
                           void (*task)(void *, int64_t, char *),
                           void *arguments, int64_t count);
void ingot_rt_profile_begin(IngotContext *context, int64_t kernel);
void ingot_rt_profile_end(IngotContext *context, int64_t kernel);
void *ingot_rt_pooled(IngotContext *context, int64_t slot, int64_t bytes,
                      int64_t keeps, const char *node);
void ingot_rt_need_scratch(IngotContext *context, int64_t bytes,
                           const char *node);
void ingot_rt_publish(IngotContext *context, int64_t output, void *data,
                      const int64_t *shape);
/* NOLINTEND(readability-identifier-naming) */

#ifdef DYNAMIC
enum { kIsDynamic = 1 };
#else
enum { kIsDynamic = 0 };
#endif
enum { kRows = 24, kColumns = 16, kRowBytes = kColumns * sizeof(float) };

typedef struct Step {
  const float *from, *weights;
  float *to;
  int64_t rows;
} Step;

/* Each step reads rows that other threads wrote in the one before. */
static void reverseRow(void *arguments, int64_t row, char *scratch) {
  const Step *step = arguments;
  float *copy = (float *)scratch;
  memcpy(copy, step->from + (step->rows - 1 - row) * kColumns, kRowBytes);
  /* On few cores, one thread would otherwise do the whole loop. */
  if (row % 4 == 0)
    sched_yield();
#ifdef RACY
  static volatile int64_t lastRow;
  lastRow = row;
#endif
  for (int i = 0; i < kColumns; ++i)
    step->to[row * kColumns + i] = copy[i] + step->weights[i];
}

static void runStep(IngotContext *context, Step step) {
  ingot_rt_profile_begin(context, 0);
  ingot_rt_parallel_for(context, reverseRow, &step, step.rows);
  ingot_rt_profile_end(context, 0);
}

static void entry(IngotContext *context, void *const *buffers, char *arena,
                  const char *weights) {
  int64_t rows = kIsDynamic ? ingot_rt_symbols(context)[0] : kRows;
  const float *x = buffers[0], *w = (const float *)weights;
  runStep(context, (Step){x, w, (float *)arena, rows});
  runStep(context, (Step){(float *)arena, w, buffers[1], rows});
  if (!kIsDynamic)
    return;
  int64_t shape[] = {x[1] > 0 ? rows : rows / 2, kColumns};
  float *z = ingot_rt_pooled(context, 0, shape[0] * kRowBytes, 0, "");
  ingot_rt_need_scratch(context, rows * 1024, "");
  runStep(context, (Step){buffers[1], w, z, shape[0]});
  ingot_rt_publish(context, 1, z, shape);
}

static int64_t plan(const int64_t *symbols, int64_t *sizes) {
  const int64_t all[] = {
      symbols[0] * kRowBytes, kRowBytes, symbols[0], kColumns, 0, kColumns};
  memcpy(sizes, all, sizeof all);
  return -1;
}

static const int64_t kShape[] = {kIsDynamic ? INGOT_DYNAMIC : kRows, kColumns};
static const char *const kAxes[] = {"rows", ""};
static const IngotTensorInfo kTensors[] = {
    {"x", INGOT_FLOAT32, 2, kShape, kAxes, 0},
    {"y", INGOT_FLOAT32, 2, kShape, kAxes, 0},
    {"z", INGOT_FLOAT32, 2, kShape, kAxes, INGOT_DATA_DEPENDENT}};
static const IngotTensorInfo *const kArguments[] = {kTensors, kTensors + 1,
                                                    kTensors + 2};
static const IngotKernelInfo kKernel = {.name = "reverse", .algorithm = ""};
static const IngotTargetInfo kTarget = {.name = "host",
                                        .arena_bytes =
                                            (int64_t)kRows * kRowBytes,
                                        .scratch_bytes = kRowBytes};
static const float kWeights[kColumns] = {1, 2, 3, 4, 5, 6, 7, 8};

const IngotModelInfo ingot_rt_model = {
    .abi_version = INGOT_ABI_VERSION,
    .name = "handwritten",
    .input_count = 1,
    .inputs = kArguments,
    .output_count = 1 + kIsDynamic,
    .outputs = kArguments + 1,
    .kernel_count = 1,
    .kernels = (const IngotKernelInfo *const[]){&kKernel},
    .target_count = 1,
    .targets = (const IngotTargetInfo *const[]){&kTarget},
    .weight_bytes = sizeof kWeights};
IngotEntry *const ingot_rt_entries[] = {entry};
const char *const ingot_rt_weights = (const char *)kWeights;
const struct IngotShapeTable ingot_rt_shapes = {
    .symbolCount = kIsDynamic,
    .useCount = kIsDynamic,
    .uses = &(const struct IngotSymbolUse){0, 0, 0},
    .plans = (IngotPlan *const[]){plan}};
