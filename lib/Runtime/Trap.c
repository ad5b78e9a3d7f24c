#include "Trap.h"

#include "Machine.h"
#include "Peers.h"

/// These mean nothing for SIGSEGV. By them, the copies of the runtime in a
/// process know each other's handlers.
enum { kMark = SA_NOCLDSTOP | SA_NOCLDWAIT };

static _Atomic(Trap *) current;
static struct sigaction programsAction;

static void passOn(int signal, siginfo_t *info, void *context) {
  if ((uintptr_t)programsAction.handler > SIG_IGN)
    programsAction.handler(signal, info, context);
  else // The instruction runs again, and ends the process.
    sigaction(SIGSEGV, &programsAction, NULL);
}

static void handle(int signal, siginfo_t *info, void *context) {
  Trap *trap = current;
  for (size_t i = 0; trap && i < trap->landingCount; ++i) {
    if (trap->landings[i].thread != pthread_self())
      continue;
    if (!atomic_exchange(&trap->hasSprung, true))
      trap->address = info->address;
    ingot_rt_abandon_call(&trap->landings[i]);
  }
  passOn(signal, info, context);
}

static bool skipPeer(Peer *peer, void *state) { return false; }

/// The mask says whose the trap is, so that a forked child need not wait.
static void installUnlessTaken(void *trap) {
  struct sigaction present, ours = {.handler = handle,
                                    .mask = {{(uint64_t)getpid() << 40}},
                                    .flags = SA_SIGINFO | SA_ONSTACK | kMark};
  sigaction(SIGSEGV, NULL, &present);
  if ((present.flags & kMark) == kMark &&
      present.mask.bits[0] == ours.mask.bits[0])
    return;
  // Only in a forked child is there one already, with the program's saved.
  if (!atomic_exchange(&current, trap) || present.handler != handle)
    programsAction = present;
  sigaction(SIGSEGV, &ours, NULL);
}

void ingot_rt_set_trap(Trap *trap) {
  trap->hasSprung = false;
  for (;;) {
    // For its lock, the only one that all copies share.
    ingot_rt_search_peers(skipPeer, installUnlessTaken, trap);
    if (current == trap)
      return;
    usleep(200);
  }
}

static void uninstall(void *state) {
  struct sigaction action = programsAction;
  current = NULL;
  sigaction(SIGSEGV, &action, NULL);
}

void ingot_rt_remove_trap(void) {
  // A sanitizer's sigaction is not atomic, so this takes the lock too. Half an
  // action would let two runs in, and could leave a trap that nobody removes.
  ingot_rt_search_peers(skipPeer, uninstall, NULL);
}

void ingot_rt_call_trapped(Landing *landing,
                           void (*task)(void *, int64_t, char *),
                           void *arguments, int64_t index, char *scratch) {
  uint64_t mode = getFloatMode();
  // Workers block every signal, and a fault that is blocked is fatal.
  sigset_t faults = {{1 << (SIGSEGV - 1)}}, blocked;
  pthread_sigmask(SIG_UNBLOCK, &faults, &blocked);
  if (__sigsetjmp(landing->point, 0) == 0) {
    landing->thread = pthread_self();
    task(arguments, index, scratch);
  }
  landing->thread = 0;
  // A handler changes both.
  pthread_sigmask(SIG_SETMASK, &blocked, NULL);
  setFloatMode(mode);
}

void ingot_rt_abandon_call(Landing *landing) { siglongjmp(landing->point, 1); }
