// Dynamic shapes: from the extents of a run's inputs to the sizes of its
// outputs and its memory. lib/Link fills in the table.

#ifndef INGOT_RUNTIME_SHAPES_H
#define INGOT_RUNTIME_SHAPES_H

#include "ingot/Runtime/Interface.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Generated. Returns the first constraint that fails, or else -1 after it has
/// written the sizes: the arena's, the scratch's, and the outputs' extents.
typedef int64_t IngotPlan(const int64_t *symbols, int64_t *sizes);
enum { kArenaSize, kScratchSize, kFirstExtent };

/// An axis of an input whose extent is a symbol.
struct IngotSymbolUse {
  int64_t symbol, input, axis;
};

struct IngotConstraint {
  const char *message;
  /// Those that it depends on.
  size_t symbolCount;
  const int64_t *symbols;
};

/// A static model has no symbols, and no plans.
struct IngotShapeTable {
  size_t symbolCount, useCount;
  /// The first use of each symbol, in order, and then the other uses.
  const struct IngotSymbolUse *uses;
  const struct IngotConstraint *const *constraints;
  /// One for each target.
  IngotPlan *const *plans;
  /// The symbols that generated code binds, which come after the inputs'.
  size_t lateCount;
  /// For `host_steps`.
  const char *const *hostSteps;
};

#pragma GCC visibility push(hidden)

extern const struct IngotShapeTable ingot_rt_shapes;

/// Sets the instance's symbols and sizes from inputs whose forms are right.
IngotStatus ingot_rt_bind_symbols(IngotInstance *instance,
                                  const IngotTensor *inputs, IngotError *error);

// These two come after that.
void ingot_rt_describe_outputs(IngotInstance *instance, IngotTensor *outputs);
IngotStatus ingot_rt_check_outputs(const IngotInstance *instance,
                                   const IngotTensor *outputs,
                                   IngotError *error);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif // INGOT_RUNTIME_SHAPES_H
