// What the fuzz targets share.

#ifndef INGOT_TEST_FUZZ_SUPPORT_H
#define INGOT_TEST_FUZZ_SUPPORT_H

#include "mlir/IR/MLIRContext.h"
#include "llvm/ADT/Twine.h"

#include <memory>

namespace ingot::fuzz {

/// Each target defines this. It aborts if Ingot mishandles `input`.
void test(llvm::StringRef input);

void require(bool holds, const llvm::Twine &what);

/// Writes a file in a folder of this process's own, and returns its path.
std::string saveScratch(llvm::StringRef name, llvm::StringRef contents);

/// A context on one thread, in which every stage can run.
std::unique_ptr<mlir::MLIRContext> makeContext();

} // namespace ingot::fuzz

#endif // INGOT_TEST_FUZZ_SUPPORT_H
