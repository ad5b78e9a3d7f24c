// Runs an artifact in this process, through its C interface.

#ifndef INGOT_LINK_LOADER_H
#define INGOT_LINK_LOADER_H

#include "ingot/Link/Array.h"
#include "ingot/Link/Artifact.h"
#include "ingot/Runtime/Interface.h"

#include <memory>
#include <string>
#include <vector>

namespace ingot {

class Library;

/// What one kernel has taken since the profile was last reset.
struct KernelProfile {
  int64_t calls;
  double seconds;
};

struct SymbolValue : SymbolSpec {
  int64_t value;
};

/// The memory and threads of one run at a time. It keeps its model loaded.
class Instance {
public:
  /// Checks the types and shapes of `inputs`, which are in the model's order.
  llvm::Expected<std::vector<Array>>
  allocateOutputs(llvm::ArrayRef<Array> inputs);

  /// Runs into outputs that exist, which is the call to time. One whose size
  /// depends on data is replaced unless it has the right shape.
  llvm::Error run(llvm::ArrayRef<Array> inputs,
                  llvm::MutableArrayRef<Array> outputs);
  llvm::Expected<std::vector<Array>> run(llvm::ArrayRef<Array> inputs);

  /// The target that was chosen, and the number of threads.
  const IngotInstanceInfo &info() const;
  /// What the driver calls the GPU, or "" in a CPU model.
  llvm::StringRef gpuName() const;

  /// Indexed like LoadedModel::kernels. All zero without the `profile` key.
  std::vector<KernelProfile> profile() const;
  void resetProfile();
  /// Has runs add to `timeline`, until this is called with null.
  llvm::Error attachTimeline(IngotTimeline *timeline);

private:
  friend class LoadedModel;
  Instance(std::shared_ptr<Library> library, IngotInstance *handle);

  std::shared_ptr<Library> library;
  std::unique_ptr<IngotInstance, void (*)(IngotInstance *)> handle;
};

class LoadedModel {
public:
  /// Refuses, before running any of it, a file that is truncated, is not an
  /// artifact, is for another architecture or has a newer ABI. The file may be
  /// deleted or replaced afterwards.
  static llvm::Expected<LoadedModel> load(llvm::StringRef path);

  const IngotModelInfo &info() const;
  std::vector<TensorSpec> inputs() const;
  std::vector<TensorSpec> outputs() const;
  std::vector<KernelSpec> kernels() const;
  std::vector<std::string> hostSteps() const;
  /// With their values in `arrays`, which are inputs of the right ranks, or
  /// else with their typical ones.
  std::vector<SymbolValue> symbols(llvm::ArrayRef<Array> arrays = {}) const;

  /// With 0, uses the CPUs that this process may use.
  llvm::Expected<Instance> create(int threads = 0, int device = 0) const;

  /// Reads one `NAME=FILE.npy` for each input, in any order, and checks names,
  /// types and shapes. A model with one input also takes a bare `FILE.npy`.
  llvm::Expected<std::vector<Array>>
  readInputs(llvm::ArrayRef<std::string> assignments) const;

  /// Inputs to time the model on, at the typical sizes: masks of ones, floats
  /// in [-1, 1), and other types zero.
  llvm::Expected<std::vector<Array>> sampleInputs() const;

  /// Writes all the outputs into `directory` or none, and returns their paths.
  /// File names follow the outputs' names, made safe and distinct.
  llvm::Expected<std::vector<std::string>>
  writeOutputs(llvm::StringRef directory, llvm::ArrayRef<Array> outputs) const;

private:
  explicit LoadedModel(std::shared_ptr<Library> library)
      : library(std::move(library)) {}

  std::shared_ptr<Library> library;
};

/// Makes `directory` if only its last part is missing, and checks that it can
/// be written. Call it before a run, to fail early.
llvm::Error prepareOutputDirectory(llvm::StringRef directory);

} // namespace ingot

#endif // INGOT_LINK_LOADER_H
