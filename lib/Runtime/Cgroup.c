#include "Cgroup.h"

#include "Machine.h"

typedef int64_t LimitOf(const char *group);

static int64_t tighter(int64_t a, int64_t b) { return a < b ? a : b; }

static bool readSetting(const char *group, const char *name, char *text,
                        size_t size) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", group, name);
  return readText(path, text, size);
}

/// No limit is written "max" in version 2, and -1 in version 1.
static int64_t cpusOf(const char *group) {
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
  return quota > 0 && period > 0 ? (quota - 1) / period + 1 : INT64_MAX;
}

/// No limit is written "max" in version 2, and as nearly 2^63 in version 1.
static int64_t bytesOf(const char *group) {
  char text[64];
  if (!readSetting(group, "memory.max", text, sizeof text) &&
      !readSetting(group, "memory.limit_in_bytes", text, sizeof text))
    return INT64_MAX;
  long bytes = strtol(text, NULL, 10);
  return bytes > 0 && (size_t)bytes < kTooManyBytes ? bytes : INT64_MAX;
}

/// `line` is "ID:CONTROLLERS:PATH", with no controllers in version 2.
static int64_t limitOfLine(char *line, const char *root, const char *controller,
                           LimitOf *limitOf) {
  char *controllers = strchr(line, ':');
  char *path = controllers ? strchr(++controllers, ':') : NULL;
  if (!path)
    return INT64_MAX;
  *path++ = 0;
  char group[PATH_MAX], wanted[16];
  snprintf(group, sizeof group, ",%s,", controllers);
  snprintf(wanted, sizeof wanted, ",%s,", controller);
  if (*controllers && !strstr(group, wanted))
    return INT64_MAX;

  // Inside a container, only the root of this path may exist.
  int64_t limit = INT64_MAX;
  for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
    *end = 0;
    snprintf(group, sizeof group, "%s/%s%s", root,
             *controllers ? controller : "", path);
    limit = tighter(limit, limitOf(group));
  }
  return limit;
}

static int64_t tightest(const char *membership, const char *root,
                        const char *controller, LimitOf *limitOf) {
  char text[8192];
  int64_t limit = INT64_MAX;
  if (!readText(membership, text, sizeof text))
    return limit;
  for (char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
    *end = 0;
    limit = tighter(limit, limitOfLine(line, root, controller, limitOf));
  }
  return limit;
}

int64_t ingot_rt_cgroup_cpus(const char *membership, const char *root) {
  return tightest(membership, root, "cpu", cpusOf);
}

int64_t ingot_rt_cgroup_bytes(const char *membership, const char *root) {
  return tightest(membership, root, "memory", bytesOf);
}
