#ifndef INGOT_LIB_IMPORT_OPS_WINDOW_H
#define INGOT_LIB_IMPORT_OPS_WINDOW_H

#include "ingot/Import/Node.h"

namespace ingot::importer {

/// The attributes that convolutions and pools share, by spatial axis.
struct Window {
  Ints kernel, strides, dilations, low, high;
  /// Padding that the ops cannot hold, because `auto_pad` makes it depend on a
  /// dynamic extent. It is 0 on the other axes.
  Shape extraLow, extraHigh;
  llvm::StringRef autoPad;

  /// Reads them, with `pads` as the node gives them.
  Window(const Node &node, llvm::ArrayRef<int64_t> kernel);

  /// How far the window reaches along an axis.
  int64_t span(size_t axis) const {
    return (kernel[axis] - 1) * dilations[axis] + 1;
  }
  bool padsToSame() const { return autoPad.starts_with("SAME"); }
  /// Divides `total` between the two ends, as `auto_pad` says.
  void distribute(size_t axis, int64_t total);

  /// Applies `auto_pad` for sliding over `extents`, and returns the number of
  /// positions on each axis. With `roundsUp`, the last may overhang `high`.
  Shape slideOver(TensorBuilder &b, llvm::ArrayRef<Dim> extents, bool roundsUp);
  /// The `high` with which rounding down gives those positions for any extent.
  int64_t highRoundingUp(size_t axis) const {
    return std::min(high[axis] + strides[axis] - 1, span(axis) - 1);
  }
  /// Applies `extraLow` and `extraHigh`.
  Tensor padExtra(TensorBuilder &b, Tensor x, mlir::TypedAttr value) const;

private:
  void padToSame(TensorBuilder &b, size_t axis, Dim extent);
};

/// These read a convolution, whose input `index` holds its weights.
Window readConvWindow(const Node &node, size_t index = 1);
int64_t readConvGroups(const Node &node, size_t index = 1);
/// The image, whose channels must be as many as `expected`.
Tensor readConvImage(const Node &node, TensorBuilder &b, Dim expected,
                     size_t index = 1);

/// `a / divisor`, rounded down. A dynamic divisor makes it a late symbol.
Dim quotient(TensorBuilder &b, Dim a, Dim divisor, llvm::StringRef name);

/// A list attribute of `count` entries that are at least `least`, which is also
/// what they all are if it is absent.
Ints spatialAttribute(const Node &node, llvm::StringRef name, size_t count,
                      int64_t least);

/// The second output of the MaxPool `node`, whose first is `maxima`.
Tensor positionsOfMaxima(const Node &node, TensorBuilder &b, Tensor maxima);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_OPS_WINDOW_H
