// Creates and destroys instances. Everything that a run needs is made here,
// except for a dynamic model's workspace, whose size the inputs decide.

#include "Instance.h"

#include "Machine.h"
#include "Message.h"
#include "Pool.h"
#include "Timeline.h"

const IngotModelInfo *ingot_rt_describe(void) { return &ingot_rt_model; }

/// Reads the options of a caller that was compiled for any version.
static IngotStatus readOptions(const IngotOptions *given, IngotOptions *options,
                               IngotError *error) {
  *options = (IngotOptions)INGOT_OPTIONS_INIT;
  if (!given)
    return INGOT_OK;
  if (given->size < sizeof given->size || given->size > kPage)
    return REFUSE(error,
                  "the options have size %zu; start from INGOT_OPTIONS_INIT",
                  given->size);
  memcpy(options, given,
         given->size < sizeof *options ? given->size : sizeof *options);
  for (size_t i = sizeof *options; i < given->size; ++i)
    if (((const char *)given)[i] != 0)
      return REFUSE(error,
                    "an option is set that Ingot %s did not have; compile "
                    "model '%s' again",
                    ingot_rt_model.compiler_version, ingot_rt_model.name);
  return INGOT_OK;
}

IngotStatus ingot_rt_out_of_memory(IngotError *error) {
  return ingot_rt_error(error, INGOT_OUT_OF_RESOURCES,
                        "out of memory for an instance of model '%s'",
                        ingot_rt_model.name);
}

/// Allocates an instance together with its tables.
static IngotInstance *allocate(void) {
  size_t arguments = argumentCount();
  size_t kernels = ingot_rt_model.kernel_count;
  size_t symbols = ingot_rt_shapes.symbolCount + ingot_rt_shapes.lateCount;
  size_t outputs = ingot_rt_model.output_count, outputAxes = 0;
  for (size_t i = 0; i < outputs; ++i)
    outputAxes += ingot_rt_model.outputs[i]->rank;
  size_t numbers = 2 * kernels + symbols + kFirstExtent + 3 * outputAxes;
  IngotInstance *instance =
      calloc(1, sizeof *instance + numbers * sizeof(int64_t) +
                    arguments * (sizeof(Extent) + sizeof(void *)) +
                    outputs * (sizeof(IngotTensor) + sizeof(Slot)));
  if (!instance)
    return NULL;
  instance->model = &ingot_rt_model;
  instance->kernelCalls = (int64_t *)(instance + 1);
  instance->kernelNanoseconds = instance->kernelCalls + kernels;
  instance->symbols = instance->kernelNanoseconds + kernels;
  instance->sizes = instance->symbols + symbols;
  instance->answers = instance->sizes + kFirstExtent + outputAxes;
  instance->extents = (Extent *)(instance->answers + 2 * outputAxes);
  instance->buffers = (void **)(instance->extents + arguments);
  instance->results = (IngotTensor *)(instance->buffers + arguments);
  instance->hostCopies = (Slot *)(instance->results + outputs);
  int64_t *shape = instance->answers + outputAxes;
  for (size_t i = 0; i < outputs; shape += instance->results[i++].rank) {
    instance->results[i] = ingot_tensor(ingot_rt_model.outputs[i], NULL, 0);
    instance->results[i].shape = shape;
  }
  instance->info.kernel_calls = instance->kernelCalls;
  instance->info.kernel_nanoseconds = instance->kernelNanoseconds;
  return instance;
}

static bool isOurs(const IngotInstance *instance) {
  return instance && instance->model == &ingot_rt_model;
}

void ingot_rt_destroy(IngotInstance *instance) {
  if (!isOurs(instance))
    return;
  ingot_rt_close_device(instance);
  ingot_rt_free_late(instance);
  free(instance->recorder);
  free(instance);
}

IngotStatus ingot_rt_create(const IngotOptions *given, IngotInstance **result,
                            IngotError *error) {
  if (!result)
    return REFUSE(error, "the place for the new instance is null");
  *result = NULL;
  IngotOptions options;
  size_t target = 0;
  IngotStatus status = readOptions(given, &options, error);
  if (status == INGOT_OK)
    status = ingot_rt_choose_target(&target, error);
  if (status != INGOT_OK)
    return status;

  IngotInstance *instance = allocate();
  if (!instance)
    return ingot_rt_out_of_memory(error);
  instance->entry = ingot_rt_entries[target];
  if (ingot_rt_shapes.symbolCount > 0)
    instance->plan = ingot_rt_shapes.plans[target];
  instance->info.target = ingot_rt_model.targets[target];
  status = ingot_rt_open_device(instance, &options, error);
  if (status == INGOT_OK)
    *result = instance;
  else
    ingot_rt_destroy(instance);
  return status;
}

const IngotInstanceInfo *
ingot_rt_describe_instance(const IngotInstance *instance) {
  return isOurs(instance) ? &instance->info : NULL;
}

void ingot_rt_reset_profile(IngotInstance *instance) {
  if (!isOurs(instance))
    return;
  for (size_t i = 0; i < ingot_rt_model.kernel_count; ++i)
    instance->kernelCalls[i] = instance->kernelNanoseconds[i] = 0;
}

static const char *const *hostSteps(void) { return ingot_rt_shapes.hostSteps; }

const IngotInterface ingot_interface = {
    .abi_version = INGOT_ABI_VERSION,
    .size = sizeof(IngotInterface),
    .describe = ingot_rt_describe,
    .create = ingot_rt_create,
    .output_shapes = ingot_rt_output_shapes,
    .run = ingot_rt_run,
    .destroy = ingot_rt_destroy,
    .describe_instance = ingot_rt_describe_instance,
    .reset_profile = ingot_rt_reset_profile,
    .create_pool = ingot_rt_create_pool,
    .release_pool = ingot_rt_release_pool,
    .wait_for_stream = ingot_rt_wait_for_stream,
    .host_steps = hostSteps,
    .attach_timeline = ingot_rt_attach_timeline};

const IngotInterface *ingot_rt_get_interface(void) { return &ingot_interface; }
