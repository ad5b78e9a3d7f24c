// The steps that the attention ops share. Heads are always laid out as
// `[batch, heads, length, width]`.

#ifndef INGOT_LIB_IMPORT_OPS_ATTENTION_H
#define INGOT_LIB_IMPORT_OPS_ATTENTION_H

#include "ingot/Import/Node.h"

namespace ingot::importer {

/// Splits `[batch, length, heads * width]` into as many heads as `attribute`
/// says. `what` names `x` in a refusal.
Tensor splitHeads(const Node &node, TensorBuilder &b, Tensor x,
                  llvm::StringRef attribute, llvm::StringRef what);
Tensor mergeHeads(TensorBuilder &b, Tensor x);

/// The product of each query with each key, in at least float32, times `scale`
/// or else one over the root of the width.
Tensor scoreKeys(TensorBuilder &b, Tensor queries, Tensor keys,
                 std::optional<double> scale);
/// Squashes the scores into (-cap, cap), if `cap` is positive.
Tensor capScores(TensorBuilder &b, Tensor scores, double cap);
/// `score`, or minus infinity.
Scalar keptIf(Scalar condition, Scalar score);
/// A softmax in which a row that is all masked gives zeros.
Tensor weigh(TensorBuilder &b, Tensor scores);
/// The weighted sums of the values, in the type of `queries`.
Tensor mixValues(TensorBuilder &b, Tensor weights, Tensor values,
                 Tensor queries);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_OPS_ATTENTION_H
