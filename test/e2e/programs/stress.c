/* Uses libraries as a busy server would:
 *
 *   stress threads LIBRARY...   fails unless all threads get the same answers
 *   stress growth LIBRARY       prints what long use has left behind
 *
 * Each model takes one float32 input, and has at most two outputs. */

#define _GNU_SOURCE

#include "ingot/Runtime/Interface.h"

#include <dirent.h>
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(condition)                                                       \
  ((condition)                                                                 \
       ? (void)0                                                               \
       : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

enum { kSeeds = 16, kCallers = 8, kRounds = 12, kMostModels = 4 };

typedef struct Model {
  void *library;
  const IngotInterface *functions;
  /* For each seed, on one thread. */
  uint64_t answers[kSeeds];
  /* All callers may use these. */
  IngotPool *pool;
  IngotInstance *contended;
} Model;

static Model load(const char *path) {
  Model model = {.library = dlopen(path, RTLD_NOW)};
  CHECK(model.library);
  model.functions = dlsym(model.library, INGOT_INTERFACE_SYMBOL);
  return model;
}

static IngotInstance *create(const Model *model, int32_t threads,
                             IngotPool *pool) {
  IngotOptions options = INGOT_OPTIONS_INIT;
  options.threads = threads;
  options.pool = pool;
  IngotInstance *instance;
  CHECK(model->functions->create(&options, &instance, NULL) == INGOT_OK);
  return instance;
}

/* The seed decides the values and every dynamic extent. */
static IngotTensor makeInput(const Model *model, int seed, int64_t *shape) {
  const IngotTensorInfo *info = model->functions->describe()->inputs[0];
  size_t count = 1;
  for (int32_t i = 0; i < info->rank; ++i) {
    shape[i] = info->shape[i] == INGOT_DYNAMIC ? 1 + seed * 5 % kSeeds * 3
                                               : info->shape[i];
    count *= shape[i];
  }
  float *data = malloc(count * sizeof *data);
  for (size_t i = 0; i < count; ++i)
    data[i] = (float)((i * 7 + seed) % 23) - (float)seed;
  IngotTensor input = ingot_tensor(info, data, count * sizeof *data);
  input.shape = shape;
  return input;
}

static uint64_t hash(uint64_t sum, const IngotTensor *tensor) {
  for (size_t i = 0; i < tensor->bytes / 4; ++i)
    sum = (sum ^ ((const uint32_t *)tensor->data)[i]) * 0x100000001b3;
  return sum + tensor->bytes;
}

/* Returns a hash of the outputs. */
static uint64_t run(const Model *model, IngotInstance *instance, int seed) {
  const IngotModelInfo *info = model->functions->describe();
  int64_t shape[8];
  IngotTensor input = makeInput(model, seed, shape), outputs[2];
  size_t count = info->output_count;
  CHECK(model->functions->output_shapes(instance, &input, 1, outputs, count,
                                        NULL) == INGOT_OK);
  void *buffers[2] = {NULL, NULL};
  for (size_t i = 0; i < count; ++i)
    buffers[i] = outputs[i].data = malloc(outputs[i].bytes);
  IngotError error;
  if (model->functions->run(instance, &input, 1, outputs, count, &error) !=
      INGOT_OK)
    fprintf(stderr, "%s\n", error.message), exit(1);
  uint64_t sum = 1;
  for (size_t i = 0; i < count; ++i)
    sum = hash(sum, &outputs[i]);
  free(buffers[0]);
  free(buffers[1]);
  free(input.data);
  return sum;
}

static void checkRun(const Model *model, IngotInstance *instance, int seed) {
  CHECK(run(model, instance, seed % kSeeds) == model->answers[seed % kSeeds]);
}

static void findAnswers(Model *model) {
  IngotInstance *instance = create(model, 1, NULL);
  for (int seed = 0; seed < kSeeds; ++seed)
    model->answers[seed] = run(model, instance, seed);
  CHECK(model->answers[0] != model->answers[1]);
  model->functions->destroy(instance);
}

static Model models[kMostModels];
static int modelCount;
static pthread_barrier_t everyone;

/* Misuse: whoever comes second must be turned away without harm. */
static void contend(const Model *model, int seed) {
  int64_t shape[8];
  IngotTensor input = makeInput(model, seed, shape), outputs[2];
  IngotStatus status = model->functions->output_shapes(
      model->contended, &input, 1, outputs,
      model->functions->describe()->output_count, NULL);
  CHECK(status == INGOT_OK || status == INGOT_BUSY);
  free(input.data);
}

/* Instances come and go while others run, and take their workers with them. */
static void *serve(void *argument) {
  int caller = *(int *)argument;
  pthread_barrier_wait(&everyone);
  for (int round = 0; round < kRounds * modelCount; ++round) {
    const Model *model = &models[(round + caller / 4) % modelCount];
    int threads = (round / modelCount + caller) % 5;
    IngotInstance *instance = threads == 4 ? create(model, 0, model->pool)
                                           : create(model, threads, NULL);
    IngotSpan spans[32];
    IngotTimeline timeline = {spans, 32, 0, 0};
    if (caller % 2)
      CHECK(model->functions->attach_timeline(instance, &timeline, NULL) ==
            INGOT_OK);
    for (int i = 0; i < 6; ++i)
      checkRun(model, instance, caller + round + i);
    for (size_t i = 0; i < timeline.count; ++i)
      CHECK(spans[i].begin <= spans[i].end);
    contend(model, round % kSeeds);
    model->functions->destroy(instance);
    /* Workers fall asleep meanwhile. */
    if (round % 6 == 5)
      pthread_barrier_wait(&everyone), usleep(3000);
  }
  return NULL;
}

static void useThreads(int count, char **paths) {
  CHECK(count <= kMostModels);
  for (; modelCount < count; ++modelCount) {
    Model *model = &models[modelCount];
    *model = load(paths[modelCount]);
    findAnswers(model);
    CHECK(model->functions->create_pool(4, &model->pool, NULL) == INGOT_OK);
    model->contended = create(model, 1, NULL);
  }
  pthread_t callers[kCallers];
  int numbers[kCallers];
  pthread_barrier_init(&everyone, NULL, kCallers);
  for (int i = 0; i < kCallers; ++i) {
    numbers[i] = i;
    CHECK(pthread_create(&callers[i], NULL, serve, &numbers[i]) == 0);
  }
  for (int i = 0; i < kCallers; ++i)
    pthread_join(callers[i], NULL);
  for (int i = 0; i < count; ++i) {
    models[i].functions->destroy(models[i].contended);
    models[i].functions->release_pool(models[i].pool);
  }
}

typedef struct Holdings {
  long heap, pages, threads, files;
} Holdings;

static long countEntries(const char *path) {
  DIR *folder = opendir(path);
  CHECK(folder);
  long count = 0;
  while (readdir(folder))
    ++count;
  closedir(folder);
  return count;
}

static Holdings measure(long mostThreads) {
  Holdings now = {.files = countEntries("/proc/self/fd")};
  /* A thread stays listed for a moment after it is joined. */
  for (int attempt = 0; attempt < 2000; ++attempt, usleep(5000))
    if ((now.threads = countEntries("/proc/self/task") - 2) <= mostThreads)
      break;
  char text[128];
  FILE *file = fopen("/proc/self/statm", "r");
  CHECK(file && fgets(text, sizeof text, file));
  fclose(file);
  struct mallinfo2 heap = mallinfo2();
  now.heap = (long)(heap.uordblks + heap.hblkhd);
  now.pages = strtol(text, NULL, 10) -
              (long)(heap.arena + heap.hblkhd) / sysconf(_SC_PAGESIZE);
  return now;
}

static const char *path;
static IngotInstance *lasting;

static void runOnce(int i) { checkRun(&models[0], lasting, i); }

static void createOnce(int i) {
  IngotInstance *instance = create(&models[0], 3, NULL);
  checkRun(&models[0], instance, i);
  models[0].functions->destroy(instance);
}

static void loadOnce(int i) {
  Model fresh = load(path);
  models[0].functions = fresh.functions;
  createOnce(i);
  dlclose(fresh.library);
}

/* The first steps fill the C library's caches, and see every shape. */
static void printGrowth(const char *name, void (*step)(int), int count,
                        long threads) {
  for (int i = 0; i < 10 * kSeeds; ++i)
    step(i);
  Holdings before = measure(threads);
  for (int i = 0; i < count; ++i)
    step(i);
  Holdings after = measure(threads);
  dprintf(STDOUT_FILENO, "%s %ld %ld %ld %ld\n", name, after.heap - before.heap,
          after.pages - before.pages, after.threads - threads,
          after.files - before.files);
}

static void useForLong(void) {
  models[0] = load(path);
  findAnswers(&models[0]);
  lasting = create(&models[0], 2, NULL);
  printGrowth("runs", runOnce, 100000, 2);
  models[0].functions->destroy(lasting);
  printGrowth("instances", createOnce, 1000, 1);
  dlclose(models[0].library);
  CHECK(!dlopen(path, RTLD_NOW | RTLD_NOLOAD));
  printGrowth("loads", loadOnce, 1000, 1);
}

int main(int argc, char **argv) {
  CHECK(argc >= 3);
  path = argv[2];
  if (strcmp(argv[1], "threads") == 0)
    useThreads(argc - 2, argv + 2);
  else
    useForLong();
  return 0;
}
