// Reads images between their pixels, at places that a run computes.

#ifndef INGOT_LIB_IMPORT_OPS_INTERPOLATION_H
#define INGOT_LIB_IMPORT_OPS_INTERPOLATION_H

#include "ingot/Import/TensorBuilder.h"

namespace ingot::importer {

struct Interpolation {
  /// How many pixels along each axis make up a sample.
  enum Filter : uint8_t { Nearest = 1, Linear = 2, Cubic = 4 };
  /// What lies outside an image. A mirror stands on the outer pixels' centres,
  /// or on their outer edges.
  enum Outside : uint8_t { Zeros, Border, MirrorAtCentres, MirrorAtEdges };

  Filter filter = Linear;
  Outside outside = Zeros;
};

/// Samples `images`, which is `[count, extents..., channels]`. `which` picks
/// the image, and `coordinates` has a float tensor for each of the extents, in
/// pixels. These all broadcast to a shape, to which the result adds the
/// channels. It is in the type of the coordinates, unless the filter is
/// `Nearest`, which keeps that of the images.
Tensor sampleImages(TensorBuilder &b, Tensor images, Tensor which,
                    llvm::ArrayRef<Tensor> coordinates, Interpolation how);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_OPS_INTERPOLATION_H
