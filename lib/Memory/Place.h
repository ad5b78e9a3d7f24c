#ifndef INGOT_LIB_MEMORY_PLACE_H
#define INGOT_LIB_MEMORY_PLACE_H

#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"

#include <optional>

namespace ingot {

/// Where the elements of a tensor lie in a buffer. Axes of extent 1 have no
/// stride of their own, so places that hold the same elements compare equal.
class Place {
public:
  /// All of the buffer that belongs to `owner`, as a row-major `tensor`.
  Place(mlir::Value owner, mlir::Type tensor);

  /// The value whose buffer this is.
  mlir::Value owner() const { return buffer; }
  Dim offsetBytes() const;
  BufferShape layout() const { return {shape, strides}; }
  mlir::MemRefType type() const;

  /// The same elements under another shape, if strides can express that.
  std::optional<Place> reshaped(llvm::ArrayRef<Dim> newShape) const;
  /// Positions `start` to `start + extent` along `axis`.
  Place piece(int64_t axis, Dim start, Dim extent) const;
  /// Position `index` along axis 0, without that axis.
  Place row(Dim index) const;
  /// This place followed along `axis` by `next`, if that is where `next` lies.
  std::optional<Place> joined(int64_t axis, const Place &next) const;

  bool operator==(const Place &) const = default;

private:
  void normalize();

  mlir::Value buffer;
  mlir::Type elementType;
  /// The offset and the strides count elements.
  Dim offset;
  Shape shape, strides;
};

} // namespace ingot

#endif // INGOT_LIB_MEMORY_PLACE_H
