// Which algorithms a convolution has, and what it and they are called.

#ifndef INGOT_DIALECT_INGOT_TRANSFORMS_CONV_ALGORITHMS_H
#define INGOT_DIALECT_INGOT_TRANSFORMS_CONV_ALGORITHMS_H

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Target/Cost.h"

#include <optional>
#include <string>

namespace ingot {

/// The key of a convolution in schedule files, such as
/// `conv nhwc 1x56x56x64xf32 3x3x64x64 s1x1 d1x1 p1,1,1,1 g1`: the input, the
/// weights, strides, dilations, low and then high padding, and groups.
std::string describeProblem(ConvOp conv);

/// With the typical values of dynamic extents.
ConvShape convShapeOf(ConvOp conv);

/// What `algorithm` needs and `conv` lacks, or nothing if it is valid there.
std::optional<llvm::StringRef> missingRequirement(ConvOp conv,
                                                  ConvAlgorithm algorithm);

/// The algorithms that can compute `conv`. `Direct` is always among them.
llvm::SmallVector<ConvAlgorithm> validAlgorithms(ConvOp conv);

/// What the report and schedule files call `algorithm` when it runs `conv`.
llvm::StringRef algorithmName(ConvOp conv, ConvAlgorithm algorithm);

/// The algorithms that a name allows: one, all of Winograd's for "winograd",
/// and none for a name that is unknown.
llvm::SmallVector<ConvAlgorithm> algorithmsNamed(llvm::StringRef name);

} // namespace ingot

#endif // INGOT_DIALECT_INGOT_TRANSFORMS_CONV_ALGORITHMS_H
