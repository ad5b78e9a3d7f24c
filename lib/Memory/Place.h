#ifndef INGOT_LIB_MEMORY_PLACE_H
#define INGOT_LIB_MEMORY_PLACE_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"

#include <optional>

namespace ingot {

/// Where the elements of a tensor lie in a buffer. Axes of extent 1 have no
/// stride of their own, so places that hold the same elements compare equal.
class Place {
public:
  /// All of the buffer that belongs to `owner`, in row-major order.
  Place(mlir::Value owner, mlir::ShapedType type);

  /// The value whose buffer this is.
  mlir::Value owner() const { return buffer; }
  int64_t offsetBytes() const;
  mlir::MemRefType type() const;

  /// The same elements under another shape, if strides can express that.
  std::optional<Place> reshaped(llvm::ArrayRef<int64_t> newShape) const;
  /// Positions `start` to `start + extent` along `axis`.
  Place piece(int64_t axis, int64_t start, int64_t extent) const;
  /// This place followed along `axis` by `next`, if that is where `next` lies.
  std::optional<Place> joined(int64_t axis, const Place &next) const;

  bool operator==(const Place &) const = default;

private:
  void normalize();

  mlir::Value buffer;
  mlir::Type elementType;
  /// The offset and the strides count elements.
  int64_t offset = 0;
  llvm::SmallVector<int64_t> shape, strides;
};

} // namespace ingot

#endif // INGOT_LIB_MEMORY_PLACE_H
