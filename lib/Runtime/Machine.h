// Small operations on the processor, the clock, the system's settings and
// sizes of memory.

#ifndef INGOT_RUNTIME_MACHINE_H
#define INGOT_RUNTIME_MACHINE_H

#include "Libc.h"

#include <stdbool.h>

// The mode that kernels run in: round to nearest, no traps, denormals flushed.
#ifdef __x86_64__
enum { kKernelFloatMode = 0x9fc0 };
static inline uint64_t getFloatMode(void) { return __builtin_ia32_stmxcsr(); }
static inline void setFloatMode(uint64_t mode) {
  __builtin_ia32_ldmxcsr((unsigned)mode);
}
static inline void relax(void) { __builtin_ia32_pause(); }
#else
enum { kKernelFloatMode = 1 << 24 };
static inline uint64_t getFloatMode(void) {
  return __builtin_arm_rsr64("fpcr");
}
static inline void setFloatMode(uint64_t mode) {
  __builtin_arm_wsr64("fpcr", mode);
}
// `yield` does nothing on most cores, while `isb` takes as long as x86's pause.
static inline void relax(void) { __builtin_arm_isb(15); }
#endif

static inline int64_t nanoseconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

/// Reads the start of a file in /proc or /sys. False if there is none.
static inline bool readText(const char *path, char *text, size_t size) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return false;
  long length = read(file, text, size - 1);
  close(file);
  text[length > 0 ? length : 0] = 0;
  return length > 0;
}

enum { kPage = 4 << 10, kHugePage = 2 << 20 };

/// Past any address space, and low enough that sums of sizes do not overflow.
static const size_t kTooManyBytes = (size_t)1 << 52;

static inline size_t roundUp(size_t size, size_t unit) {
  return (size + unit - 1) / unit * unit;
}

static inline size_t larger(size_t a, size_t b) { return a > b ? a : b; }

/// What grows does so by half at least, so that a sequence that gains a token
/// with each run is seldom moved.
static inline size_t withHeadroom(size_t needed, size_t present) {
  return needed <= present ? present : larger(needed, present + present / 2);
}

#endif // INGOT_RUNTIME_MACHINE_H
