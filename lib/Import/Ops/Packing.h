// Sequences as tensors, for when only a run knows their length or a position.
//
//   [a: 2x3, b: 2x3]   ->   data 2x2x3
//   [a: 2x3, b: 2x5]   ->   data 8x2, ends [3, 8], axis 1

#ifndef INGOT_LIB_IMPORT_OPS_PACKING_H
#define INGOT_LIB_IMPORT_OPS_PACKING_H

#include "ingot/Import/Node.h"

namespace ingot::importer {

/// The one element of an integer or bool tensor, which must not be negative. It
/// becomes a late symbol if it depends on data.
Dim scalarDim(const Node &node, TensorBuilder &b, Tensor x,
              llvm::StringRef name, int64_t typical);

/// A transpose that takes axis `from` to `to`, and keeps the others' order.
Tensor moveAxis(TensorBuilder &b, Tensor x, int64_t from, int64_t to);

/// `rows` and then `row`, or the other way round, along axis 0. They must agree
/// in the other extents unless `rows` has none.
Tensor addRows(TensorBuilder &b, Tensor rows, Tensor row, bool inFront,
               llvm::StringRef demand);

/// `list` is not empty.
PackedSequence pack(TensorBuilder &b, const Sequence &list);
/// Of a sequence with `ends`, the extent along `axis` is that of all together.
Shape elementShape(const PackedSequence &sequence);
/// The same sequence, in the form whose elements may differ along `axis`.
PackedSequence withEnds(TensorBuilder &b, const PackedSequence &sequence,
                        int64_t axis);
/// The elements along a new axis 0. A run fails if they differ in shape.
Tensor stacked(TensorBuilder &b, const PackedSequence &sequence);

/// Each position is known to be in range.
Tensor elementAt(TensorBuilder &b, const PackedSequence &sequence,
                 Dim position);
PackedSequence inserted(TensorBuilder &b, PackedSequence sequence, Dim position,
                        Tensor x);
PackedSequence erased(TensorBuilder &b, PackedSequence sequence, Dim position);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_OPS_PACKING_H
