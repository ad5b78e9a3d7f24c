// Tensors in memory, and the .npy files that hold them.

#ifndef INGOT_LINK_ARRAY_H
#define INGOT_LINK_ARRAY_H

#include "ingot/Runtime/Interface.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <memory>

namespace ingot {

/// A dense tensor in native C order that owns its 64-byte-aligned data.
class Array {
public:
  /// `elementType` is NumPy's name, as in TensorSpec.
  static llvm::Expected<Array> zeros(llvm::StringRef elementType,
                                     llvm::ArrayRef<int64_t> shape);

  /// Takes over a tensor that the runtime's allocator made.
  explicit Array(const IngotTensor &owned)
      : value(owned), storage(owned.data) {}

  llvm::StringRef elementType() const;
  llvm::ArrayRef<int64_t> shape() const {
    return {value.shape, static_cast<size_t>(value.rank)};
  }
  llvm::ArrayRef<char> bytes() const {
    return {static_cast<const char *>(value.data), value.bytes};
  }
  llvm::MutableArrayRef<char> bytes() {
    return {static_cast<char *>(value.data), value.bytes};
  }
  const IngotTensor &tensor() const { return value; }

private:
  IngotTensor value;
  std::unique_ptr<void, llvm::FreeDeleter> storage;
};

/// Reads any order and endianness. An error starts with the path, and says what
/// the file is when it is not an array.
llvm::Expected<Array> readNpy(llvm::StringRef path);

/// Writes the file whole or not at all.
llvm::Error writeNpy(llvm::StringRef path, const Array &array);

} // namespace ingot

#endif // INGOT_LINK_ARRAY_H
