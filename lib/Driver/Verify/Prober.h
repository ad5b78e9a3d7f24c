// Builds and runs a model with some of its inner tensors as further outputs:
// with the user's flags, and as the reference, which is -O0 in f32 on the host.

#ifndef INGOT_LIB_DRIVER_VERIFY_PROBER_H
#define INGOT_LIB_DRIVER_VERIFY_PROBER_H

#include "../Runnable.h"
#include "Difference.h"
#include "Graph.h"
#include "llvm/ADT/StringSet.h"

namespace ingot::verification {

/// Keeps warnings, which would repeat with every build, from being printed.
void silence(Compilation &compilation, bool errorsToo);

/// As `Runnable::open`, but random ops draw the same numbers in every build.
mlir::FailureOr<Runnable> buildRepeatable(const Options &options);
mlir::FailureOr<Runnable> buildReference(const Options &options,
                                         const Graph &graph);

llvm::Expected<Tensors> runOnce(const LoadedModel &model,
                                llvm::ArrayRef<Array> inputs, int threads);

class Prober {
public:
  /// `real` is the build that has no further outputs.
  Prober(const Options &options, const Graph &graph, const Runnable &real,
         llvm::ArrayRef<Array> inputs);

  /// The model's outputs and `names`, or failure after saying why.
  mlir::FailureOr<Tensors> run(const Names &names) const;
  mlir::FailureOr<Tensors> runReference(const Names &names) const;

  /// Compares the model's outputs and `names` with the reference's. That is
  /// slow, so a run of it also keeps `later`, if those fit. Fails silently if
  /// the model does not build or run with these outputs.
  mlir::FailureOr<Differences> measure(const Names &names, const Names &later);

  /// Whether one run may return all of these.
  bool fits(llvm::ArrayRef<std::string> names) const;
  /// Whether a kernel of the real build writes the tensor for others to read,
  /// so that returning it splits no kernel.
  bool isStored(llvm::StringRef name) const { return stored.contains(name); }

private:
  mlir::FailureOr<Tensors> runWith(const Options &chosen, Names names,
                                   bool isSilent) const;

  const Options &options;
  const Graph &graph;
  llvm::ArrayRef<Array> inputs;
  llvm::StringSet<> outputs, stored;
  /// How much larger than typical the dynamic inputs are.
  double scale = 1;
  Tensors kept;
};

} // namespace ingot::verification

#endif // INGOT_LIB_DRIVER_VERIFY_PROBER_H
