// Files that are written whole or not at all, for executables, libIngot and
// Python alike. Until it is committed such a file has no name, so that even
// SIGKILL leaves nothing behind. Where the file system cannot do that, it has a
// hidden one. Each function that can fail returns 0 or an error number.

#ifndef INGOT_RUNTIME_PROGRAM_PENDING_H
#define INGOT_RUNTIME_PROGRAM_PENDING_H

// NOLINTBEGIN: this is C, which C++ files also include.

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Starts zeroed.
typedef struct IngotPending {
  /// The caller's, which must outlive this.
  const char *path;
  bool isOpen;
  int file;
  /// The hidden names, or null, of this file and of the one that it replaces.
  char *hidden, *earlier;
} IngotPending;

/// Fails with EEXIST if `path` is something other than a regular file.
int ingot_rt_pending_open(IngotPending *pending, const char *path,
                          unsigned mode);
int ingot_rt_pending_write(IngotPending *pending, const void *bytes,
                           size_t size);
/// Gives up the descriptor ahead of a commit, and takes a hidden name instead.
int ingot_rt_pending_close(IngotPending *pending);

/// Puts the files in their places, or sets `failed` to the one that could not
/// be. A kill half way leaves some missing, but never old ones beside new ones.
int ingot_rt_pending_commit(IngotPending *files, size_t count, size_t *failed);

/// Ends each one, committed or not.
void ingot_rt_pending_discard(IngotPending *pending);

/// As strerror, for these functions.
const char *ingot_rt_pending_reason(int failure);

#ifdef __cplusplus
}
#endif

// NOLINTEND

#endif // INGOT_RUNTIME_PROGRAM_PENDING_H
