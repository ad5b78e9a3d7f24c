#ifndef INGOT_LIB_IMPORT_OPS_WINDOW_H
#define INGOT_LIB_IMPORT_OPS_WINDOW_H

#include "ingot/Import/Node.h"

namespace ingot::importer {

/// The attributes that convolutions and pools share, by spatial axis.
struct Window {
  Shape kernel, strides, dilations, low, high;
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
  Shape slideOver(llvm::ArrayRef<int64_t> extents, bool roundsUp);
};

/// A list attribute of `count` entries that are at least `least`, which is also
/// what they all are if it is absent.
Shape spatialAttribute(const Node &node, llvm::StringRef name, size_t count,
                       int64_t least);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_OPS_WINDOW_H
