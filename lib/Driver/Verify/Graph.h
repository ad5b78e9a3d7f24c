// The nodes and tensors of a model as the user wrote it: those of an ONNX
// model's main graph, or the ops of an MLIR module's entry.

#ifndef INGOT_LIB_DRIVER_VERIFY_GRAPH_H
#define INGOT_LIB_DRIVER_VERIFY_GRAPH_H

#include "../Manifest.h"
#include "ingot/Driver/Options.h"
#include "ingot/Import/Import.h"
#include "llvm/ADT/StringMap.h"

namespace ingot::verification {

using Names = std::vector<std::string>;

/// Empty for an artifact, and for MLIR whose kernels are functions already.
struct Graph {
  /// Each comes after those that it reads. Constants are left out.
  std::vector<GraphNode> nodes;
  /// The node that computes each tensor.
  llvm::StringMap<size_t> producers;
  /// The tensors that a build can return.
  llvm::StringMap<TensorSpec> exposable;
  /// For an input that indexes tables, the length of the shortest.
  llvm::StringMap<int64_t> indexBounds;
  /// Whether it draws random numbers without a seed.
  bool isRandom = false;
  /// The last stage that it had been through when it was read.
  std::string stage;

  static mlir::FailureOr<Graph> read(const Options &options);

  /// Whether -O0 still makes other code of it than -O2 does.
  bool hasReference() const;
  /// The exposable tensors, in the order of their nodes.
  Names tensors() const;
};

/// Names an MLIR module's ops as `Graph::read` does, and returns the tensors
/// `exposed` from it as further outputs.
void exposeInMlir(mlir::ModuleOp module, llvm::ArrayRef<std::string> exposed);

/// Whether the kernel computes some of `node`, or of the function it calls.
bool computes(const KernelCall &call, const GraphNode &node);

} // namespace ingot::verification

#endif // INGOT_LIB_DRIVER_VERIFY_GRAPH_H
