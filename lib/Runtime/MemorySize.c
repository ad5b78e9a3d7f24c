#include "MemorySize.h"

#include "Libc.h"

/// Less than this is not worth asking about.
enum { kLargeBytes = 256 << 20 };

static bool exceeds(size_t bytes, const char *memoryKey, const char *swapKey) {
  if (bytes < kLargeBytes)
    return false;
  int file = open("/proc/meminfo", O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return false;
  char text[2048];
  long length = read(file, text, sizeof text - 1);
  close(file);
  text[length > 0 ? length : 0] = 0;
  const char *memory = strstr(text, memoryKey), *swap = strstr(text, swapKey);
  if (!memory || !swap)
    return false;
  long kilobytes = strtol(memory + strlen(memoryKey), NULL, 10) +
                   strtol(swap + strlen(swapKey), NULL, 10);
  return bytes / 1024 > (size_t)kilobytes;
}

bool ingot_rt_exceeds_all_memory(size_t bytes) {
  return exceeds(bytes, "MemTotal:", "SwapTotal:");
}

bool ingot_rt_exceeds_free_memory(size_t bytes) {
  return exceeds(bytes, "MemAvailable:", "SwapFree:");
}
