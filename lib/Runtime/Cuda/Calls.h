// Checked calls of the driver. A sequence of them shares an Outcome, which
// keeps the first failure, so the sequence reads straight down:
//
//   CALL(outcome, cuStreamCreate, &stream, flags);
//   CALL(outcome, cuEventRecord, event, stream);     skipped after a failure
//   FINALLY(outcome, cuStreamDestroy_v2, stream);    never skipped

#ifndef INGOT_RUNTIME_CUDA_CALLS_H
#define INGOT_RUNTIME_CUDA_CALLS_H

#include "../Message.h"
#include "Driver.h"

#include <stdbool.h>

typedef struct Outcome {
  /// May be null.
  IngotError *error;
  IngotStatus status;
  /// What the driver returned, if it was the one to fail.
  CUresult result;
} Outcome;

static inline bool isOk(const Outcome *outcome) {
  return outcome->status == INGOT_OK;
}

/// Gives an outcome another status and message.
#define FAIL(outcome, ...)                                                     \
  ((outcome)->status = ingot_rt_error((outcome)->error, __VA_ARGS__))

/// Both tell whether all is still well.
#define FINALLY(outcome, function, ...)                                        \
  ingot_rt_note_result(outcome, #function,                                     \
                       ingot_rt_driver.function(__VA_ARGS__))
#define CALL(outcome, ...) ({ isOk(outcome) && FINALLY(outcome, __VA_ARGS__); })

typedef struct Driver {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define POINTER_TO(name, parameters) CUresult(*name) parameters;
  INGOT_CUDA_FUNCTIONS(POINTER_TO)
#undef POINTER_TO
} Driver;

#pragma GCC visibility push(hidden)

extern Driver ingot_rt_driver;

/// Finds libcuda.so.1, checks its version and starts it. One thread at a time
/// may call this. The driver then stays loaded, as it cannot be unloaded.
bool ingot_rt_start_driver(Outcome *outcome);

bool ingot_rt_note_result(Outcome *outcome, const char *function,
                          CUresult result);

/// Allocates at least a byte. `purpose` is for the message, as in "weights".
bool ingot_rt_allocate_on_device(Outcome *outcome, CUdeviceptr *address,
                                 size_t bytes, const char *purpose);

#pragma GCC visibility pop

/// The driver's addresses are integers, and generated code's are pointers.
static inline void *pointerTo(CUdeviceptr address) {
  return (void *)address; // NOLINT(performance-no-int-to-ptr)
}

#endif // INGOT_RUNTIME_CUDA_CALLS_H
