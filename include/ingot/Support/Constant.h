// The one way to read and to make a constant tensor.
//
// Attributes are never freed, so only small tensors are `dense`. Weights are
// resource blobs, which `releaseDeadConstants` gives back. Either way the bytes
// are in row-major order, and an `i1` takes a byte.

#ifndef INGOT_SUPPORT_CONSTANT_H
#define INGOT_SUPPORT_CONSTANT_H

#include "mlir/IR/AsmState.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"

namespace ingot {

/// Tensors up to this many elements are `dense`, and ops' folders compute them.
inline constexpr int64_t kSmallConstantElements = 64;

int64_t elementBytes(mlir::Type elementType);
int64_t sizeInBytes(mlir::ShapedType type);

/// The bytes of a constant. They live as long as this object and the blob do.
class ConstantData {
public:
  explicit ConstantData(mlir::ElementsAttr value);

  llvm::ArrayRef<char> bytes() const;
  /// The element at a row-major position, as an integer or a float attribute.
  mlir::TypedAttr at(int64_t position) const;

private:
  mlir::ShapedType type;
  llvm::ArrayRef<char> stored;
  /// Splats and `i1` are stored compactly, and are expanded into this.
  std::vector<char> expanded;
};

/// Makes a constant whose 64-byte-aligned, zeroed bytes `fill` writes.
mlir::ElementsAttr
makeConstant(mlir::RankedTensorType type,
             llvm::function_ref<void(llvm::MutableArrayRef<char>)> fill);

/// Makes a constant that takes over `blob`, which may be a mapped file.
mlir::ElementsAttr makeConstant(mlir::RankedTensorType type,
                                mlir::AsmResourceBlob blob);

/// The same elements under another shape. A blob is shared, not copied.
mlir::ElementsAttr reshapeConstant(mlir::ElementsAttr value,
                                   mlir::RankedTensorType type);

/// Frees the blob of `value`. Nothing may refer to it afterwards, and that
/// includes the constants that were reshaped from it or to it.
void releaseConstant(mlir::ElementsAttr value);

/// Runs `change`, and frees the blobs that `root` referred to before it and no
/// longer does. Blobs that others hold are left alone.
mlir::LogicalResult
releaseDeadConstants(mlir::Operation *root,
                     llvm::function_ref<mlir::LogicalResult()> change);

} // namespace ingot

#endif // INGOT_SUPPORT_CONSTANT_H
