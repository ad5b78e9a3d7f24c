// How an op describes itself to the `fuse` stage.

#ifndef INGOT_DIALECT_INGOT_TRANSFORMS_FUSION_INTERFACES_H
#define INGOT_DIALECT_INGOT_TRANSFORMS_FUSION_INTERFACES_H

#include "mlir/IR/DialectRegistry.h"
#include "mlir/IR/OpDefinition.h"

#include <string>

namespace ingot {

enum class FusionRole {
  /// Runs alone in a kernel.
  Opaque,
  /// Stays in the function, outside every kernel.
  Outside,
  /// Gives its one operand another shape at no cost. Stays outside unless its
  /// operand is computed by the loads of the kernel that reads it.
  View,
  /// Picks elements of its one operand, or makes them from their position, so
  /// its users' loads can do its work.
  Movement,
  /// A movement that a producer's stores can do as well.
  Permutation,
  /// Computes each element from those at the same position, with broadcasting.
  Map,
  /// Combines elements along axes that stay in the result with extent 1.
  Reduction,
  /// Work that a kernel is built around. Only lookups share one, and the two
  /// products of attention.
  Anchor,
};

/// What the loads of an operand can compute. Each includes those before it.
enum class Absorbs {
  /// The operand must lie in memory.
  Nothing,
  /// Movements that leave the last axis last, since vectors run along it.
  Rows,
  /// Any movement, and views between movements.
  Movement,
  /// Also a cheap map with a broadcast operand.
  Gates,
  /// Also a cheap map without one, or behind a view.
  Maps,
};

/// The cost of a map that no load should compute.
inline constexpr int kCostly = 100;

/// The attributes of an `ingot.kernel`.
struct KernelLabel {
  std::string kind = "elementwise";
  /// If empty, the type of the kernel's first result.
  std::string problem;
  /// If empty, the kind.
  std::string algorithm;
};

} // namespace ingot

#include "ingot/Dialect/Ingot/Transforms/Fusion/Interfaces.h.inc"

namespace ingot {

/// The role of any op. Constants are outside.
FusionRole fusionRole(mlir::Operation *op);

/// Implements FusionOpInterface for the dialect's own ops.
void registerFusionModels(mlir::DialectRegistry &registry);

} // namespace ingot

#endif // INGOT_DIALECT_INGOT_TRANSFORMS_FUSION_INTERFACES_H
