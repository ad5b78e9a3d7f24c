// Which input elements make up each output element, along one axis of a Resize.

#ifndef INGOT_LIB_IMPORT_OPS_SAMPLING_H
#define INGOT_LIB_IMPORT_OPS_SAMPLING_H

#include "ingot/Import/TensorBuilder.h"

#include <vector>

namespace ingot::importer {

/// The rounding of the first versions: up where the axis shrinks, or else down.
inline constexpr llvm::StringLiteral kRoundsByScale = "by_scale";

/// Resize's attributes, spelt as ONNX spells them.
struct SamplingMode {
  llvm::StringRef interpolation, coordinates, rounding;
  double cubicCoefficient;
  bool excludesOutside, antialiases;
};

struct ResizedAxis {
  Dim from, to;
  /// It differs from `to / from` where the model gives a scale, and is 0 where
  /// that quotient is dynamic.
  double scale;
  /// The part of the input that `tf_crop_and_resize` reads, as fractions.
  double cropStart = 0, cropEnd = 1;
  /// float64 scalars that stand for the scale, and for those two, where these
  /// depend on data.
  Tensor givenScale = {}, givenStart = {}, givenEnd = {};

  /// Whether its taps can be tabulated.
  bool isStatic() const {
    return from.isStatic() && to.isStatic() && !givenScale && !givenStart;
  }
};

/// One term of every output element's weighted sum.
struct Tap {
  std::vector<int64_t> indices;
  std::vector<double> weights;
};

/// Where each output element lies in the input.
std::vector<double> sourceCoordinates(const SamplingMode &mode,
                                      const ResizedAxis &axis);

/// Every index is in range. A single tap has weights of 1.
std::vector<Tap> computeTaps(const SamplingMode &mode, const ResizedAxis &axis);

/// A Tap along a dynamic axis: two vectors that each run computes.
struct RunTimeTap {
  Tensor indices, weights;
};

/// The weights are float64, and absent for a single tap.
std::vector<RunTimeTap> computeTaps(TensorBuilder &b, const SamplingMode &mode,
                                    const ResizedAxis &axis);

/// The taps of an antialiasing filter, whose number each run decides: matrices
/// with a row for each output element.
RunTimeTap computeWideTaps(TensorBuilder &b, const SamplingMode &mode,
                           const ResizedAxis &axis);

/// A vector of float64.
Tensor sourceCoordinates(TensorBuilder &b, const SamplingMode &mode,
                         const ResizedAxis &axis);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_OPS_SAMPLING_H
