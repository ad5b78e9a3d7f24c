#ifndef INGOT_LIB_DRIVER_PARTITION_H
#define INGOT_LIB_DRIVER_PARTITION_H

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringMap.h"

#include <memory>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace ingot {

/// An LLVM module cut into parts of similar size, which link back together.
/// The cut depends on the module alone.
///
/// A context serves one thread, so the module is kept as bitcode, from which
/// each part reads only its own functions.
class Partition {
public:
  explicit Partition(std::unique_ptr<llvm::Module> module);

  size_t size() const { return partCount; }

  /// Several threads may call this at once, each with its own context.
  std::unique_ptr<llvm::Module> load(size_t part,
                                     llvm::LLVMContext &context) const;

private:
  size_t partCount;
  /// The part that defines a symbol. Every part may have its own copy of the
  /// symbols that are not here.
  llvm::StringMap<size_t> owners;
  llvm::SmallString<0> bitcode;
};

} // namespace ingot

#endif // INGOT_LIB_DRIVER_PARTITION_H
