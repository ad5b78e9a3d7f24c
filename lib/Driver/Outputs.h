// The files that the commands write. A path of "-" is standard output.

#ifndef INGOT_LIB_DRIVER_OUTPUTS_H
#define INGOT_LIB_DRIVER_OUTPUTS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace ingot {

/// Checks, before any work is done, that each of `writes` can be written, and
/// is neither one of `reads` nor another of `writes`.
llvm::Error checkOutputPaths(llvm::ArrayRef<std::string> writes,
                             llvm::ArrayRef<std::string> reads);

/// Writes the file whole or not at all. A device or a pipe is written into.
llvm::Error writeText(llvm::StringRef path,
                      llvm::function_ref<void(llvm::raw_ostream &)> print);

} // namespace ingot

#endif // INGOT_LIB_DRIVER_OUTPUTS_H
