// What generated code calls on any device. docs/architecture.md gives the
// contract.

#include "Instance.h"
#include "Machine.h"
#include "Message.h"
#include "Printable.h"

int64_t *ingot_rt_symbols(IngotContext *context) { return context->symbols; }

PRINTF_LIKE(3, 0)
static void failFirst(IngotContext *context, IngotStatus status,
                      const char *format, va_list arguments) {
  if (atomic_load_explicit(&context->failed, memory_order_relaxed) ||
      atomic_exchange(&context->failed, true))
    return;
  context->failureStatus = status;
  vsnprintf(context->failure.message, sizeof context->failure.message, format,
            arguments);
  makePrintable(context->failure.message, false);
}

void ingot_rt_fail_with(IngotContext *context, IngotStatus status,
                        const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  failFirst(context, status, format, arguments);
  va_end(arguments);
}

PRINTF_LIKE(2, 3)
void ingot_rt_reject(IngotContext *context, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  failFirst(context, INGOT_RUN_FAILED, format, arguments);
  va_end(arguments);
}

void ingot_rt_fail(IngotContext *context, const char *message) {
  ingot_rt_reject(context, "%s", message);
}

uint64_t ingot_rt_count_draw(IngotContext *context) {
  context->hasDrawn = true;
  return context->repeatableDraws++;
}

/// It keeps no state, which a forked child would share with its parent.
uint64_t ingot_rt_random_draw(IngotContext *context) {
  context->hasDrawn = true;
  uint64_t bits = 0;
  if (syscall(SYS_getrandom, &bits, sizeof bits, GRND_NONBLOCK) == sizeof bits)
    return bits;
  // A sandbox may forbid that call.
  return nanoseconds() ^ ((uintptr_t)context << 24) ^
         ((uint64_t)getpid() << 42);
}

/// One write, so that the lines of concurrent runs do not mix.
static void writeLine(IngotError *line) {
  size_t length = strlen(line->message);
  line->message[length] = '\n';
  write(STDERR_FILENO, line->message, length + 1);
}

void ingot_rt_trace_begin(IngotContext *context, int64_t kernel) {
  const IngotKernelInfo *info = ingot_rt_model.kernels[kernel];
  IngotError line = {""};
  ingot_rt_append(&line, "%s: begin %s", ingot_rt_model.name, info->name);
  if (*info->algorithm)
    ingot_rt_append(&line, " (%s)", info->algorithm);
  for (size_t i = 0; i < info->node_count; ++i)
    ingot_rt_append(&line, "%s '%s'", i ? "," : " for", info->nodes[i]);
  writeLine(&line);
  ingot_rt_await_kernels(context);
  context->traceStart = nanoseconds();
}

void ingot_rt_trace_end(IngotContext *context, int64_t kernel) {
  ingot_rt_await_kernels(context);
  int64_t elapsed = nanoseconds() - context->traceStart;
  IngotError line = {""};
  ingot_rt_append(&line, "%s: end %s after %ld us", ingot_rt_model.name,
                  ingot_rt_model.kernels[kernel]->name, elapsed / 1000);
  writeLine(&line);
}
