// A set of workers. A loop may last ten microseconds, so what counts is how
// many cache lines move between cores.
//
// The caller gives each thread one contiguous range of the loop, in a line that
// the thread is spinning on. A thread takes from the front of its own range,
// and then from the back of the others'. Loops over the same data therefore
// split the same way, and a core mostly reads what it wrote.
//
//   thread 0: 0 1 2 3 ->     thread 1: 4 5 ->  <- 7  (stolen by thread 0)
//
// There is no barrier: a loop ends when its tasks are done, whoever did them.
// A thread that is asleep, or has no core, holds nobody up.

#include "Pool.h"

#include "Machine.h"
#include "Message.h"

#include <stdatomic.h>
#include <stdbool.h>

enum {
  /// Two lines, since neighbours are prefetched in pairs.
  kApart = 128,
  /// Longer ranges are taken several tasks at a time. One taking is a "chunk".
  kMaxChunksPerThread = 256,
  kPollsPerClockRead = 64,
  /// An idle worker spins, then offers its core between polls, then sleeps.
  kWorkerYieldNanoseconds = 50 * 1000,
  kWorkerSleepNanoseconds = 1000 * 1000,
  /// The caller does not yield, which could cost it a whole time slice.
  kCallerSleepNanoseconds = 300 * 1000,
  kCrowdedCallerSleepNanoseconds = 20 * 1000,
};

typedef struct Pool Pool;

typedef struct Slot {
  /// The chunks not yet taken: the first in the low half, the end in the high.
  _Alignas(kApart) _Atomic uint64_t range;
  /// Changes with each loop that the thread has a share in.
  _Atomic uint32_t generation;
  /// Only a thread that has taken a chunk, and not yet reported it, may read
  /// these two. Until it reports, the loop cannot end and they cannot change.
  struct IngotLoop loop;
  int64_t chunkSize;

  Pool *pool;
  pthread_t thread;
} Slot;
_Static_assert(offsetof(Slot, pool) <= 64, "a loop must arrive in one line");

struct Pool {
  IngotPool interface;
  /// There are more threads than CPUs, so spinning takes time from work.
  bool crowded;
  /// Workers 1 to `started` exist.
  int32_t started;
  atomic_bool stopping;
  /// Where the workers live; negated while they are being started again.
  atomic_int process;
  atomic_int references;

  /// The caller's own line.
  _Alignas(kApart) atomic_bool inUse;
  uint32_t generation;
  uint32_t expected;

  /// Chunks that workers have ever done, modulo 2^32.
  _Alignas(kApart) _Atomic uint32_t reported;
  atomic_bool callerSleeps;

  /// Idle workers make this odd and sleep on it. Waking them makes it even.
  _Alignas(kApart) _Atomic uint32_t bed;

  Slot slots[];
};

static void futexWait(_Atomic uint32_t *word, uint32_t value) {
  syscall(SYS_futex, word, (long)FUTEX_WAIT_PRIVATE, (long)value, NULL);
}

static void futexWakeAll(_Atomic uint32_t *word) {
  syscall(SYS_futex, word, (long)FUTEX_WAKE_PRIVATE, (long)INT32_MAX);
}

/// Runs chunks of `slot` as thread `self` until none is left, and counts them.
static uint32_t drain(Slot *slot, size_t self, bool stealing) {
  uint32_t done = 0;
  uint64_t range = atomic_load_explicit(&slot->range, memory_order_relaxed);
  while ((uint32_t)range != range >> 32) {
    uint64_t rest = stealing ? range - (1ULL << 32) : range + 1;
    if (!atomic_compare_exchange_weak_explicit(&slot->range, &range, rest,
                                               memory_order_acquire,
                                               memory_order_relaxed))
      continue;
    int64_t chunk = (uint32_t)(stealing ? rest >> 32 : range);
    struct IngotLoop loop = slot->loop;
    int64_t begin = chunk * slot->chunkSize, end = begin + slot->chunkSize;
    char *scratch = loop.scratch + self * loop.scratchStride;
    for (int64_t i = begin; i < end && i < loop.count; ++i)
      loop.task(loop.arguments, i, scratch);
    ++done;
    range = rest;
  }
  return done;
}

/// Returns when the worker's generation is no longer `seen`, or the pool stops.
static void awaitLoop(Pool *pool, Slot *slot, uint32_t seen) {
  int64_t since = 0;
  for (uint32_t polls = 1;
       atomic_load(&slot->generation) == seen && !atomic_load(&pool->stopping);
       ++polls) {
    if (!pool->crowded && polls % kPollsPerClockRead != 0) {
      relax();
      continue;
    }
    int64_t now = nanoseconds();
    if (since == 0)
      since = now;
    if (now - since > kWorkerSleepNanoseconds) {
      uint32_t bed = atomic_fetch_or(&pool->bed, 1) | 1;
      if (atomic_load(&slot->generation) == seen &&
          !atomic_load(&pool->stopping))
        futexWait(&pool->bed, bed);
      since = 0;
    } else if (pool->crowded || now - since > kWorkerYieldNanoseconds) {
      sched_yield();
    }
  }
}

static void *work(void *argument) {
  Slot *slot = argument;
  Pool *pool = slot->pool;
  size_t self = (size_t)(slot - pool->slots);
  size_t threads = (size_t)pool->interface.threads;
  setFloatMode(kKernelFloatMode);
  while (!atomic_load(&pool->stopping)) {
    uint32_t seen = atomic_load(&slot->generation);
    for (size_t i = 0, owner = self; i < threads; ++i) {
      uint32_t done = drain(&pool->slots[owner], self, i != 0);
      if (done != 0) {
        atomic_fetch_add(&pool->reported, done);
        if (atomic_load(&pool->callerSleeps))
          futexWakeAll(&pool->reported);
      }
      if (++owner == threads)
        owner = 0;
    }
    awaitLoop(pool, slot, seen);
  }
  return NULL;
}

static void wakeWorkers(Pool *pool) {
  // Either a worker sees what was stored before this, or this sees the worker.
  atomic_thread_fence(memory_order_seq_cst);
  if (atomic_load(&pool->bed) & 1) {
    atomic_fetch_add(&pool->bed, 1);
    futexWakeAll(&pool->bed);
  }
}

/// Waits for the chunks that workers are in the middle of.
static void awaitReports(Pool *pool) {
  int64_t patience =
      pool->crowded ? kCrowdedCallerSleepNanoseconds : kCallerSleepNanoseconds;
  int64_t since = 0;
  for (uint32_t polls = 1;; ++polls) {
    if (atomic_load(&pool->reported) == pool->expected)
      return;
    relax();
    if (polls % kPollsPerClockRead != 0)
      continue;
    int64_t now = nanoseconds();
    if (since == 0)
      since = now;
    if (now - since > patience)
      break;
  }
  atomic_store(&pool->callerSleeps, true);
  for (uint32_t seen; (seen = atomic_load(&pool->reported)) != pool->expected;)
    futexWait(&pool->reported, seen);
  atomic_store(&pool->callerSleeps, false);
}

static void run(IngotPool *interface, const struct IngotLoop *loop) {
  Pool *pool = (Pool *)interface;
  int64_t threads = interface->threads;
  if (threads == 1 || loop->count <= 1 ||
      atomic_exchange_explicit(&pool->inUse, true, memory_order_acquire)) {
    for (int64_t i = 0; i < loop->count; ++i)
      loop->task(loop->arguments, i, loop->scratch);
    return;
  }

  int64_t chunkSize = (loop->count - 1) / (threads * kMaxChunksPerThread) + 1;
  uint32_t chunks = (uint32_t)((loop->count - 1) / chunkSize + 1);
  uint32_t shares = chunks < threads ? chunks : (uint32_t)threads;
  ++pool->generation;
  for (uint32_t i = 0, begin = 0; i < shares; ++i) {
    // Rounding up favours the caller, which starts first.
    uint32_t end = (chunks * (i + 1) + shares - 1) / shares;
    Slot *slot = &pool->slots[i];
    slot->loop = *loop;
    slot->chunkSize = chunkSize;
    atomic_store_explicit(&slot->range, (uint64_t)end << 32 | begin,
                          memory_order_release);
    atomic_store_explicit(&slot->generation, pool->generation,
                          memory_order_release);
    begin = end;
  }
  wakeWorkers(pool);

  pool->expected += chunks;
  for (uint32_t i = 0; i < shares; ++i)
    pool->expected -= drain(&pool->slots[i], 0, i != 0);
  awaitReports(pool);
  atomic_store_explicit(&pool->inUse, false, memory_order_release);
}

/// Returns 0, or the error number of the first worker that did not start.
static int startWorkers(Pool *pool) {
  // Workers inherit this mask, so that signals go to the program's own threads.
  sigset_t all, previous;
  memset(&all, 0xff, sizeof all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  int failure = 0;
  while (failure == 0 && pool->started + 1 < pool->interface.threads) {
    Slot *slot = &pool->slots[pool->started + 1];
    slot->pool = pool;
    failure = pthread_create(&slot->thread, NULL, work, slot);
    if (failure == 0) {
      pthread_setname_np(slot->thread, "ingot-worker");
      ++pool->started;
    }
  }
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
  return failure;
}

static void prepare(IngotPool *interface) {
  Pool *pool = (Pool *)interface;
  int self = getpid();
  for (int owner; (owner = atomic_load(&pool->process)) != self;) {
    if (owner == -self ||
        !atomic_compare_exchange_strong(&pool->process, &owner, -self)) {
      sched_yield();
      continue;
    }
    // This is a child, and the fork may have come in the middle of a loop.
    pool->started = 0;
    pool->inUse = pool->callerSleeps = false;
    pool->expected = pool->reported;
    for (int64_t i = 0; i < interface->threads; ++i)
      pool->slots[i].range = 0;
    // The share of a worker that fails to start is stolen.
    startWorkers(pool);
    atomic_store(&pool->process, self);
  }
}

static void retain(IngotPool *interface) {
  atomic_fetch_add(&((Pool *)interface)->references, 1);
}

static void release(IngotPool *interface) {
  Pool *pool = (Pool *)interface;
  if (atomic_fetch_sub(&pool->references, 1) != 1)
    return;
  if (atomic_load(&pool->process) == getpid()) {
    atomic_store(&pool->stopping, true);
    wakeWorkers(pool);
    for (int32_t i = 1; i <= pool->started; ++i)
      pthread_join(pool->slots[i].thread, NULL);
  }
  free(pool);
}

IngotStatus ingot_rt_start_workers(int32_t threads, bool crowded,
                                   IngotPool **result, IngotError *error) {
  size_t bytes = sizeof(Pool) + threads * sizeof(Slot);
  Pool *pool = aligned_alloc(kApart, bytes);
  if (!pool)
    return ingot_rt_error(error, INGOT_OUT_OF_RESOURCES,
                          "out of memory for a thread pool");
  memset(pool, 0, bytes);
  pool->interface =
      (IngotPool){sizeof(IngotPool), threads, prepare, run, retain, release};
  pool->crowded = crowded;
  pool->process = getpid();
  pool->references = 1;
  int failure = startWorkers(pool);
  if (failure != 0) {
    release(&pool->interface);
    return ingot_rt_error(error, INGOT_OUT_OF_RESOURCES,
                          "cannot start %d threads: %s; ask for fewer", threads,
                          strerror(failure));
  }
  *result = &pool->interface;
  return INGOT_OK;
}
