// The targets that one artifact holds code for.

#ifndef INGOT_TARGET_LEVELS_H
#define INGOT_TARGET_LEVELS_H

#include "ingot/Target/Target.h"
#include "llvm/ADT/SmallVector.h"

namespace ingot {

/// At least one target, and the best first.
using Levels = llvm::SmallVector<const Target *, 3>;

/// Reads names with commas between them, in any order. Several must be CPUs of
/// one architecture, and each of another instruction set.
llvm::Expected<Levels> lookupLevels(llvm::StringRef names);

} // namespace ingot

#endif // INGOT_TARGET_LEVELS_H
