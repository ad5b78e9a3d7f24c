// A loaded artifact, which runs without the GIL.

#ifndef INGOT_PYTHON_MODEL_H
#define INGOT_PYTHON_MODEL_H

#include "Arguments.h"
#include "Link/Library.h"

namespace ingot {

/// An instance does one run at a time, so threads that share a Model each
/// borrow one. The GIL guards the lists, and is safe across a fork.
class Model {
public:
  Model(const nb::bytes &path, int32_t threads, int32_t device);
  Model(const Model &) = delete;

  const IngotModelInfo &info() const { return library->info(); }
  int descriptor() const { return library->descriptor(); }
  const IngotInstanceInfo &instanceInfo() const {
    return *functions().describe_instance(instances.front().get());
  }
  const char *gpuName() const {
    return library->runsOnGpu() ? instanceInfo().device_name : nullptr;
  }

  /// Model.run of the package. A dict of plain NumPy arrays needs no Python
  /// code. Anything else goes to `signature`, which adapts or refuses it.
  nb::list run(nb::handle signature, nb::handle feeds, nb::handle places);

  /// Counts the instances that are not running.
  nb::list profile() const;

private:
  template <typename T>
  using Owned = std::unique_ptr<T, void (*)(T *)>;

  const IngotInterface &functions() const { return library->functions(); }
  IngotInstance *createInstance(const char *errorKind);
  IngotInstance *borrow();

  int32_t device;
  // Destroyed from the last to the first.
  std::shared_ptr<Library> library;
  std::vector<Port> inputPorts, outputPorts;
  Owned<IngotPool> pool = {nullptr, nullptr};
  std::vector<Owned<IngotInstance>> instances;
  std::vector<IngotInstance *> idle;
};

} // namespace ingot

#endif // INGOT_PYTHON_MODEL_H
