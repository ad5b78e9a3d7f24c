#ifndef INGOT_LIB_DIALECT_INGOT_TRANSFORMS_SIMPLIFY_VIEW_H
#define INGOT_LIB_DIALECT_INGOT_TRANSFORMS_SIMPLIFY_VIEW_H

#include "ingot/Support/Dim.h"

namespace ingot {

/// What a chain of reshapes, transposes and slices makes of a tensor: its
/// elements are cut into row-major axes, which are sliced and then reordered.
///
/// A step fails if it does more than split and merge those axes, and the view
/// is then of no further use.
class View {
public:
  /// `shape` has no static 0.
  explicit View(llvm::ArrayRef<Dim> shape);

  bool reshape(llvm::ArrayRef<Dim> to);
  bool transpose(llvm::ArrayRef<int64_t> permutation);
  /// With steps of 1.
  bool slice(llvm::ArrayRef<Dim> starts, llvm::ArrayRef<Dim> sizes);

  /// A reshape to `extents`, a slice and a transpose. They give the view's own
  /// shape if any can, and otherwise its elements in order.
  struct Recipe {
    Shape extents, starts, sizes;
    llvm::SmallVector<int64_t> permutation;
  };
  Recipe recipe() const;

private:
  struct Axis {
    Dim extent, start, size;
    bool isWhole() const { return start == 0 && size == extent; }
  };
  /// Positions in `axes`.
  using Run = llvm::SmallVector<size_t, 4>;

  void insert(size_t position, Axis axis);
  void coalesce();
  /// Splits axes until each of `shape`'s is a run of them, and gives the runs.
  std::optional<llvm::SmallVector<Run>> align();

  /// In the source's order.
  llvm::SmallVector<Axis, 4> axes;
  /// Those whose size is not 1, in the result's order.
  Run order;
  Shape shape;
};

} // namespace ingot

#endif // INGOT_LIB_DIALECT_INGOT_TRANSFORMS_SIMPLIFY_VIEW_H
