// The default number of threads. A container often sees every CPU of its host
// but may use the time of a few, and more threads than that get throttled.

#include "Libc.h"
#include "Pool.h"

#include <stdbool.h>

static bool readText(const char *path, char *text, size_t size) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return false;
  long length = read(file, text, size - 1);
  close(file);
  text[length > 0 ? length : 0] = 0;
  return length > 0;
}

static bool readSetting(const char *group, const char *name, char *text,
                        size_t size) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", group, name);
  return readText(path, text, size);
}

/// No limit is written "max" in version 2, and -1 in version 1.
static int32_t quotaOf(const char *group) {
  char text[64];
  long quota = 0, period = 0;
  if (readSetting(group, "cpu.max", text, sizeof text)) {
    char *rest;
    quota = strtol(text, &rest, 10);
    period = strtol(rest, NULL, 10);
  } else if (readSetting(group, "cpu.cfs_quota_us", text, sizeof text)) {
    quota = strtol(text, NULL, 10);
    if (readSetting(group, "cpu.cfs_period_us", text, sizeof text))
      period = strtol(text, NULL, 10);
  }
  if (quota <= 0 || period <= 0 || quota / period >= INT32_MAX)
    return INT32_MAX;
  return (int32_t)((quota - 1) / period + 1);
}

/// `line` is "ID:CONTROLLERS:PATH", with no controllers in version 2.
static int32_t quotaOfLine(char *line, const char *root) {
  char *controllers = strchr(line, ':');
  char *path = controllers ? strchr(++controllers, ':') : NULL;
  if (!path)
    return INT32_MAX;
  *path++ = 0;
  char group[PATH_MAX];
  snprintf(group, sizeof group, ",%s,", controllers);
  if (*controllers && !strstr(group, ",cpu,"))
    return INT32_MAX;

  // Inside a container, only the root of this path may exist.
  int32_t cpus = INT32_MAX;
  for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
    *end = 0;
    snprintf(group, sizeof group, "%s%s%s", root, *controllers ? "/cpu" : "",
             path);
    int32_t quota = quotaOf(group);
    cpus = quota < cpus ? quota : cpus;
  }
  return cpus;
}

int32_t ingot_rt_cgroup_cpus(const char *membership, const char *root) {
  char text[8192];
  int32_t cpus = INT32_MAX;
  if (!readText(membership, text, sizeof text))
    return cpus;
  for (char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
    *end = 0;
    int32_t quota = quotaOfLine(line, root);
    cpus = quota < cpus ? quota : cpus;
  }
  return cpus;
}

int32_t ingot_rt_available_cpus(void) {
  CpuMask mask = {0};
  int32_t cpus = 0;
  if (sched_getaffinity(0, sizeof mask, &mask) != 0)
    return 1;
  for (size_t i = 0; i < sizeof mask / sizeof *mask.bits; ++i)
    cpus += __builtin_popcountl(mask.bits[i]);
  int32_t quota = ingot_rt_cgroup_cpus("/proc/self/cgroup", "/sys/fs/cgroup");
  return quota < cpus ? quota : cpus;
}
