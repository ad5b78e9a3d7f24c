// The pool that an instance or a user gets. Those of one size on the same CPUs
// form a group and share workers, whichever models they come from.
//
//   member (model A) --+            +-- seat: workers that run A's code
//   member (model B) --+-- group ---+-- seat: empty
//
// A group has as many seats as fit on the CPUs, and a loop borrows any that is
// idle. The group itself is only data. Each seat's workers belong to the member
// that started them, which stops them as it leaves, so that its library can be
// unloaded. The next member that misses them starts its own.
//
// Locks hold a process ID. A forked child thus finds its parent's unlocked, and
// each change that they guard becomes visible in one store.

#include "Machine.h"
#include "Message.h"
#include "Peers.h"
#include "Pool.h"

enum { kApart = 128, kMaxThreads = 1024, kTriesPerLoop = 16 };

/// Each thread adds to the cost of a loop, whether or not it gets a CPU.
enum { kMostThreadsPerCpu = 4 };

typedef struct Seat {
  /// Held during a loop.
  _Alignas(kApart) atomic_int inUse;
  /// Held while `workers` start or leave.
  atomic_int changing;
  _Atomic(IngotPool *) workers;
  /// The process in which they were last prepared, or 0.
  atomic_int preparedIn;
} Seat;

/// Workers inherit the affinity mask, so another mask needs other workers.
typedef struct Key {
  int64_t threads;
  CpuMask mask;
} Key;

typedef struct Group {
  Key key;
  atomic_int references;
  int32_t seatCount;
  Seat seats[];
} Group;

typedef struct Member {
  IngotPool interface;
  _Atomic(struct Member *) next;
  Group *group;

  // Other copies of the runtime read nothing below.
  atomic_int references, process, inUse;
  /// How many threads its workers and a caller come to.
  int32_t team;
  bool isCrowded;
  /// Whether this run may still try to start workers.
  atomic_bool mayStart;
  /// Where the last loop ran, since those cores hold its data.
  atomic_int lastSeat;
  /// The workers that this member started, if any.
  Seat *seat;
  IngotPool *workers;
} Member;

static bool tryLock(atomic_int *word, int process) {
  return atomic_load_explicit(word, memory_order_relaxed) != process &&
         atomic_exchange_explicit(word, process, memory_order_acquire) !=
             process;
}

static void lock(atomic_int *word) {
  for (int process = getpid(); !tryLock(word, process);)
    sched_yield();
}

static void unlock(atomic_int *word) {
  atomic_store_explicit(word, 0, memory_order_release);
}

/// Starts workers in an empty seat, if there is one and the member has none.
static IngotStatus fillSeat(Member *member, IngotError *error) {
  Group *group = member->group;
  IngotStatus status = INGOT_OK;
  for (int32_t i = 0;
       i < group->seatCount && !member->workers && status == INGOT_OK; ++i) {
    Seat *seat = &group->seats[i];
    if (seat->workers || !tryLock(&seat->changing, member->process))
      continue;
    if (!seat->workers) {
      member->seat = seat;
      status = ingot_rt_start_workers(member->team, member->isCrowded,
                                      &member->workers, error);
      seat->preparedIn = 0;
      seat->workers = member->workers;
    }
    unlock(&seat->changing);
  }
  return status;
}

static void vacateSeat(Member *member) {
  if (!member->workers)
    return;
  Seat *seat = member->seat;
  lock(&seat->changing);
  if (seat->workers == member->workers) {
    seat->workers = NULL;
    // Another member's loop may be under way, but no new one begins.
    lock(&seat->inUse);
    unlock(&seat->inUse);
  }
  unlock(&seat->changing);
  member->workers->release(member->workers);
}

/// Returns false if no workers are idle.
static bool runOnWorkers(Member *member, const struct IngotLoop *loop) {
  Group *group = member->group;
  int process = member->process;
  for (int32_t i = 0, at = member->lastSeat; i < group->seatCount; ++i, ++at) {
    if (at == group->seatCount)
      at = 0;
    Seat *seat = &group->seats[at];
    if (!seat->workers || !tryLock(&seat->inUse, process))
      continue;
    IngotPool *workers = seat->workers;
    if (workers) {
      if (seat->preparedIn != process) {
        workers->prepare(workers);
        seat->preparedIn = process;
      }
      workers->run(workers, loop);
      atomic_store_explicit(&member->lastSeat, at, memory_order_relaxed);
    }
    unlock(&seat->inUse);
    if (workers)
      return true;
  }
  return false;
}

/// A pool serves one loop at a time, and so keeps to its number of threads.
static bool tryRun(Member *member, const struct IngotLoop *loop) {
  if (!tryLock(&member->inUse, member->process))
    return false;
  bool hasRun = runOnWorkers(member, loop);
  if (!hasRun && !member->workers && member->mayStart) {
    member->mayStart = fillSeat(member, NULL) == INGOT_OK;
    hasRun = member->workers && runOnWorkers(member, loop);
  }
  unlock(&member->inUse);
  return hasRun;
}

/// The tasks of a loop from `first` on.
typedef struct Rest {
  const struct IngotLoop *loop;
  int64_t first;
} Rest;

static void runRest(void *argument, int64_t index, char *scratch) {
  const Rest *rest = argument;
  rest->loop->task(rest->loop->arguments, rest->first + index, scratch);
}

static void run(IngotPool *interface, const struct IngotLoop *loop) {
  Member *member = (Member *)interface;
  bool isParallel = member->group && loop->count > 1;
  if (isParallel && tryRun(member, loop))
    return;
  // The caller starts alone, and looks now and then for workers that are free.
  int64_t stride = isParallel ? loop->count / kTriesPerLoop + 1 : loop->count;
  for (int64_t done = 0; done < loop->count;) {
    for (int64_t i = 0; i < stride && done < loop->count; ++i)
      loop->task(loop->arguments, done++, loop->scratch);
    struct IngotLoop rest = {runRest, &(Rest){loop, done}, loop->count - done,
                             loop->scratch, loop->scratchStride};
    if (rest.count > 1 && tryRun(member, &rest))
      return;
  }
}

static void prepare(IngotPool *interface) {
  Member *member = (Member *)interface;
  if (!member->group)
    return;
  member->process = getpid();
  member->mayStart = true;
  // Models that take turns all use the first seat, and the others sleep.
  member->lastSeat = 0;
}

static void retain(IngotPool *interface) {
  atomic_fetch_add(&((Member *)interface)->references, 1);
}

static void leaveGroup(Member *member) {
  lock(&ingot_rt_peer.lock);
  _Atomic(Member *) *link = &ingot_rt_peer.members;
  while (*link != member)
    link = &(*link)->next;
  *link = member->next;
  unlock(&ingot_rt_peer.lock);
  vacateSeat(member);
  if (atomic_fetch_sub(&member->group->references, 1) == 1)
    free(member->group);
}

static void release(IngotPool *interface) {
  Member *member = (Member *)interface;
  if (atomic_fetch_sub(&member->references, 1) != 1)
    return;
  if (member->group)
    leaveGroup(member);
  free(member);
}

/// Moves a member from its new group to one like it that `peer` is in.
static bool adoptGroup(Peer *peer, void *state) {
  Member *member = state;
  lock(&peer->lock);
  Member *other = peer->members;
  while (other &&
         memcmp(&other->group->key, &member->group->key, sizeof(Key)) != 0)
    other = other->next;
  if (other) {
    member->group = other->group;
    atomic_fetch_add(&member->group->references, 1);
  }
  unlock(&peer->lock);
  return other != NULL;
}

static void enlist(void *state) {
  Member *member = state;
  lock(&ingot_rt_peer.lock);
  member->next = ingot_rt_peer.members;
  ingot_rt_peer.members = member;
  unlock(&ingot_rt_peer.lock);
}

/// Returns false if there is no memory.
static bool joinGroup(Member *member, int32_t cpus) {
  int32_t threads = (int32_t)member->interface.threads;
  int32_t seats = cpus > threads ? cpus / threads : 1;
  size_t bytes = sizeof(Group) + seats * sizeof(Seat);
  Group *fresh = member->group = aligned_alloc(kApart, bytes);
  if (!fresh)
    return false;
  memset(fresh, 0, bytes);
  fresh->key.threads = threads;
  sched_getaffinity(0, sizeof(CpuMask), &fresh->key.mask);
  fresh->references = 1;
  fresh->seatCount = seats;
  // Looking at home first mostly spares the loader's lock.
  if (adoptGroup(&ingot_rt_peer, member))
    enlist(member);
  else
    ingot_rt_search_peers(adoptGroup, enlist, member);
  if (member->group != fresh)
    free(fresh);
  return true;
}

IngotStatus ingot_rt_create_pool(int32_t threads, IngotPool **result,
                                 IngotError *error) {
  if (!result)
    return REFUSE(error, "the place for the new pool is null");
  *result = NULL;
  if (threads < 0 || threads > kMaxThreads)
    return REFUSE(error,
                  "threads must be from 1 to %d, or 0 for the default, but is "
                  "%d",
                  kMaxThreads, threads);
  int32_t cpus = threads == 1 ? 1 : ingot_rt_available_cpus();
  if (threads == 0)
    threads = cpus < kMaxThreads ? cpus : kMaxThreads;

  Member *member = calloc(1, sizeof *member);
  if (member) {
    member->interface =
        (IngotPool){sizeof(IngotPool), threads, prepare, run, retain, release};
    member->references = 1;
    member->process = getpid();
    member->isCrowded = threads > cpus;
    int32_t most = kMostThreadsPerCpu * cpus;
    member->team = threads < most ? threads : most;
  }
  if (!member || (threads > 1 && !joinGroup(member, cpus))) {
    free(member);
    return ingot_rt_error(error, INGOT_OUT_OF_RESOURCES,
                          "out of memory for a thread pool");
  }
  IngotStatus status = member->group ? fillSeat(member, error) : INGOT_OK;
  if (status == INGOT_OK)
    *result = &member->interface;
  else
    release(&member->interface);
  return status;
}

void ingot_rt_release_pool(IngotPool *pool) {
  if (pool)
    pool->release(pool);
}
