#include "Pending.h"

#include "../Libc.h"

#include <stdatomic.h>

enum { kNameRoom = 64 };

/// The folder of `path`, and then a name that is new, or else ".".
static char *beside(const char *path, bool isHidden) {
  static atomic_uint made;
  const char *slash = strrchr(path, '/');
  size_t folder = slash ? slash + 1 - path : 0;
  char *name = calloc(folder + kNameRoom, 1);
  if (!name)
    return NULL;
  memcpy(name, path, folder);
  // Processes in two containers may share a folder and a number.
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  snprintf(name + folder, kNameRoom, ".ingot-%d-%u-%lx", getpid(), made++,
           now.tv_nsec);
  if (!isHidden)
    name[folder + 1] = 0;
  return name;
}

static void forget(char **name) {
  free(*name);
  *name = NULL;
}

static int openNameless(const char *path, unsigned mode) {
  // Only through /proc can it get a name later.
  char *folder = access("/proc/self/fd", X_OK) ? NULL : beside(path, false);
  int file = folder ? open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode) : -1;
  free(folder);
  return file;
}

int ingot_rt_pending_open(IngotPending *pending, const char *path,
                          unsigned mode) {
  *pending = (IngotPending){.path = path};
  // Renaming would replace even a device.
  struct stat status;
  if (stat(path, &status) == 0) {
    if ((status.st_mode & S_IFMT) != S_IFREG)
      return EEXIST;
  } else if (errno == ENAMETOOLONG || !*path) {
    return errno;
  }
  pending->file = openNameless(path, mode);
  if (pending->file < 0) {
    pending->hidden = beside(path, true);
    if (!pending->hidden)
      return ENOMEM;
    pending->file =
        open(pending->hidden, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  }
  pending->isOpen = pending->file >= 0;
  if (pending->isOpen)
    return 0;
  int failure = errno;
  forget(&pending->hidden);
  return failure;
}

int ingot_rt_pending_write(IngotPending *pending, const void *bytes,
                           size_t size) {
  for (size_t done = 0; done < size;) {
    long written =
        write(pending->file, (const char *)bytes + done, size - done);
    if (written < 0 && errno != EINTR)
      return errno;
    done += written < 0 ? 0 : written;
  }
  return 0;
}

/// After a power cut, a rename may have reached the disk before the data. The
/// wait is only worth it where that would lose an earlier file.
static int flush(const IngotPending *pending) {
  bool replaces = pending->isOpen && access(pending->path, F_OK) == 0;
  return replaces && fsync(pending->file) != 0 && errno != EINVAL ? errno : 0;
}

static int nameAndClose(IngotPending *pending) {
  if (!pending->isOpen)
    return 0;
  if (!pending->hidden) {
    char link[kNameRoom];
    snprintf(link, sizeof link, "/proc/self/fd/%d", pending->file);
    pending->hidden = beside(pending->path, true);
    if (!pending->hidden || linkat(AT_FDCWD, link, AT_FDCWD, pending->hidden,
                                   AT_SYMLINK_FOLLOW) != 0) {
      int failure = errno;
      forget(&pending->hidden);
      return failure;
    }
  }
  pending->isOpen = false;
  return close(pending->file) == 0 ? 0 : errno;
}

int ingot_rt_pending_close(IngotPending *pending) {
  int failure = flush(pending);
  return failure ? failure : nameAndClose(pending);
}

static int setAside(IngotPending *pending) {
  pending->earlier = beside(pending->path, true);
  if (pending->earlier && rename(pending->path, pending->earlier) == 0)
    return 0;
  int failure = errno;
  forget(&pending->earlier);
  return failure == ENOENT ? 0 : failure;
}

static int putInPlace(IngotPending *pending) {
  if (rename(pending->hidden, pending->path) != 0)
    return errno;
  forget(&pending->hidden);
  return 0;
}

/// The first file is replaced in one step, while the others are out of sight.
static int exchange(IngotPending *files, size_t count, size_t *at) {
  int failure = 0;
  for (size_t i = 0; i < count && !failure; ++i)
    failure = nameAndClose(&files[ *at = i]);
  for (size_t i = 1; i < count && !failure; ++i)
    failure = setAside(&files[ *at = i]);
  for (size_t i = 0; i < count && !failure; ++i)
    failure = putInPlace(&files[ *at = i]);
  bool isFirstReplaced = !files[0].hidden && !files[0].isOpen;
  for (size_t i = 0; i < count; ++i) {
    if (files[i].earlier && !isFirstReplaced &&
        rename(files[i].earlier, files[i].path) == 0)
      forget(&files[i].earlier);
    ingot_rt_pending_discard(&files[i]);
  }
  return failure;
}

int ingot_rt_pending_commit(IngotPending *files, size_t count, size_t *failed) {
  int failure = 0;
  for (size_t i = 0; i < count && !failure; ++i)
    failure = flush(&files[ *failed = i]);
  if (failure || count == 0)
    return failure;

  // Freeing a large file is slow, so it waits until all are in place.
  int replaced = open(files[0].path, O_PATH | O_CLOEXEC);
  sigset_t all, before;
  memset(&all, 0xff, sizeof all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  failure = exchange(files, count, failed);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (replaced >= 0)
    close(replaced);
  return failure;
}

void ingot_rt_pending_discard(IngotPending *pending) {
  if (pending->isOpen)
    close(pending->file);
  pending->isOpen = false;
  if (pending->hidden)
    unlink(pending->hidden);
  if (pending->earlier)
    unlink(pending->earlier);
  forget(&pending->hidden);
  forget(&pending->earlier);
}

const char *ingot_rt_pending_reason(int failure) {
  return failure == EEXIST ? "it exists and is not a regular file"
                           : strerror(failure);
}
