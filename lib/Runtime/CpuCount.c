// The default number of threads. A container often sees every CPU of its host
// but may use the time of a few, and more threads than that get throttled.

#include "Cgroup.h"
#include "Libc.h"
#include "Pool.h"

int32_t ingot_rt_available_cpus(void) {
  CpuMask mask = {0};
  int32_t cpus = 0;
  if (sched_getaffinity(0, sizeof mask, &mask) != 0)
    return 1;
  for (size_t i = 0; i < sizeof mask / sizeof *mask.bits; ++i)
    cpus += __builtin_popcountl(mask.bits[i]);
  int64_t quota =
      ingot_rt_cgroup_cpus(INGOT_CGROUP_MEMBERSHIP, INGOT_CGROUP_ROOT);
  return quota < cpus ? (int32_t)quota : cpus;
}
