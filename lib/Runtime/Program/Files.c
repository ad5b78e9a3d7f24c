#include "Files.h"

#include "../Half.h"
#include "../Message.h"
#include "../Printable.h"
#include "../Tensor.h"
#include "Npy.h"
#include "Pending.h"

#include <stdbool.h>

/// The input that `assignment` is for, or the number of inputs. Both names and
/// paths may hold '=', so the longest name that fits is taken.
static size_t findInput(const IngotModelInfo *model, const char *assignment,
                        const char **path) {
  size_t found = model->input_count;
  *path = assignment;
  for (size_t i = 0; i < model->input_count; ++i) {
    size_t length = strlen(model->inputs[i]->name);
    if (strncmp(assignment, model->inputs[i]->name, length) == 0 &&
        assignment[length] == '=' && assignment + length >= *path) {
      found = i;
      *path = assignment + length + 1;
    }
  }
  if (model->input_count == 1 && !strchr(assignment, '='))
    return 0;
  return found;
}

static IngotStatus listInputs(const IngotModelInfo *model, IngotError *error) {
  ingot_rt_append(error, "; the model takes%s",
                  model->input_count ? "" : " no inputs");
  for (size_t i = 0; i < model->input_count; ++i) {
    ingot_rt_append(error, "\n  ");
    ingot_rt_append_info(error, model->inputs[i]);
  }
  return INGOT_INVALID_ARGUMENT;
}

IngotStatus ingot_rt_read_inputs(const IngotModelInfo *model,
                                 const char *const *assignments, size_t count,
                                 IngotTensor *inputs, IngotError *error) {
  for (size_t i = 0; i < count; ++i) {
    const char *path, *equals = strrchr(assignments[i], '=');
    size_t input = findInput(model, assignments[i], &path);
    if (input == model->input_count) {
      if (equals)
        REFUSE(error, "there is no input '%.*s'",
               (int)(equals - assignments[i]), assignments[i]);
      else
        REFUSE(error, "expected NAME=FILE.npy, but got '%s'", assignments[i]);
      return listInputs(model, error);
    }
    const IngotTensorInfo *info = model->inputs[input];
    if (inputs[input].data) {
      REFUSE(error, "input '%s' is given twice", info->name);
      return listInputs(model, error);
    }
    IngotStatus status = ingot_rt_read_npy(path, &inputs[input], error);
    if (status != INGOT_OK)
      return status;
    status = ingot_rt_check_form("input", info, &inputs[input], error);
    if (status != INGOT_OK)
      return ingot_rt_blame(error, status, path);
  }
  for (size_t i = 0; i < model->input_count; ++i)
    if (!inputs[i].data) {
      REFUSE(error, "input '%s' is missing: add --input %s=FILE.npy",
             model->inputs[i]->name, model->inputs[i]->name);
      return listInputs(model, error);
    }
  return INGOT_OK;
}

static bool isMask(const char *name) {
  return strstr(name, "mask") || strstr(name, "Mask") || strstr(name, "MASK");
}

/// Zero is the one index that every table has, and a mask of ones hides
/// nothing.
static void makeUpData(const IngotTensorInfo *info, IngotTensor *tensor,
                       uint32_t *state) {
  void *data = tensor->data;
  size_t width = ingot_rt_type(info->type)->bytes;
  bool ones = isMask(info->name);
  for (size_t i = 0; i < tensor->bytes / width; ++i) {
    *state = *state * 1664525 + 1013904223;
    // Eight bits are exact in every type.
    float value = ones ? 1 : (float)(*state >> 24) / 128 - 1;
    uint32_t bits = __builtin_bit_cast(uint32_t, value);
    if (info->type == INGOT_FLOAT32)
      ((float *)data)[i] = value;
    else if (info->type == INGOT_FLOAT64)
      ((double *)data)[i] = value;
    else if (info->type == INGOT_FLOAT16)
      ((uint16_t *)data)[i] = floatToHalf(bits);
    else if (info->type == INGOT_BFLOAT16)
      ((uint16_t *)data)[i] = floatToBfloat(bits);
    else // Every target is little-endian.
      ((uint8_t *)data)[i * width] = ones;
  }
}

IngotStatus ingot_rt_sample_inputs(const IngotModelInfo *model,
                                   IngotTensor *inputs, IngotError *error) {
  uint32_t state = 1;
  for (size_t i = 0; i < model->input_count; ++i) {
    const IngotTensorInfo *info = model->inputs[i];
    IngotStatus status =
        ingot_rt_allocate(info->type, ingot_rt_typical_shape(info), info->rank,
                          &inputs[i], error);
    if (status != INGOT_OK)
      return status;
    makeUpData(info, &inputs[i], &state);
  }
  return INGOT_OK;
}

IngotStatus ingot_rt_prepare_directory(const char *directory,
                                       IngotError *error) {
  // Only a directory has a "." inside.
  char inside[PATH_MAX + 1];
  snprintf(inside, sizeof inside, "%s/.", directory);
  if ((mkdir(directory, 0777) != 0 && errno != EEXIST) ||
      access(inside, W_OK | X_OK) != 0)
    return REFUSE(error, "cannot write into %s: %s", directory,
                  strerror(errno));
  return INGOT_OK;
}

enum { kMaxStem = 200, kMaxSuffix = 32 };

/// Keeps letters of any script, digits, '_', and '-' or '.' after the start.
static void makeStem(const char *name, char *stem) {
  size_t length = strlen(name);
  if (length > kMaxStem)
    for (length = kMaxStem; length && (name[length] & 0xc0) == 0x80;)
      --length;
  memcpy(stem, name, length);
  stem[length] = 0;
  makePrintable(stem, false);
  for (size_t i = 0; i < length; ++i) {
    unsigned char c = stem[i];
    bool safe = c >= 0x80 || (c >= '0' && c <= '9') ||
                ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') ||
                (i > 0 && (c == '-' || c == '.'));
    stem[i] = (char)(safe ? c : '_');
  }
  if (length == 0)
    stem[length++] = '_';
  stem[length] = 0;
}

/// Some file systems ignore case, and the files may be copied to one.
static bool isTaken(const char **paths, size_t count, const char *path) {
  for (size_t i = 0; i < count; ++i)
    if (paths[i] && strcasecmp(paths[i], path) == 0)
      return true;
  return false;
}

const char **ingot_rt_output_paths(const IngotModelInfo *model,
                                   const char *directory) {
  size_t count = model->output_count, length = strlen(directory);
  size_t room = length + kMaxStem + kMaxSuffix;
  const char *slash = length == 0 || directory[length - 1] == '/' ? "" : "/";
  const char **paths = (const char **)calloc(count + 1, sizeof *paths + room);
  if (!paths)
    return NULL;
  // Names that are safe as they are choose first.
  for (int round = 0; round < 2; ++round)
    for (size_t i = 0; i < count; ++i) {
      char stem[kMaxStem + 1], *path = (char *)(paths + count) + i * room;
      makeStem(model->outputs[i]->name, stem);
      if (paths[i] ||
          (round == 0 && strcmp(stem, model->outputs[i]->name) != 0))
        continue;
      snprintf(path, room, "%s%s%s.npy", directory, slash, stem);
      for (size_t number = 2; isTaken(paths, count, path); ++number)
        snprintf(path, room, "%s%s%s_%zu.npy", directory, slash, stem, number);
      paths[i] = path;
    }
  return paths;
}

static bool isAmong(const char *path, const struct stat *files, size_t count) {
  struct stat file;
  if (stat(path, &file) != 0)
    return false;
  for (size_t i = 0; i < count; ++i)
    if (files[i].st_ino == file.st_ino && files[i].st_dev == file.st_dev)
      return true;
  return false;
}

IngotStatus ingot_rt_check_paths(const IngotModelInfo *model,
                                 const char *modelPath,
                                 const char *const *assignments, size_t count,
                                 const char *directory, IngotError *error) {
  const char **paths = ingot_rt_output_paths(model, directory);
  struct stat *reads = calloc(count + 1, sizeof *reads);
  if (!paths || !reads) {
    free((void *)paths);
    free(reads);
    return ingot_rt_error(error, INGOT_OUT_OF_RESOURCES, "out of memory");
  }
  size_t readCount = stat(modelPath, reads) == 0;
  for (size_t i = 0; i < count; ++i) {
    const char *input;
    findInput(model, assignments[i], &input);
    readCount += stat(input, &reads[readCount]) == 0;
  }
  IngotStatus status = INGOT_OK;
  for (size_t i = 0; i < model->output_count && status == INGOT_OK; ++i) {
    IngotPending trial;
    int failure = ingot_rt_pending_open(&trial, paths[i], 0666);
    ingot_rt_pending_discard(&trial);
    if (isAmong(paths[i], reads, readCount))
      status = REFUSE(error,
                      "%s: it is an input, and would be overwritten; name "
                      "another --output-dir",
                      paths[i]);
    else if (failure)
      status = REFUSE(error, "cannot write %s: %s", paths[i],
                      ingot_rt_pending_reason(failure));
  }
  free((void *)paths);
  free(reads);
  return status;
}
