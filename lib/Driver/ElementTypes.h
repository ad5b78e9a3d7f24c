// Element types by NumPy's names, as files and artifacts spell them.

#ifndef INGOT_LIB_DRIVER_ELEMENTTYPES_H
#define INGOT_LIB_DRIVER_ELEMENTTYPES_H

#include "mlir/IR/Types.h"

#include <string>

namespace ingot {

/// Such as "float32". A type that NumPy lacks keeps MLIR's name.
std::string elementTypeName(mlir::Type type, bool isUnsigned);

/// The inverse, or null. Unsigned integers get unsigned types.
mlir::Type parseElementType(llvm::StringRef name, mlir::MLIRContext &context);

} // namespace ingot

#endif // INGOT_LIB_DRIVER_ELEMENTTYPES_H
