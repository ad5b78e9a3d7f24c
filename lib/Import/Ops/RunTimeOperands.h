// Operands that decide extents, where only the run knows their values. Small
// maps bring them into range, and one bind for the node makes them symbols.

#ifndef INGOT_LIB_IMPORT_OPS_RUNTIMEOPERANDS_H
#define INGOT_LIB_IMPORT_OPS_RUNTIMEOPERANDS_H

#include "ingot/Import/Node.h"

namespace ingot::importer {

/// The elements of a list, as far as they are known.
using SomeDims = llvm::SmallVector<std::optional<Dim>>;

/// Of an input, whose length must be static.
SomeDims someDims(const Node &node, TensorBuilder &b, size_t index);

/// A rule for an operand's values: at most `most` of the bools `marks` are
/// true. A run that breaks it fails with `demand`, and their count as `name`.
struct ValueRule {
  Tensor marks;
  llvm::StringRef name;
  std::string demand;
  int64_t most = 0;
};

/// Completes `known` with late symbols for the other elements of `list`, which
/// have the given names and typical values. The same bind checks `rules`. An
/// element that is no extent is reported before them.
Shape bindRest(TensorBuilder &b, Tensor list, const SomeDims &known,
               llvm::ArrayRef<std::string> names,
               llvm::ArrayRef<int64_t> typical,
               llvm::ArrayRef<ValueRule> rules = {});

/// A whole float64 as an int64 for a bind, which refuses it if it is NaN or
/// too large.
Scalar toExtent(Scalar x, ElementType int64);

// Each of these takes the node that it is named for.

/// The result's shape, with each 0 and -1 resolved.
Shape bindReshape(const Node &node, TensorBuilder &b);
/// `starts` and `sizes` hold what is known of them, for each of `axes`.
Tensor sliceAtRunTime(const Node &node, TensorBuilder &b,
                      llvm::ArrayRef<int64_t> axes, SomeDims starts,
                      const SomeDims &sizes, llvm::ArrayRef<int64_t> steps);
/// What each of the pads adds, and what it crops.
std::pair<Shape, Shape> bindPads(const Node &node, TensorBuilder &b);
Tensor rangeAtRunTime(const Node &node, TensorBuilder &b);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_OPS_RUNTIMEOPERANDS_H
