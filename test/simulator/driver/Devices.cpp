// Devices, as the environment describes them, and their primary contexts.

#include "Driver.h"

#include <algorithm>
#include <cstdio>

using namespace simulator::driver;

int simulator::driver::deviceCapability() {
  return setting("INGOT_SIM_CAPABILITY", 90);
}

size_t simulator::driver::maxSharedBytes() {
  int capability = deviceCapability();
  if (capability < 70)
    return kDefaultSharedBytes;
  if (capability < 75)
    return 96 << 10;
  if (capability < 80)
    return 64 << 10;
  if (capability == 80 || capability == 87)
    return 163 << 10;
  return capability >= 90 && capability < 120 ? 227 << 10 : 99 << 10;
}

std::map<std::string, uint64_t> Context::resources() const {
  return {{"allocations", deviceBlocks.size()},
          {"pinned_allocations", pinnedBlocks.size()},
          {"streams", streams.size()},
          {"events", events.size()},
          {"graphs", graphs.size()},
          {"graph_executables", executables.size()},
          {"modules", modules.size()}};
}

static int deviceCount() { return setting("INGOT_SIM_DEVICES", 1); }

static void checkDevice(int device) {
  require(device >= 0 && device < deviceCount(), CUDA_ERROR_INVALID_DEVICE);
}

static int deviceAttribute(int attribute) {
  switch (attribute) {
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    return 1024;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK:
    return kDefaultSharedBytes;
  case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
    return 32;
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
    return 108;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
    return deviceCapability() / 10;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
    return deviceCapability() % 10;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
    return maxSharedBytes();
  }
  throw Refusal{CUDA_ERROR_NOT_SUPPORTED, "the attribute is not simulated"};
}

int cuInit(unsigned flags) {
  return callUninitialized(__func__, [&] {
    require(flags == 0, CUDA_ERROR_INVALID_VALUE, "the flags must be 0");
    require(deviceCount() > 0, CUDA_ERROR_NO_DEVICE);
    state().initialized = true;
  });
}

int cuDriverGetVersion(int *version) {
  return callUninitialized(__func__, [&] {
    output(version) = setting("INGOT_SIM_DRIVER_VERSION", 13000);
  });
}

int cuDeviceGetCount(int *count) {
  return call(__func__, [&] { output(count) = deviceCount(); });
}

int cuDeviceGet(int *device, int ordinal) {
  return call(__func__, [&] {
    checkDevice(ordinal);
    output(device) = ordinal;
  });
}

int cuDeviceGetName(char *name, int length, int device) {
  return call(__func__, [&] {
    checkDevice(device);
    require(length > 0, CUDA_ERROR_INVALID_VALUE, "the buffer is empty");
    std::snprintf(&output(name), length, "Simulated GPU");
  });
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  return call(__func__, [&] {
    checkDevice(device);
    output(value) = deviceAttribute(attribute);
  });
}

int cuDevicePrimaryCtxRetain(CUcontext *handle, int device) {
  return call(__func__, [&] {
    checkDevice(device);
    Context &context = state().contexts[device];
    output(handle) = reinterpret_cast<CUcontext>(&context);
    context.device = device;
    ++context.references;
  });
}

int cuDevicePrimaryCtxRelease_v2(int device) {
  return call(__func__, [&] {
    auto found = state().contexts.find(device);
    require(found != state().contexts.end() && found->second.references > 0,
            CUDA_ERROR_INVALID_CONTEXT, "the context is not retained");
    Context &context = found->second;
    if (--context.references > 0)
      return;
    // After a fault nothing could be released in any other way.
    if (context.fault == CUDA_SUCCESS)
      for (const auto &[kind, count] : context.resources())
        state().abandoned += count;
    // Waiting work refers to streams, and so would keep them alive.
    for (const auto &stream : context.allStreams())
      stream->queue.clear();
    context = Context();
  });
}

int cuCtxPushCurrent_v2(CUcontext handle) {
  return call(__func__, [&] {
    auto *context = reinterpret_cast<Context *>(handle);
    require(std::ranges::any_of(
                state().contexts,
                [&](const auto &entry) { return &entry.second == context; }),
            CUDA_ERROR_INVALID_CONTEXT, "there is no such context");
    state().stackOfThread[thisThread()].push_back(context);
  });
}

int cuCtxPopCurrent_v2(CUcontext *handle) {
  return call(__func__, [&] {
    auto &stack = state().stackOfThread[thisThread()];
    require(!stack.empty(), CUDA_ERROR_INVALID_CONTEXT,
            "this thread has no current context");
    if (handle)
      *handle = reinterpret_cast<CUcontext>(stack.back());
    stack.pop_back();
  });
}

int cuCtxGetCurrent(CUcontext *handle) {
  return call(__func__, [&] {
    auto &stack = state().stackOfThread[thisThread()];
    output(handle) =
        stack.empty() ? nullptr : reinterpret_cast<CUcontext>(stack.back());
  });
}
