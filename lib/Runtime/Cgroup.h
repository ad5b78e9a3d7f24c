// The limits that a process's control groups set, in version 1 or 2. Each is
// the tightest of the groups in the file `membership` and of their ancestors,
// under the folder `root`.

#ifndef INGOT_RUNTIME_CGROUP_H
#define INGOT_RUNTIME_CGROUP_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define INGOT_CGROUP_MEMBERSHIP "/proc/self/cgroup"
#define INGOT_CGROUP_ROOT "/sys/fs/cgroup"

/// The quota of CPU time, in CPUs and rounded up; or INT64_MAX.
int64_t ingot_rt_cgroup_cpus(const char *membership, const char *root);
/// The bytes of memory, without swap; or INT64_MAX.
int64_t ingot_rt_cgroup_bytes(const char *membership, const char *root);

#ifdef __cplusplus
}
#endif

#endif // INGOT_RUNTIME_CGROUP_H
