// What an artifact and a report say about a model. The last stages erase the
// types and ops that this is read from, so it is kept on the module.

#ifndef INGOT_LIB_DRIVER_MANIFEST_H
#define INGOT_LIB_DRIVER_MANIFEST_H

#include "ingot/Link/Artifact.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/JSON.h"

namespace ingot {

inline constexpr llvm::StringLiteral kManifestAttr = "ingot.manifest";

/// One call that the entry makes. Calls of one kernel share its name.
struct KernelCall {
  std::string name;
  std::string kind;
  std::string algorithm;
  std::string problem;
  std::vector<std::string> nodes;

  /// What dispatch decided.
  std::string entry;
  std::vector<std::string> keys;
  std::string reason;

  std::vector<std::string> schedule;
  /// Whether it runs as plain affine loops.
  bool fallback = false;

  /// At the symbols' typical values.
  int64_t flops = 0, bytes = 0;
  /// The symbols that those depend on.
  std::vector<std::string> symbols;
  /// The type that it mostly computes.
  std::string arithmetic;
  /// Those of the stages that its schedule puts on tensor cores.
  int64_t tensorCoreFlops = 0;
  /// How often it launches code on a GPU. Known after the `loops` stage.
  int64_t launches = 0;
  /// "compute", "transpose" or "copy".
  std::string work;
};

/// A point at which the host needs the values of a tensor, and so waits for a
/// GPU, or at which it steers the run.
struct HostStep {
  /// "bind", "branch" or "loop".
  std::string kind;
  std::vector<std::string> nodes;
  /// Those that it binds.
  std::vector<std::string> symbols;

  /// Such as "bind $count for node '/nms'".
  std::string describe() const;
};

struct Manifest {
  std::vector<TensorSpec> inputs, outputs;
  std::vector<KernelCall> kernels;
  std::vector<SymbolSpec> symbols;
  std::vector<ConstraintSpec> constraints;
  /// What depends on data, and is known only as the run goes on.
  std::vector<SymbolSpec> lateSymbols;
  std::vector<ConstraintSpec> lateConstraints;
  std::vector<HostStep> hostSteps;

  /// The one that is kept on `module`, or else a description of its entry.
  static mlir::FailureOr<Manifest> of(mlir::ModuleOp module);
  void attachTo(mlir::ModuleOp module) const;
};

/// Describes the entry of `module`, up to the `loops` stage. It has kernels
/// from the `linalg` stage on.
mlir::FailureOr<Manifest> describeEntry(mlir::ModuleOp module);

llvm::json::Value toJSON(const Manifest &manifest);

} // namespace ingot

#endif // INGOT_LIB_DRIVER_MANIFEST_H
