// Turns a segmentation fault in generated code into a return, for Guard.h.

#ifndef INGOT_RUNTIME_TRAP_H
#define INGOT_RUNTIME_TRAP_H

#include "Libc.h"

#include <stdatomic.h>
#include <stdbool.h>

/// Where one thread resumes. Starts as zeros.
typedef struct Landing {
  /// 0 unless a call is under way.
  _Atomic pthread_t thread;
  sigjmp_buf point;
} Landing;

typedef struct Trap {
  /// A thread that is within two calls resumes at the earlier of these.
  Landing *landings;
  size_t landingCount;
  atomic_bool hasSprung;
  /// Of the first fault.
  const char *address;
} Trap;

#pragma GCC visibility push(hidden)

/// A process has one handler, so this waits while any model's trap is set. The
/// faults of other threads still go to the program's own handler.
void ingot_rt_set_trap(Trap *trap);
void ingot_rt_remove_trap(void);

/// Calls a task, which a fault ends early.
void ingot_rt_call_trapped(Landing *landing,
                           void (*task)(void *, int64_t, char *),
                           void *arguments, int64_t index, char *scratch);

/// Ends the call that this thread is making at `landing`.
_Noreturn void ingot_rt_abandon_call(Landing *landing);

#pragma GCC visibility pop

#endif // INGOT_RUNTIME_TRAP_H
