/* Preloaded, this stops a program while it writes into STOP_FOLDER. It raises
 * STOP_SIGNAL after call number STOP_COUNT of STOP_AFTER, which is "write" or
 * "rename". With NO_TMPFILE, it acts as a file system without O_TMPFILE. */

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTBEGIN: these stand in for the C library's functions. */

static void count(const char *call, const char *path) {
  static int calls;
  const char *folder = getenv("STOP_FOLDER");
  if (strcmp(call, getenv("STOP_AFTER")) == 0 &&
      strncmp(path, folder, strlen(folder)) == 0 &&
      ++calls == atoi(getenv("STOP_COUNT")))
    raise(atoi(getenv("STOP_SIGNAL")));
}

ssize_t write(int file, const void *bytes, size_t size) {
  char link[64], path[4096] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", file);
  if (readlink(link, path, sizeof path - 1) < 0)
    path[0] = 0;
  ssize_t written = syscall(SYS_write, file, bytes, size);
  count("write", path);
  return written;
}

int rename(const char *from, const char *to) {
  int result = renameat(AT_FDCWD, from, AT_FDCWD, to);
  count("rename", to);
  return result;
}

int open(const char *path, int flags, ...) {
  int isNameless = (flags & O_TMPFILE) == O_TMPFILE;
  va_list rest;
  va_start(rest, flags);
  unsigned mode = isNameless || (flags & O_CREAT) ? va_arg(rest, unsigned) : 0;
  va_end(rest);
  if (isNameless && getenv("NO_TMPFILE"))
    return errno = EOPNOTSUPP, -1;
  return openat(AT_FDCWD, path, flags, mode);
}

/* NOLINTEND */
