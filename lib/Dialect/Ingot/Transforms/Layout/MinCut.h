#ifndef INGOT_LIB_TRANSFORMS_LAYOUT_MINCUT_H
#define INGOT_LIB_TRANSFORMS_LAYOUT_MINCUT_H

#include "llvm/ADT/ArrayRef.h"

#include <cstdint>
#include <vector>

namespace ingot::layout {

/// Sets boolean variables so that a sum of charges is least, by a minimum cut
/// of a network whose source side is true.
class MinCut {
public:
  explicit MinCut(unsigned variables);

  /// Charges `cost` once if at least one of `variables` has `value`.
  void chargeIfAny(llvm::ArrayRef<unsigned> variables, bool value,
                   int64_t cost);

  /// Of the cheapest assignments, returns the one with the fewest variables
  /// true. Can be called once.
  std::vector<bool> solve();

private:
  static constexpr unsigned kNone = ~0U;

  /// Edge `i ^ 1` is the reverse of edge `i`.
  struct Edge {
    unsigned to;
    /// The next edge out of the same node.
    unsigned next;
    int64_t capacity;
  };

  unsigned addNode();
  void addEdge(unsigned from, unsigned to, int64_t capacity);
  std::vector<unsigned> distancesFromSource() const;
  void saturateShortestPaths(const std::vector<unsigned> &distances);

  unsigned variables;
  std::vector<unsigned> firstEdge;
  std::vector<Edge> edges;
  unsigned source, sink;
};

} // namespace ingot::layout

#endif // INGOT_LIB_TRANSFORMS_LAYOUT_MINCUT_H
