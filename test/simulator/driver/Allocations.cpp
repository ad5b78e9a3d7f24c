// Device memory and pinned memory, and copies between them and the host.

#include "Driver.h"

#include <cstring>

using namespace simulator;
using namespace simulator::driver;

static size_t totalBytes() { return setting("INGOT_SIM_MEMORY", 4LL << 30); }

static size_t freeBytes(const Context &context) {
  return totalBytes() - std::min(totalBytes(), context.deviceBytes);
}

/// Addresses are above those that a process is given, far apart, and aligned to
/// the 256 bytes that CUDA promises but to no more.
static uint64_t newAddress(size_t bytes) {
  constexpr uint64_t kGap = 1 << 20;
  static uint64_t next = 0xd000'0000'0000;
  uint64_t address = next + 256;
  next += (bytes / kGap + 2) * kGap;
  return address;
}

/// All ones is a NaN in every floating-point type.
static std::unique_ptr<char[]> newBlock(size_t bytes) {
  auto block = std::make_unique_for_overwrite<char[]>(bytes);
  std::memset(block.get(), 0xff, bytes);
  return block;
}

/// The allocation that holds the range, or null.
static const DeviceMemory::value_type *
findRange(const Context &context, uint64_t address, size_t bytes = 1) {
  auto after = context.memory.upper_bound(address);
  if (after == context.memory.begin())
    return nullptr;
  const auto &entry = *std::prev(after);
  size_t offset = address - entry.first, size = entry.second.bytes;
  return offset < size && bytes <= size - offset ? &entry : nullptr;
}

static void checkRange(const Context &context, uint64_t address, size_t bytes) {
  require(findRange(context, address, bytes), CUDA_ERROR_INVALID_VALUE,
          "the range is not inside one allocation");
}

/// For work that runs, by when a graph's memory may have been freed.
static char *resolve(const Context &context, uint64_t address, size_t bytes) {
  const auto *entry = findRange(context, address, bytes);
  if (!entry)
    throw Fault(Fault::IllegalAddress, "a copy uses memory that was freed");
  return entry->second.data + (address - entry->first);
}

/// Checks the host's side of a copy, and tells whether it is pinned.
static bool checkHost(const Context &context, const void *host, size_t bytes) {
  require(host, CUDA_ERROR_INVALID_VALUE, "the host's pointer is null");
  auto address = reinterpret_cast<uint64_t>(host);
  const auto *entry = findRange(context, address);
  if (!entry)
    return false;
  require(context.pinnedBlocks.contains(entry->first), CUDA_ERROR_INVALID_VALUE,
          "the host's pointer is a device's");
  checkRange(context, address, bytes);
  return true;
}

static void copyOnDevice(Context &context, uint64_t to, uint64_t from,
                         size_t bytes, Stream &stream) {
  checkRange(context, to, bytes);
  checkRange(context, from, bytes);
  require(to == from || to + bytes <= from || from + bytes <= to,
          CUDA_ERROR_INVALID_VALUE, "the ranges overlap");
  context.enqueue(stream, [=, &context] {
    std::memmove(resolve(context, to, bytes), resolve(context, from, bytes),
                 bytes);
  });
}

/// Pageable memory is read now, except by a graph. It arrives later.
static void copyToDevice(Context &context, uint64_t to, const void *from,
                         size_t bytes, Stream &stream) {
  if (checkHost(context, from, bytes))
    return copyOnDevice(context, to, reinterpret_cast<uint64_t>(from), bytes,
                        stream);
  checkRange(context, to, bytes);
  std::string staged;
  if (!stream.capture)
    staged.assign(static_cast<const char *>(from), bytes);
  context.enqueue(stream, [=, &context, staged = std::move(staged)] {
    std::memcpy(resolve(context, to, bytes),
                staged.empty() ? from : staged.data(), bytes);
  });
}

/// Pageable memory is written before this returns, except by a graph.
static void copyToHost(Context &context, void *to, uint64_t from, size_t bytes,
                       Stream &stream) {
  if (checkHost(context, to, bytes))
    return copyOnDevice(context, reinterpret_cast<uint64_t>(to), from, bytes,
                        stream);
  checkRange(context, from, bytes);
  context.enqueue(stream, [=, &context] {
    std::memcpy(to, resolve(context, from, bytes), bytes);
  });
  if (!stream.capture)
    context.finish(stream);
}

int cuMemAlloc_v2(CUdeviceptr *pointer, size_t bytes) {
  return callInContext(__func__, [&](Context &context) {
    forbidDuringCapture();
    require(pointer && bytes, CUDA_ERROR_INVALID_VALUE, "no pointer or size");
    require(bytes <= freeBytes(context), CUDA_ERROR_OUT_OF_MEMORY);
    auto block = newBlock(bytes);
    *pointer = newAddress(bytes);
    context.memory[*pointer] = {block.get(), bytes};
    context.deviceBlocks[*pointer] = std::move(block);
    context.deviceBytes += bytes;
  });
}

int cuMemFree_v2(CUdeviceptr pointer) {
  return callInContext(__func__, [&](Context &context) {
    if (!pointer)
      return;
    forbidDuringCapture();
    require(context.deviceBlocks.contains(pointer), CUDA_ERROR_INVALID_VALUE,
            "no allocation starts there");
    context.finishAll();
    context.deviceBytes -= context.memory.extract(pointer).mapped().bytes;
    context.deviceBlocks.erase(pointer);
  });
}

int cuMemAllocHost_v2(void **pointer, size_t bytes) {
  return callInContext(__func__, [&](Context &context) {
    forbidDuringCapture();
    require(pointer && bytes, CUDA_ERROR_INVALID_VALUE, "no pointer or size");
    auto block = newBlock(bytes);
    *pointer = block.get();
    auto address = reinterpret_cast<uint64_t>(*pointer);
    context.memory[address] = {block.get(), bytes};
    context.pinnedBlocks[address] = std::move(block);
  });
}

int cuMemFreeHost(void *pointer) {
  return callInContext(__func__, [&](Context &context) {
    if (!pointer)
      return;
    forbidDuringCapture();
    auto address = reinterpret_cast<uint64_t>(pointer);
    require(context.pinnedBlocks.contains(address), CUDA_ERROR_INVALID_VALUE,
            "no pinned allocation starts there");
    context.finishAll();
    context.memory.erase(address);
    context.pinnedBlocks.erase(address);
  });
}

int cuMemGetInfo_v2(size_t *free, size_t *total) {
  return callInContext(__func__, [&](Context &context) {
    output(free) = freeBytes(context);
    output(total) = totalBytes();
  });
}

int cuMemGetAddressRange_v2(CUdeviceptr *base, size_t *bytes,
                            CUdeviceptr pointer) {
  return callInContext(__func__, [&](Context &context) {
    const auto *entry = findRange(context, pointer);
    require(entry, CUDA_ERROR_NOT_FOUND);
    if (base)
      *base = entry->first;
    if (bytes)
      *bytes = entry->second.bytes;
  });
}

int cuPointerGetAttribute(void *value, int attribute, CUdeviceptr pointer) {
  auto answer = [&](auto result) {
    output(static_cast<decltype(result) *>(value)) = result;
  };
  return call(__func__, [&] {
    for (auto &[device, context] : state().contexts) {
      const auto *entry = findRange(context, pointer);
      if (!entry)
        continue;
      switch (attribute) {
      case CU_POINTER_ATTRIBUTE_CONTEXT:
        return answer(reinterpret_cast<CUcontext>(&context));
      case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        return answer(unsigned(context.pinnedBlocks.contains(entry->first)
                                   ? CU_MEMORYTYPE_HOST
                                   : CU_MEMORYTYPE_DEVICE));
      case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        return answer(pointer);
      case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        return answer(device);
      case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        return answer(entry->first);
      case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        return answer(entry->second.bytes);
      }
      throw Refusal{CUDA_ERROR_NOT_SUPPORTED, "the attribute is not simulated"};
    }
    throw Refusal{CUDA_ERROR_INVALID_VALUE};
  });
}

/// From pageable memory even this copy may return before the data arrives, so a
/// non-blocking stream cannot rely on it.
int cuMemcpyHtoD_v2(CUdeviceptr to, const void *from, size_t bytes) {
  return callInContext(__func__, [&](Context &context) {
    if (!bytes)
      return;
    Stream &stream = *context.legacy;
    copyToDevice(context, to, from, bytes, stream);
    bool pinned = checkHost(context, from, bytes);
    context.finish(stream, stream.enqueued() - (pinned ? 0 : 1));
  });
}

int cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t bytes) {
  return callInContext(__func__, [&](Context &context) {
    if (!bytes)
      return;
    copyToHost(context, to, from, bytes, *context.legacy);
    context.finish(*context.legacy);
  });
}

int cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t bytes,
                         CUstream stream) {
  return callInContext(__func__, [&](Context &context) {
    if (bytes)
      copyToDevice(context, to, from, bytes, *context.stream(stream));
  });
}

int cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t bytes,
                         CUstream stream) {
  return callInContext(__func__, [&](Context &context) {
    if (bytes)
      copyToHost(context, to, from, bytes, *context.stream(stream));
  });
}

int cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes,
                         CUstream stream) {
  return callInContext(__func__, [&](Context &context) {
    if (bytes)
      copyOnDevice(context, to, from, bytes, *context.stream(stream));
  });
}

int cuMemsetD32Async(CUdeviceptr to, unsigned word, size_t count,
                     CUstream stream) {
  return callInContext(__func__, [&](Context &context) {
    if (!count)
      return;
    require(to % sizeof word == 0, CUDA_ERROR_INVALID_VALUE,
            "the address is not a multiple of 4");
    size_t bytes = count * sizeof word;
    checkRange(context, to, bytes);
    context.enqueue(*context.stream(stream), [=, &context] {
      char *data = resolve(context, to, bytes);
      for (size_t offset = 0; offset < bytes; offset += sizeof word)
        std::memcpy(data + offset, &word, sizeof word);
    });
  });
}
