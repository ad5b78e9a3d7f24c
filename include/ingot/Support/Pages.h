// Lets a large constant take memory only for the part of it that is needed.

#ifndef INGOT_SUPPORT_PAGES_H
#define INGOT_SUPPORT_PAGES_H

#include "llvm/ADT/ArrayRef.h"

namespace ingot {

/// Zeroes memory of the heap. If there is much of it, each page is given back,
/// and takes no room until it is written again.
void clearPages(llvm::MutableArrayRef<char> bytes);

/// Unloads the pages that lie within `bytes`, of a read-only mapping of a file.
/// They can still be read.
void unloadPages(llvm::ArrayRef<char> bytes);

} // namespace ingot

#endif // INGOT_SUPPORT_PAGES_H
