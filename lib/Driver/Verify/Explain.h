// What `ingot verify` prints.

#ifndef INGOT_LIB_DRIVER_VERIFY_EXPLAIN_H
#define INGOT_LIB_DRIVER_VERIFY_EXPLAIN_H

#include "Search.h"

namespace ingot::verification {

struct Explainer {
  const Graph &graph;
  /// Those of the real build.
  llvm::ArrayRef<KernelCall> kernels;
  Limits limits;
  llvm::StringRef precision;
  llvm::raw_ostream &os;

  /// A row for each of `names`, whether or not it was compared.
  void printVerdicts(const Names &names, const Differences &measured) const;
  void printFinding(const Finding &finding) const;
  /// A row for each measured tensor, in the order of the nodes.
  void printNodes(const Differences &measured) const;
  /// The few nodes that add the most to the error of their inputs.
  void printGrowth(const Differences &measured) const;

private:
  bool exceedsHalf(const Difference &difference) const;
  void printCauses(const Finding &finding) const;
};

} // namespace ingot::verification

#endif // INGOT_LIB_DRIVER_VERIFY_EXPLAIN_H
