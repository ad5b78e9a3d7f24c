// What every call goes through, and the names of its results.

#include "Driver.h"

#include <cstdio>
#include <cstdlib>

namespace simulator::driver {

Driver &state() {
  // Never destroyed, since a library may release its resources at exit.
  static auto *driver = new Driver;
  return *driver;
}

uintptr_t newHandle() {
  static uintptr_t last = 0x1000;
  return last += 0x10;
}

uintptr_t thisThread() {
  thread_local uintptr_t thread = newHandle();
  return thread;
}

int64_t setting(const char *name, int64_t otherwise) {
  const char *text = std::getenv(name);
  return text && *text ? std::strtoll(text, nullptr, 10) : otherwise;
}

/// INGOT_SIM_FAIL=NAME[:N] fails the Nth call of NAME since it got that value.
static void injectFailure(const std::string &name) {
  Driver &driver = state();
  const char *variable = std::getenv("INGOT_SIM_FAIL");
  std::string text = variable ? variable : "";
  if (text != driver.failure) {
    driver.failure = text;
    driver.failureMatches = 0;
  }
  size_t colon = text.find(':');
  std::string wanted = text.substr(0, colon);
  if (name != wanted && name != wanted + "_v2")
    return;
  int64_t nth = colon == std::string::npos
                    ? 1
                    : std::strtoll(&text[colon + 1], nullptr, 10);
  require(++driver.failureMatches != nth, name.starts_with("cuMemAlloc")
                                              ? CUDA_ERROR_OUT_OF_MEMORY
                                              : CUDA_ERROR_UNKNOWN);
}

int callUninitialized(const char *name, const std::function<void()> &body) {
  std::lock_guard lock(state().mutex);
  ++state().calls[name];
  try {
    injectFailure(name);
    body();
    return CUDA_SUCCESS;
  } catch (const Refusal &refusal) {
    if (!refusal.why.empty())
      std::fprintf(stderr, "simulator: %s: %s\n", name, refusal.why.c_str());
    return refusal.result;
  } catch (const std::bad_alloc &) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
}

int call(const char *name, const std::function<void()> &body) {
  return callUninitialized(name, [&] {
    require(state().initialized, CUDA_ERROR_NOT_INITIALIZED,
            "cuInit has not succeeded");
    body();
  });
}

int callInContext(const char *name,
                  const std::function<void(Context &)> &body) {
  return call(name, [&] {
    const auto &stack = state().stackOfThread[thisThread()];
    require(!stack.empty(), CUDA_ERROR_INVALID_CONTEXT,
            "this thread has no current context");
    Context &context = *stack.back();
    require(context.references > 0, CUDA_ERROR_CONTEXT_IS_DESTROYED,
            "the current context was released");
    require(context.fault == CUDA_SUCCESS, context.fault);
    body(context);
  });
}

/// A result's name and meaning, or nulls.
static std::pair<const char *, const char *> describe(int result) {
  switch (result) {
#define DESCRIBE(name, value, meaning)                                         \
  case name:                                                                   \
    return {#name, meaning};
    SIMULATOR_RESULTS(DESCRIBE)
#undef DESCRIBE
  }
  return {};
}

} // namespace simulator::driver

using namespace simulator::driver;

int cuGetErrorName(int result, const char **name) {
  return callUninitialized(__func__, [&] {
    output(name) = describe(result).first;
    require(*name, CUDA_ERROR_INVALID_VALUE);
  });
}

int cuGetErrorString(int result, const char **meaning) {
  return callUninitialized(__func__, [&] {
    output(meaning) = describe(result).second;
    require(*meaning, CUDA_ERROR_INVALID_VALUE);
  });
}
