// Which input elements make up each output element, along one axis of a Resize.

#ifndef INGOT_LIB_IMPORT_OPS_SAMPLING_H
#define INGOT_LIB_IMPORT_OPS_SAMPLING_H

#include "llvm/ADT/StringRef.h"

#include <vector>

namespace ingot::importer {

/// Resize's attributes, spelt as ONNX spells them.
struct SamplingMode {
  llvm::StringRef interpolation, coordinates, rounding;
  double cubicCoefficient;
  bool excludesOutside, antialiases;
};

struct ResizedAxis {
  int64_t from, to;
  /// It differs from `to / from` where the model gives a scale.
  double scale;
  /// The part of the input that `tf_crop_and_resize` reads, as fractions.
  double cropStart = 0, cropEnd = 1;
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

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_OPS_SAMPLING_H
