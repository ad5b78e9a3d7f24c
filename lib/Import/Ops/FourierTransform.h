// The discrete Fourier transform, as matrix products.

#ifndef INGOT_LIB_IMPORT_OPS_FOURIERTRANSFORM_H
#define INGOT_LIB_IMPORT_OPS_FOURIERTRANSFORM_H

#include "ingot/Import/Node.h"

namespace ingot::importer {

struct FourierTransform {
  /// At least 1. Shorter signals are extended with zeros.
  Dim length;
  /// How many of the results are wanted, from the first.
  Dim bins;
  /// The exponent is positive, and the result is divided by the length.
  bool isInverse = false;
  /// 1 for the real part alone.
  int64_t parts = 2;
};

/// `[rows, at most length, 1 or 2] -> [rows, bins, parts]`, in float32 or 64.
Tensor applyTransform(const Node &node, TensorBuilder &b, Tensor signals,
                      const FourierTransform &transform);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_OPS_FOURIERTRANSFORM_H
