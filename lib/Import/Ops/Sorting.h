// Sorting, for the ops that rank or group elements. It has a thread for every
// few elements, and takes O(n log keep).

#ifndef INGOT_LIB_IMPORT_OPS_SORTING_H
#define INGOT_LIB_IMPORT_OPS_SORTING_H

#include "ingot/Import/Routine.h"

namespace ingot::importer {

/// A signed integer of 32 or 64 bits that orders as `x` does. The two zeros are
/// equal, and so are all NaNs, which come after infinity.
Scalar sortKey(Scalar x);

/// One int64 that orders by a key of 32 bits, and then by a position that fits
/// in as many.
Scalar packKey(Scalar key, Scalar position);
Scalar packedPosition(Scalar packed);

/// Rows of int64 items to sort, of which no two in a row tie.
struct Sort {
  Dim rows, length;
  /// How many of the first of each row are wanted.
  Dim keep;
  llvm::function_ref<Scalar(Scalar row, Scalar position)> item;
  llvm::function_ref<Scalar(Scalar row, Scalar a, Scalar b)> precedes;
};

/// Sorts at the top of `r`. Returns what reads the item of a row and a rank.
std::function<Scalar(Scalar, Scalar)> sortRows(Routine &r, const Sort &sort);

/// For each row of a matrix of `sortKey`s, the positions of its `keep` lowest
/// from the lowest up. Of equal keys the earlier comes first.
Tensor lowestPositions(TensorBuilder &b, Tensor keys, Dim keep);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_OPS_SORTING_H
