/* Holds the models `ones` and `tens`, however they are linked, and loads the
 * two libraries that its arguments name. Prints how many workers there are
 * after each step. */

#define _GNU_SOURCE

#include "ones.h"
#include "tens.h"

#include <dlfcn.h>
#include <glob.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition)                                                       \
  ((condition)                                                                 \
       ? (void)0                                                               \
       : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

enum { kSize = 128 };

typedef struct Model {
  const IngotInterface *functions;
  IngotInstance *instance;
  float step;
} Model;

/* A thread stays listed for a moment after it is joined, so this takes the
 * least of several counts. */
static void printWorkers(const char *step) {
  int least = 1 << 30;
  for (int attempt = 0; attempt < 5; ++attempt, usleep(5000)) {
    glob_t threads;
    int workers = 0;
    CHECK(glob("/proc/self/task/*/comm", 0, NULL, &threads) == 0);
    for (size_t i = 0; i < threads.gl_pathc; ++i) {
      char name[32];
      FILE *file = fopen(threads.gl_pathv[i], "r");
      if (!file)
        continue;
      workers +=
          fgets(name, sizeof name, file) && strcmp(name, "ingot-worker\n") == 0;
      fclose(file);
    }
    globfree(&threads);
    least = workers < least ? workers : least;
  }
  printf("%s %d\n", step, least);
  fflush(stdout);
}

static Model create(const IngotInterface *functions, int32_t threads,
                    float step) {
  Model model = {functions, NULL, step};
  IngotOptions options = INGOT_OPTIONS_INIT;
  options.threads = threads;
  CHECK(functions->create(&options, &model.instance, NULL) == INGOT_OK);
  return model;
}

static void destroy(Model model) { model.functions->destroy(model.instance); }

/* The model multiplies by a matrix whose every element is `step`. */
static void *run(void *argument) {
  const Model *model = argument;
  const IngotModelInfo *info = model->functions->describe();
  float x[kSize * kSize], y[kSize * kSize];
  IngotTensor input = ingot_tensor(info->inputs[0], x, sizeof x);
  IngotTensor output = ingot_tensor(info->outputs[0], y, sizeof y);
  for (int round = 0; round < 20; ++round) {
    for (int i = 0; i < kSize * kSize; ++i)
      x[i] = (float)round;
    CHECK(model->functions->run(model->instance, &input, 1, &output, 1, NULL) ==
          INGOT_OK);
    for (int i = 0; i < kSize * kSize; ++i)
      CHECK(y[i] == (float)(round * kSize) * model->step);
  }
  return NULL;
}

static void sharesByDefault(void) {
  Model ones = create(ones_get_interface(), 0, 1);
  Model tens = create(tens_get_interface(), 0, 10);
  printf("cpus %d\n", (int)ones_describe_instance(ones.instance)->threads);
  pthread_t other;
  CHECK(pthread_create(&other, NULL, run, &ones) == 0);
  run(&tens);
  pthread_join(other, NULL);
  printWorkers("both");

  if (fork() == 0) {
    run(&tens);
    run(&ones);
    printWorkers("forked");
    destroy(ones);
    destroy(tens);
    _exit(0);
  }
  int status = -1;
  CHECK(wait(&status) > 0 && status == 0);

  destroy(ones);
  run(&tens);
  printWorkers("survivor");
  destroy(tens);
  printWorkers("none");
}

static void outlivesTheLibraryThatStartedTheWorkers(char **paths) {
  void *libraries[2];
  Model models[2];
  for (int i = 0; i < 2; ++i) {
    CHECK(libraries[i] = dlopen(paths[i], RTLD_NOW));
    models[i] =
        create(dlsym(libraries[i], INGOT_INTERFACE_SYMBOL), 0, i ? 10 : 1);
  }
  Model linked = create(tens_get_interface(), 0, 10);
  printWorkers("loaded");
  pthread_t other;
  CHECK(pthread_create(&other, NULL, run, &linked) == 0);
  for (int i = 0; i < 2; ++i) {
    run(&models[i]);
    destroy(models[i]);
    dlclose(libraries[i]);
    CHECK(!dlopen(paths[i], RTLD_NOW | RTLD_NOLOAD));
  }
  pthread_join(other, NULL);
  run(&linked);
  printWorkers("unloaded");
  destroy(linked);
}

static void keepsOtherCpusApart(void) {
  Model ones = create(ones_get_interface(), 3, 1);
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
  Model tens = create(tens_get_interface(), 3, 10);
  Model again = create(ones_get_interface(), 3, 1);
  printWorkers("pinned");
  destroy(ones);
  destroy(tens);
  destroy(again);
}

int main(int argc, char **argv) {
  CHECK(argc == 3);
  sharesByDefault();
  outlivesTheLibraryThatStartedTheWorkers(argv + 1);
  keepsOtherCpusApart();
  return 0;
}
