/* Runs the library named by its argument on three threads, and prints what that
 * takes from the system. It stands in for the C library's allocators to count
 * the calls. */

#include "ingot/Runtime/Interface.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* NOLINTBEGIN(readability-identifier-naming) */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
/* NOLINTEND(readability-identifier-naming) */

static atomic_int allocations;

void *malloc(size_t size) { return ++allocations, __libc_malloc(size); }
void *calloc(size_t count, size_t size) {
  return ++allocations, __libc_calloc(count, size);
}
void *realloc(void *memory, size_t size) {
  return ++allocations, __libc_realloc(memory, size);
}
void *aligned_alloc(size_t alignment, size_t size) {
  return ++allocations, __libc_memalign(alignment, size);
}
long mmap(void *at, size_t size, int access, int flags, int file, long offset) {
  return ++allocations,
         syscall(SYS_mmap, at, size, access, flags, file, offset);
}

static const IngotInterface *model;
static IngotInstance *instance;
static IngotTensor input, outputs[2];
static atomic_int busy;

static IngotStatus run(void) {
  return model->run(instance, &input, 1, outputs, 2, NULL);
}

static void *runUntilBusy(void *unused) {
  for (int i = 0; i < 100000 && !busy; ++i)
    if (run() == INGOT_BUSY)
      busy = 1;
  return unused;
}

int main(int argc, char **argv) {
  static float image[3 * 24 * 20];
  model = dlsym(dlopen(argv[argc - 1], RTLD_NOW), INGOT_INTERFACE_SYMBOL);
  input = ingot_tensor(model->describe()->inputs[0], image, sizeof image);
  IngotOptions options = INGOT_OPTIONS_INIT;
  options.threads = 3;

  allocations = 0;
  if (model->create(&options, &instance, NULL) != INGOT_OK ||
      model->output_shapes(instance, &input, 1, outputs, 2, NULL) != INGOT_OK)
    return 1;
  printf("create_allocations %d\n", allocations);
  for (int i = 0; i < 2; ++i)
    outputs[i].data = malloc(outputs[i].bytes);

  allocations = 0;
  for (int i = 0; i < 20; ++i)
    if (run() != INGOT_OK)
      return 1;
  printf("run_allocations %d\n", allocations);

  usleep(200000);
  clock_t before = clock();
  usleep(300000);
  printf("idle_microseconds %ld\n", clock() - before);

  pthread_t other;
  pthread_create(&other, NULL, runUntilBusy, NULL);
  runUntilBusy(NULL);
  pthread_join(other, NULL);
  printf("busy %d\n", busy);
  model->destroy(instance);
  return 0;
}
