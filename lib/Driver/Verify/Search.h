// Finds where a difference starts.
//
// Returning an inner tensor changes the program: it may split a kernel, undo a
// fold or move a transpose, and the fault may go with it. So the search begins
// with tensors that the real build stores anyway, and believes a build only if
// the fault still shows in it.

#ifndef INGOT_LIB_DRIVER_VERIFY_SEARCH_H
#define INGOT_LIB_DRIVER_VERIFY_SEARCH_H

#include "Prober.h"

namespace ingot::verification {

/// What lies between a tensor and the nearest measured ones before it.
struct Region {
  std::string tensor;
  /// In the graph's order. The last computes `tensor`.
  std::vector<size_t> nodes;
  /// The measured tensors that those read, and the others that they compute.
  Names inputs, inner;
};

Region regionOf(const Graph &graph, const Differences &measured,
                const std::string &tensor);

/// Walks back from the wrong ones of `roots` through wrong tensors, to the
/// earliest whose inputs are right. At least one root must be wrong.
Region findOrigin(const Graph &graph, const Differences &measured,
                  const Names &roots, const Limits &limits);

struct Finding {
  Region origin;
  Differences measured;
  /// Inner tensors of the origin: when one is returned, the fault is gone.
  Names shy;
};

/// `real` is how the real build differs from the reference.
Finding search(const Graph &graph, Prober &prober, const Differences &real,
               const Limits &limits);

/// Measures every tensor that the real build stores, and its outputs.
mlir::FailureOr<Differences> survey(const Graph &graph, Prober &prober);

/// Whether a build that shows `probed` has about the error of one with `real`.
bool persists(const Difference &real, const Difference &probed,
              const Limits &limits);

} // namespace ingot::verification

#endif // INGOT_LIB_DRIVER_VERIFY_SEARCH_H
