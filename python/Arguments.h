// Describes Python's arrays to a model, and keeps them in place while it runs.

#ifndef INGOT_PYTHON_ARGUMENTS_H
#define INGOT_PYTHON_ARGUMENTS_H

#include "Objects.h"
#include "ingot/Runtime/Interface.h"

#include <optional>
#include <set>
#include <vector>

namespace ingot {

/// An input or an output, with the objects that each run needs of it.
struct Port {
  explicit Port(const IngotTensorInfo &info);

  bool isDataDependent() const { return info.flags & INGOT_DATA_DEPENDENT; }

  const IngotTensorInfo &info;
  nb::str name;
  nb::object dtype;
  /// Makes an array from a shape and the dtype.
  nb::object allocate;
  /// An earlier one has this name, as when a graph gives one value twice.
  bool repeats = false;
};

/// The tensors of one run. `flags` is 0 or PyBUF_WRITABLE.
class Arguments {
public:
  /// `count` is the most that will be added.
  explicit Arguments(size_t count) { buffers.reserve(count); }
  Arguments(const Arguments &) = delete;
  ~Arguments();

  /// Takes a NumPy array that the model can use as it is, and nothing else.
  std::optional<IngotTensor> addIfPlain(nb::handle value, const Port &port,
                                        int flags);

  /// Takes what a Signature made: an array with its type, or a DeviceView.
  IngotTensor addAdapted(nb::handle argument, int flags);

  IngotTensor addHost(nb::handle array, IngotType type, int flags);

  /// Those on which the tensors' owners may still have work.
  const std::set<void *> &streams() const { return awaited; }

private:
  /// Returns null, with Python's error set, if the array refuses.
  const Py_buffer *borrow(nb::handle array, int flags);

  /// It never grows, since a buffer may point into itself.
  std::vector<Py_buffer> buffers;
  /// Moving a vector leaves its elements where they are.
  std::vector<std::vector<int64_t>> shapes;
  std::vector<nb::object> deviceViews;
  std::set<void *> awaited;
};

} // namespace ingot

#endif // INGOT_PYTHON_ARGUMENTS_H
