#include "Shapes.h"

#include "Instance.h"
#include "Machine.h"
#include "Message.h"
#include "Tensor.h"

typedef struct IngotSymbolUse Use;

static int64_t extentAt(const IngotTensor *inputs, const Use *use) {
  return inputs[use->input].shape[use->axis];
}

static const char *inputName(const Use *use) {
  return ingot_rt_model.inputs[use->input]->name;
}

static const char *symbolName(const Use *use) {
  return ingot_rt_model.inputs[use->input]->dimension_names[use->axis];
}

static IngotStatus checkUses(const IngotTensor *inputs, IngotError *error) {
  const Use *uses = ingot_rt_shapes.uses;
  for (const Use *use = uses; use < uses + ingot_rt_shapes.useCount; ++use) {
    const Use *first = &uses[use->symbol];
    int64_t extent = extentAt(inputs, use);
    if (extent < 0 || extent > INT32_MAX)
      return REFUSE(error,
                    "input '%s': axis %ld (%s) must be from 0 to %d, but is "
                    "%ld%s",
                    inputName(use), use->axis, symbolName(use), INT32_MAX,
                    extent,
                    extent == INGOT_DYNAMIC
                        ? "; point the tensor's shape at its actual extents"
                        : "");
    if (extent != extentAt(inputs, first))
      return REFUSE(error,
                    "input '%s': axis %ld (%s) is %ld, but must equal axis %ld "
                    "of input '%s', which is %ld",
                    inputName(use), use->axis, symbolName(use), extent,
                    first->axis, inputName(first), extentAt(inputs, first));
  }
  return INGOT_OK;
}

static void appendValue(IngotError *error, const IngotInstance *instance,
                        int64_t symbol, size_t position, size_t count) {
  const char *joint = position + 1 == count ? " and " : ", ";
  ingot_rt_append(error, "%s%s is %ld", position == 0 ? "" : joint,
                  symbolName(&ingot_rt_shapes.uses[symbol]),
                  instance->symbols[symbol]);
}

static IngotStatus refuseConstraint(const IngotInstance *instance,
                                    const struct IngotConstraint *broken,
                                    IngotError *error) {
  REFUSE(error, "%s%s", broken->message, broken->symbolCount ? ", but " : "");
  for (size_t i = 0; i < broken->symbolCount; ++i)
    appendValue(error, instance, broken->symbols[i], i, broken->symbolCount);
  return INGOT_INVALID_ARGUMENT;
}

/// A plan whose arithmetic overflows asks for an impossible arena.
static bool arePossible(const int64_t *sizes) {
  const int64_t *shape = sizes + kFirstExtent;
  for (size_t i = 0; i < ingot_rt_model.output_count; ++i) {
    const IngotTensorInfo *info = ingot_rt_model.outputs[i];
    if (ingot_rt_bytes(info->type, shape, info->rank) < 0)
      return false;
    shape += info->rank;
  }
  return (size_t)sizes[kArenaSize] < kTooManyBytes;
}

static IngotStatus refuseAsTooLarge(const IngotInstance *instance,
                                    IngotError *error) {
  ingot_rt_error(error, INGOT_OUT_OF_RESOURCES,
                 "no memory could hold the tensors of model '%s' when ",
                 ingot_rt_model.name);
  for (size_t i = 0; i < ingot_rt_shapes.symbolCount; ++i)
    appendValue(error, instance, (int64_t)i, i, ingot_rt_shapes.symbolCount);
  return INGOT_OUT_OF_RESOURCES;
}

IngotStatus ingot_rt_bind_symbols(IngotInstance *instance,
                                  const IngotTensor *inputs,
                                  IngotError *error) {
  IngotStatus status = checkUses(inputs, error);
  if (status != INGOT_OK)
    return status;
  for (size_t i = 0; i < ingot_rt_shapes.symbolCount; ++i) {
    int64_t value = extentAt(inputs, &ingot_rt_shapes.uses[i]);
    if (value != instance->symbols[i])
      instance->isPlanned = false;
    instance->symbols[i] = value;
  }
  if (instance->isPlanned)
    return INGOT_OK;

  int64_t broken = instance->plan(instance->symbols, instance->sizes);
  if (broken >= 0)
    return refuseConstraint(instance, ingot_rt_shapes.constraints[broken],
                            error);
  if (!arePossible(instance->sizes))
    return refuseAsTooLarge(instance, error);
  instance->isPlanned = true;
  return INGOT_OK;
}

void ingot_rt_describe_outputs(IngotInstance *instance, IngotTensor *outputs) {
  const int64_t *planned = instance->sizes + kFirstExtent;
  int64_t *shape = instance->answers;
  for (size_t i = 0; i < ingot_rt_model.output_count; ++i) {
    const IngotTensorInfo *info = ingot_rt_model.outputs[i];
    memcpy(shape, planned, info->rank * sizeof *shape);
    outputs[i] = ingot_tensor(
        info, NULL, (size_t)ingot_rt_bytes(info->type, shape, info->rank));
    outputs[i].shape = isDataDependent(info) ? info->shape : shape;
    planned += info->rank;
    shape += info->rank;
  }
}

IngotStatus ingot_rt_check_outputs(const IngotInstance *instance,
                                   const IngotTensor *outputs,
                                   IngotError *error) {
  const int64_t *shape = instance->sizes + kFirstExtent;
  for (size_t i = 0; i < ingot_rt_model.output_count; ++i) {
    IngotTensorInfo planned = *ingot_rt_model.outputs[i];
    planned.shape = shape;
    shape += planned.rank;
    if (!isDataDependent(&planned) &&
        ingot_rt_check_form("output", &planned, &outputs[i], error) !=
            INGOT_OK) {
      ingot_rt_append(error, "; %s_output_shapes describes it for these inputs",
                      ingot_rt_model.name);
      return INGOT_INVALID_ARGUMENT;
    }
  }
  return INGOT_OK;
}
