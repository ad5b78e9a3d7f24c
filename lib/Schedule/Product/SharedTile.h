// One operand's tiles in shared memory: a slot for each step in flight.
//
// A tile is stored in lines that run the way the operand is contiguous. Readers
// take the same column of neighbouring lines at once, so the units of a line
// are permuted by an XOR with the line's number, which spreads a column over
// all the banks:
//
//   line 0:  0 1 2 3 4 5 6 7
//   line 1:  1 0 3 2 5 4 7 6
//   line 2:  2 3 0 1 6 7 4 5

#ifndef INGOT_LIB_SCHEDULE_PRODUCT_SHAREDTILE_H
#define INGOT_LIB_SCHEDULE_PRODUCT_SHAREDTILE_H

#include "../Codegen/Emitter.h"

namespace ingot {

/// A place in a tile: along the product's rows or columns, and along its terms.
struct TilePoint {
  Index outer, term;
};

struct SharedTile {
  mlir::Value memory;
  mlir::Type elementType;
  int64_t outerSize = 0, termSize = 0;
  /// Whether a line holds the terms of one row or column.
  bool isAlongTerms = true;
  /// What the swizzle keeps together, or 0 without one.
  int64_t unitBytes = 0;

  int64_t size() const { return outerSize * termSize; }
  int64_t lineSize() const { return isAlongTerms ? termSize : outerSize; }
  /// `by` elements further along the line.
  TilePoint advance(TilePoint point, const Index &by) const;

  mlir::Value address(Emitter &emitter, const Index &slot,
                      const TilePoint &point) const;
  /// These take consecutive elements of a line, aligned to their number.
  mlir::Value load(Emitter &emitter, const Index &slot, const TilePoint &point,
                   int64_t width) const;
  void store(Emitter &emitter, const Index &slot, const TilePoint &point,
             mlir::Value value) const;
};

} // namespace ingot

#endif // INGOT_LIB_SCHEDULE_PRODUCT_SHAREDTILE_H
