// Joins generated code, the runtime and the weights into an artifact.

#ifndef INGOT_LINK_ARTIFACT_H
#define INGOT_LINK_ARTIFACT_H

#include "ingot/Runtime/Interface.h"
#include "ingot/Target/Target.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <optional>
#include <string>
#include <vector>

namespace ingot {

struct TensorSpec {
  std::string name;
  /// NumPy's name for it, such as "float32", "uint8" or "bool"; or "bfloat16".
  std::string elementType;
  /// With INGOT_DYNAMIC for an extent that each run decides.
  std::vector<int64_t> shape;
  /// Both are empty if the shape is static. The name of a dynamic extent is a
  /// symbol's, or in an output an expression; that of a static one is "".
  std::vector<std::string> extentNames;
  std::vector<int64_t> typicalShape;
  /// An extent depends on the values of the inputs.
  bool isDataDependent = false;

  bool isDynamic(size_t axis) const { return shape[axis] == INGOT_DYNAMIC; }
  /// Its name if it is dynamic, and otherwise its value.
  std::string describeExtent(size_t axis) const {
    return isDynamic(axis) ? extentNames[axis] : std::to_string(shape[axis]);
  }
};

/// A dynamic extent of the inputs.
struct SymbolSpec {
  std::string name;
  /// The value that the code was scheduled for.
  int64_t typical = 0;
};

/// What a run demands of the symbols' values.
struct ConstraintSpec {
  std::string message;
  /// The names of those that it depends on.
  std::vector<std::string> symbols;
};

/// Each once, though an equality is two constraints.
std::vector<llvm::StringRef>
messagesOf(llvm::ArrayRef<ConstraintSpec> constraints);

/// One call that the entry makes, in order. Profiles are indexed alike.
struct KernelSpec {
  std::string name;
  std::string algorithm;
  std::vector<std::string> nodes;
  double flops = 0;
  /// As in IngotKernelInfo.
  std::string kind, problem, arithmetic;
  double bytes = 0;
  std::vector<std::string> symbols;
};

/// An `.entry` of the PTX. `ingot_rt_launch` takes its position in the list.
struct DeviceFunction {
  std::string name;
  int64_t threads;
  /// All of a block's shared memory, which is dynamic.
  int64_t sharedBytes;
};

/// What runs on a GPU.
struct DeviceCode {
  std::string ptx;
  std::vector<DeviceFunction> functions;
  /// A thread fails the run with message `i` by storing `i + 1` in the status.
  std::vector<std::string> failures;
};

/// The model's code for one instruction set.
struct CodeVariant {
  const Target *target;
  /// Position-independent ELF objects, which together define `entrySymbol`.
  std::vector<std::string> objects;
  std::string entrySymbol;
  int64_t arenaBytes;
  /// What each thread needs for itself.
  int64_t scratchBytes;
  /// Defined by the objects too, if the model has symbols.
  std::string planSymbol;
  /// Present if the target is a GPU.
  std::optional<DeviceCode> device;
};

struct WeightSpec {
  int64_t offset;
  llvm::ArrayRef<char> bytes;
};

struct ArtifactSpec {
  /// The prefix of the C interface: a C identifier.
  std::string name;
  std::vector<TensorSpec> inputs, outputs;
  std::vector<KernelSpec> kernels;
  /// Best first. An instance runs the first that its CPU can.
  std::vector<CodeVariant> variants;
  /// In order of offset.
  std::vector<WeightSpec> weights;
  /// Both in the order that the plan has them in.
  std::vector<SymbolSpec> symbols;
  std::vector<ConstraintSpec> constraints;
  /// Those that the entry binds, in the order that they follow `symbols` in.
  std::vector<SymbolSpec> lateSymbols;
  /// A line for each point at which the host needs the values of a tensor.
  std::vector<std::string> hostSteps;
};

enum class ArtifactKind : uint8_t { Shared, Static, Object, Executable };

/// Writes the artifact whole or not at all, and a library's header beside it.
llvm::Error writeArtifact(const ArtifactSpec &spec, ArtifactKind kind,
                          llvm::StringRef path);

/// Where the header of the library at `path` goes.
std::string headerPath(llvm::StringRef path);

/// Turns `text`, such as a file's stem, into a valid ArtifactSpec::name: a C
/// identifier whose functions clash with none of the C library's. A valid name
/// is returned as it is.
std::string makeInterfaceName(llvm::StringRef text);

} // namespace ingot

#endif // INGOT_LINK_ARTIFACT_H
