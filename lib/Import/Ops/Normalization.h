// The statistics of the normalisations, for the ops that contain one.

#ifndef INGOT_LIB_IMPORT_OPS_NORMALIZATION_H
#define INGOT_LIB_IMPORT_OPS_NORMALIZATION_H

#include "ingot/Import/Node.h"

namespace ingot::importer {

/// All three are at least float32.
struct Standardized {
  Tensor values, mean, reciprocalDeviation;
};

/// Gives `x` a mean of 0 and a variance of 1. Reads the attribute `epsilon`.
Standardized standardize(const Node &node, TensorBuilder &b, Tensor x,
                         llvm::ArrayRef<int64_t> axes);
/// The same, with the mean taken to be 0.
Standardized divideByRootMeanSquare(const Node &node, TensorBuilder &b,
                                    Tensor x, llvm::ArrayRef<int64_t> axes);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_OPS_NORMALIZATION_H
