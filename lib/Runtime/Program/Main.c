// The program that `--emit exe` makes. It uses the model as any caller would,
// and leaves its memory for the system to free.

#include "../Instance.h"
#include "../Machine.h"
#include "../Message.h"
#include "../Printable.h"
#include "../Tensor.h"
#include "Files.h"
#include "Npy.h"

#include <stdbool.h>

enum { kRefused = 1, kWrongUsage = 2 };
enum { kMinRuns = 5, kMaxRuns = 1000000, kBenchNanoseconds = 1000000000 };

typedef struct Program {
  const char **assignments;
  size_t assignmentCount;
  const char *outputDirectory;
  int32_t threads, device, runs;
  bool bench, help, madeDirectory;

  IngotInstance *instance;
  IngotTensor *inputs, *outputs;
  IngotError error;
} Program;

/// Prints text from the model as part of one line.
static void printName(const char *before, const char *name, const char *after) {
  IngotError line = {""};
  ingot_rt_append(&line, "%s", name);
  makePrintable(line.message, false);
  dprintf(STDOUT_FILENO, "%s%s%s", before, line.message, after);
}

static void printTensors(const char *title, const IngotTensorInfo *const *infos,
                         size_t count) {
  dprintf(STDOUT_FILENO, "\n%s:\n", title);
  for (size_t i = 0; i < count; ++i) {
    IngotError line = {""};
    ingot_rt_append_info(&line, infos[i]);
    printName("  ", line.message, "\n");
  }
}

static void printHelp(const char *command) {
  dprintf(STDOUT_FILENO,
          "usage: %s --input NAME=FILE.npy ... [options]\n"
          "Runs the model '%s', which Ingot %s compiled.\n\n"
          "  --input NAME=FILE.npy  one for each input\n"
          "  --output-dir DIR       where each output goes, as NAME.npy "
          "(default: .)\n"
          "  --threads N            (default: the CPUs available)\n"
          "  --device N             which GPU, if it runs on one (default: 0)\n"
          "  --bench                time the model, on made-up inputs if none "
          "is given\n"
          "  --runs N               how often to time it (default: for a "
          "second)\n",
          command, ingot_rt_model.name, ingot_rt_model.compiler_version);
  printTensors("inputs", ingot_rt_model.inputs, ingot_rt_model.input_count);
  printTensors("outputs", ingot_rt_model.outputs, ingot_rt_model.output_count);
  dprintf(STDOUT_FILENO, "\nexample:\n  %s", command);
  for (size_t i = 0; i < ingot_rt_model.input_count; ++i) {
    printName(" --input ", ingot_rt_model.inputs[i]->name, "=");
    dprintf(STDOUT_FILENO, "%zu.npy", i);
  }
  dprintf(STDOUT_FILENO, " --output-dir out\n  %s --bench\n", command);
}

/// Whether `argument` is `flag`, alone or followed by '='.
static bool isFlag(const char *argument, const char *flag) {
  size_t length = strlen(flag);
  return strncmp(argument, flag, length) == 0 &&
         (argument[length] == 0 || argument[length] == '=');
}

static IngotStatus parseCount(const char *flag, const char *text, int32_t least,
                              int32_t *count, IngotError *error) {
  char *end;
  long value = strtol(text, &end, 10);
  if (end == text || *end != 0 || value < least || value > kMaxRuns)
    return REFUSE(error, "%s takes a count, but got '%s'", flag, text);
  *count = (int32_t)value;
  return INGOT_OK;
}

static IngotStatus parseArguments(char **arguments, Program *program) {
  IngotError *error = &program->error;
  IngotStatus status = INGOT_OK;
  while (*arguments && status == INGOT_OK) {
    const char *flag = *arguments++;
    if (strcmp(flag, "--help") == 0 || strcmp(flag, "-h") == 0) {
      program->help = true;
      continue;
    }
    if (strcmp(flag, "--bench") == 0) {
      program->bench = true;
      continue;
    }
    if (!isFlag(flag, "--input") && !isFlag(flag, "--output-dir") &&
        !isFlag(flag, "--threads") && !isFlag(flag, "--device") &&
        !isFlag(flag, "--runs"))
      return REFUSE(error, "unknown argument '%s'", flag);
    const char *equals = strchr(flag, '=');
    const char *value = equals ? equals + 1 : *arguments++;
    if (!value)
      return REFUSE(error, "%s needs a value", flag);
    if (isFlag(flag, "--input"))
      program->assignments[program->assignmentCount++] = value;
    else if (isFlag(flag, "--output-dir"))
      program->outputDirectory = value;
    else if (isFlag(flag, "--threads"))
      status = parseCount("--threads", value, 0, &program->threads, error);
    else if (isFlag(flag, "--device"))
      status = parseCount("--device", value, 0, &program->device, error);
    else
      status = parseCount("--runs", value, 1, &program->runs, error);
  }
  if (status == INGOT_OK && program->runs != 0 && !program->bench)
    return REFUSE(error, "--runs needs --bench");
  return status;
}

static IngotStatus prepareOutputs(Program *program) {
  const char *directory = program->outputDirectory;
  program->madeDirectory = access(directory, F_OK) != 0;
  IngotStatus status = ingot_rt_prepare_directory(directory, &program->error);
  if (status != INGOT_OK)
    return status;
  return ingot_rt_check_paths(&ingot_rt_model, "/proc/self/exe",
                              program->assignments, program->assignmentCount,
                              directory, &program->error);
}

static IngotStatus setUp(Program *program) {
  const IngotModelInfo *model = &ingot_rt_model;
  IngotError *error = &program->error;
  IngotOptions options = INGOT_OPTIONS_INIT;
  options.threads = program->threads;
  options.device = program->device;
  IngotStatus status =
      ingot_interface.create(&options, &program->instance, error);
  if (status == INGOT_OK)
    status = program->bench && program->assignmentCount == 0
                 ? ingot_rt_sample_inputs(model, program->inputs, error)
                 : ingot_rt_read_inputs(model, program->assignments,
                                        program->assignmentCount,
                                        program->inputs, error);
  if (status == INGOT_OK)
    status = ingot_interface.output_shapes(program->instance, program->inputs,
                                           model->input_count, program->outputs,
                                           model->output_count, error);
  for (size_t i = 0; status == INGOT_OK && i < model->output_count; ++i) {
    IngotTensor *output = &program->outputs[i];
    if (!(model->outputs[i]->flags & INGOT_DATA_DEPENDENT))
      status = ingot_rt_allocate(output->type, output->shape, output->rank,
                                 output, error);
  }
  if (status == INGOT_OK && program->outputDirectory)
    status = prepareOutputs(program);
  return status;
}

static IngotStatus run(Program *program) {
  return ingot_interface.run(program->instance, program->inputs,
                             ingot_rt_model.input_count, program->outputs,
                             ingot_rt_model.output_count, &program->error);
}

static IngotStatus outOfMemory(Program *program) {
  return ingot_rt_error(&program->error, INGOT_OUT_OF_RESOURCES,
                        "out of memory");
}

static int compareTimes(const void *a, const void *b) {
  int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
  return (left > right) - (left < right);
}

static void printSymbols(const Program *program) {
  size_t count = ingot_rt_shapes.symbolCount;
  for (size_t i = 0; i < count; ++i) {
    const struct IngotSymbolUse *use = &ingot_rt_shapes.uses[i];
    printName(i == 0 ? "at " : "",
              ingot_rt_model.inputs[use->input]->dimension_names[use->axis],
              "=");
    dprintf(STDOUT_FILENO, "%ld%s",
            program->inputs[use->input].shape[use->axis],
            i + 1 == count ? "\n" : ", ");
  }
}

static IngotStatus bench(Program *program) {
  int64_t *times = calloc(kMaxRuns, sizeof *times);
  if (!times)
    return outOfMemory(program);
  ingot_interface.reset_profile(program->instance);
  IngotStatus status = INGOT_OK;
  int32_t runs = 0, least = program->runs ? program->runs : kMinRuns;
  int64_t last = nanoseconds();
  int64_t deadline = program->runs ? 0 : last + kBenchNanoseconds;
  while (status == INGOT_OK && runs < kMaxRuns &&
         (runs < least || last < deadline)) {
    status = run(program);
    int64_t now = nanoseconds();
    times[runs++] = now - last;
    last = now;
  }
  qsort(times, runs, sizeof *times, compareTimes);
  int64_t median = times[runs / 2], fastest = times[0];
  free(times);
  if (status != INGOT_OK)
    return status;

  printSymbols(program);
  const IngotInstanceInfo *info =
      ingot_interface.describe_instance(program->instance);
  dprintf(STDOUT_FILENO, "median %.4f ms, fastest %.4f ms (%d runs, ",
          (double)median / 1e6, (double)fastest / 1e6, runs);
  if (*info->device_name)
    dprintf(STDOUT_FILENO, "%s, %s)\n", info->device_name, info->target->name);
  else
    dprintf(STDOUT_FILENO, "%ld thread%s, %s)\n", info->threads,
            info->threads == 1 ? "" : "s", info->target->name);
  for (size_t i = 0; i < ingot_rt_model.kernel_count; ++i)
    if (info->kernel_calls[i] != 0)
      dprintf(STDOUT_FILENO, "%10.4f ms  %s\n",
              (double)info->kernel_nanoseconds[i] / 1e6 / runs,
              ingot_rt_model.kernels[i]->name);
  return INGOT_OK;
}

static IngotStatus writeOutputs(Program *program) {
  const IngotModelInfo *model = &ingot_rt_model;
  const char **paths = ingot_rt_output_paths(model, program->outputDirectory);
  if (!paths)
    return outOfMemory(program);
  IngotStatus status = ingot_rt_write_npy(paths, program->outputs,
                                          model->output_count, &program->error);
  for (size_t i = 0; status == INGOT_OK && i < model->output_count; ++i) {
    IngotError line = {""};
    IngotTensorInfo actual = *model->outputs[i];
    actual.shape = program->outputs[i].shape;
    ingot_rt_append_info(&line, &actual);
    printName("", line.message, " -> ");
    dprintf(STDOUT_FILENO, "%s\n", paths[i]);
  }
  free((void *)paths);
  return status;
}

int main(int argc, char **argv) {
  static Program program;
  // A write past `ulimit -f` then fails like any other.
  pthread_sigmask(SIG_BLOCK, &(sigset_t){{1UL << (SIGXFSZ - 1)}}, NULL);
  const char *command = argc > 0 ? argv[0] : ingot_rt_model.name;
  program.assignments = (const char **)calloc(argc + 1, sizeof(char *));
  program.inputs = calloc(ingot_rt_model.input_count + 1, sizeof(IngotTensor));
  program.outputs =
      calloc(ingot_rt_model.output_count + 1, sizeof(IngotTensor));
  IngotStatus status = INGOT_OK;
  if (!program.assignments || !program.inputs || !program.outputs) {
    status = outOfMemory(&program);
  } else if (parseArguments(argv + (argc > 0), &program) != INGOT_OK) {
    dprintf(STDERR_FILENO, "error: %s\nnote: see '%s --help'\n",
            program.error.message, command);
    return kWrongUsage;
  }
  if (program.help) {
    printHelp(command);
    return 0;
  }
  if (!program.outputDirectory && !program.bench)
    program.outputDirectory = ".";

  if (status == INGOT_OK)
    status = setUp(&program);
  // When timing, this run warms up.
  if (status == INGOT_OK)
    status = run(&program);
  if (status == INGOT_OK && program.bench)
    status = bench(&program);
  if (status == INGOT_OK && program.outputDirectory)
    status = writeOutputs(&program);
  ingot_interface.destroy(program.instance);
  if (status == INGOT_OK)
    return 0;
  if (program.madeDirectory)
    rmdir(program.outputDirectory);
  dprintf(STDERR_FILENO, "error: %s\n", program.error.message);
  return kRefused;
}
