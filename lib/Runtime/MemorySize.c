#include "MemorySize.h"

#include "Cgroup.h"
#include "Machine.h"

/// Less than this is not worth asking about.
enum { kLargeBytes = 256 << 20 };

static bool exceeds(size_t bytes, const char *memoryKey, const char *swapKey) {
  char text[2048];
  if (bytes < kLargeBytes || !readText("/proc/meminfo", text, sizeof text))
    return false;
  const char *memory = strstr(text, memoryKey), *swap = strstr(text, swapKey);
  if (!memory || !swap)
    return false;
  long kilobytes = strtol(memory + strlen(memoryKey), NULL, 10);
  // A container sees all the memory of its host.
  int64_t allowed =
      ingot_rt_cgroup_bytes(INGOT_CGROUP_MEMBERSHIP, INGOT_CGROUP_ROOT) / 1024;
  if (allowed < kilobytes)
    kilobytes = allowed;
  return bytes / 1024 >
         (size_t)(kilobytes + strtol(swap + strlen(swapKey), NULL, 10));
}

bool ingot_rt_exceeds_all_memory(size_t bytes) {
  return exceeds(bytes, "MemTotal:", "SwapTotal:");
}

bool ingot_rt_exceeds_free_memory(size_t bytes) {
  return exceeds(bytes, "MemAvailable:", "SwapFree:");
}
