// The module ingot._native: loads an artifact, and runs it without the GIL.

#include "Link/Library.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <bit>
#include <deque>
#include <set>
#include <span>
#include <unistd.h>
#include <vector>

namespace nb = nanobind;

namespace ingot {
namespace {

/// Names in a model, and so messages, need not be valid UTF-8.
nb::str decode(std::string_view text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(
      text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

[[noreturn]] void raise(const char *kind, std::string_view message) {
  nb::object type = nb::module_::import_("ingot.errors").attr(kind);
  PyErr_SetObject(type.ptr(), decode(message).ptr());
  throw nb::python_error();
}

void checkRun(IngotStatus status, const IngotError &error) {
  if (status != INGOT_OK)
    raise(status == INGOT_INVALID_ARGUMENT ? "InputError" : "RunError",
          error.message);
}

nb::tuple shapeOf(const int64_t *shape, int32_t rank) {
  return nb::tuple(nb::cast(std::vector<int64_t>(shape, shape + rank)));
}

nb::list describe(std::span<const IngotTensorInfo *const> infos) {
  nb::list list;
  for (const IngotTensorInfo *info : infos) {
    nb::list names;
    for (const char *name : std::span(info->dimension_names, info->rank))
      names.append(decode(name));
    list.append(nb::make_tuple(decode(info->name), info->type,
                               shapeOf(info->shape, info->rank), names));
  }
  return list;
}

/// During exit, Python ends a daemon thread that asks for the GIL by unwinding
/// its stack, which would abort the process here. The thread waits instead.
void takeGil(PyThreadState *thread) {
  struct Brake {
    ~Brake() {
      while (unwinding)
        pause();
    }
    bool unwinding = true;
  } brake;
  PyEval_RestoreThread(thread);
  brake.unwinding = false;
}

/// Keeps the memory of a C-contiguous array in place.
class Buffer {
public:
  Buffer(nb::handle array, int flags) {
    // Asking for no format also admits types that have none, such as bfloat16.
    if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_C_CONTIGUOUS | flags) != 0)
      throw nb::python_error();
  }
  Buffer(const Buffer &) = delete;
  ~Buffer() { PyBuffer_Release(&view); }

  IngotTensor tensor(IngotType type) const {
    static_assert(std::is_same_v<Py_ssize_t, int64_t>);
    return {view.buf,   static_cast<size_t>(view.len),
            view.shape, view.ndim,
            type,       INGOT_HOST_MEMORY,
            0};
  }

private:
  Py_buffer view;
};

/// The tensors of one run, and what they point into.
class Arguments {
public:
  /// Takes a tuple of an array and its type, or a DeviceView.
  IngotTensor add(nb::handle argument, int flags) {
    auto field = [&](size_t position) {
      return nb::cast<int64_t>(argument[position]);
    };
    if (nb::len(argument) == 2)
      return addHost(argument[0], static_cast<IngotType>(field(1)), flags);
    const std::vector<int64_t> &shape =
        shapes.emplace_back(nb::cast<std::vector<int64_t>>(argument[2]));
    if (auto *stream = std::bit_cast<void *>(field(4)))
      awaited.insert(stream);
    return {std::bit_cast<void *>(field(0)),
            static_cast<size_t>(field(1)),
            shape.data(),
            static_cast<int32_t>(shape.size()),
            static_cast<IngotType>(field(3)),
            INGOT_DEVICE_MEMORY,
            0};
  }

  IngotTensor addHost(nb::handle array, IngotType type, int flags) {
    return buffers.emplace_back(array, flags).tensor(type);
  }

  /// Those on which the tensors' owners may still have work.
  const std::set<void *> &streams() const { return awaited; }

private:
  std::deque<Buffer> buffers;
  /// Moving a vector leaves its elements where they are.
  std::vector<std::vector<int64_t>> shapes;
  std::set<void *> awaited;
};

/// An instance does one run at a time, so threads that share a Model each
/// borrow one. The GIL guards the lists, and is safe across a fork.
class Model {
public:
  Model(const nb::bytes &path, int32_t threads, int32_t device)
      : device(device) {
    std::string problem;
    library = Library::open({path.c_str(), path.size()}, problem);
    if (!library)
      raise("LoadError", problem);
    if (!library->runsOnGpu()) {
      IngotError error;
      IngotPool *created;
      if (functions().create_pool(threads, &created, &error) != INGOT_OK)
        raise("LoadError", error.message);
      pool = {created, functions().release_pool};
    }
    // Finds out now whether this machine can run the model.
    idle.push_back(createInstance("LoadError"));
  }

  const IngotModelInfo &info() const { return library->info(); }
  int descriptor() const { return library->descriptor(); }
  const IngotInstanceInfo &instanceInfo() const {
    return *functions().describe_instance(instances.front().get());
  }

  const char *gpuName() const {
    return library->runsOnGpu() ? instanceInfo().device_name : nullptr;
  }

  /// Each of `places` is an argument, or else the dtype of an array to make.
  /// Returns those arrays, and None for the others.
  nb::list run(const nb::list &given, const nb::list &places) {
    Arguments arguments;
    std::vector<IngotTensor> inputs, outputs(info().output_count);
    for (nb::handle argument : given)
      inputs.push_back(arguments.add(argument, 0));

    auto giveBack = [this](IngotInstance *used) { idle.push_back(used); };
    std::unique_ptr<IngotInstance, decltype(giveBack)> instance(borrow(),
                                                                giveBack);
    IngotError error;
    checkRun(functions().output_shapes(instance.get(), inputs.data(),
                                       inputs.size(), outputs.data(),
                                       outputs.size(), &error),
             error);
    nb::list results;
    for (IngotTensor &output : outputs) {
      nb::object place = places[results.size()], array = nb::none();
      if (isDataDependent(results.size())) {
        if (nb::isinstance<nb::tuple>(place))
          raise("InputError",
                std::string("the size of output '") +
                    info().outputs[results.size()]->name +
                    "' depends on data, so no array can be given for it");
      } else if (nb::isinstance<nb::tuple>(place)) {
        output = arguments.add(place, PyBUF_WRITABLE);
      } else {
        array = empty(shapeOf(output.shape, output.rank), place);
        output = arguments.addHost(array, output.type, PyBUF_WRITABLE);
      }
      results.append(array);
    }
    // A CPU model is about to refuse the tensors themselves.
    if (!arguments.streams().empty() && library->runsOnGpu())
      for (void *stream : arguments.streams())
        checkRun(functions().wait_for_stream(instance.get(), stream, &error),
                 error);

    PyThreadState *thread = PyEval_SaveThread();
    IngotStatus status =
        functions().run(instance.get(), inputs.data(), inputs.size(),
                        outputs.data(), outputs.size(), &error);
    takeGil(thread);
    checkRun(status, error);
    // The instance's next run would overwrite them.
    for (size_t i = 0; i < outputs.size(); ++i)
      if (isDataDependent(i))
        results[i] = copyOf(outputs[i], places[i]);
    return results;
  }

  /// Counts the instances that are not running.
  nb::list profile() const {
    nb::list kernels;
    for (size_t i = 0; i < info().kernel_count; ++i) {
      int64_t calls = 0, nanoseconds = 0;
      for (IngotInstance *instance : idle) {
        const IngotInstanceInfo *counters =
            functions().describe_instance(instance);
        calls += counters->kernel_calls[i];
        nanoseconds += counters->kernel_nanoseconds[i];
      }
      kernels.append(
          nb::make_tuple(decode(info().kernels[i]->name), calls, nanoseconds));
    }
    return kernels;
  }

private:
  template <typename T>
  using Owned = std::unique_ptr<T, void (*)(T *)>;

  const IngotInterface &functions() const { return library->functions(); }

  bool isDataDependent(size_t output) const {
    return info().outputs[output]->flags & INGOT_DATA_DEPENDENT;
  }

  nb::object copyOf(const IngotTensor &tensor, nb::handle dtype) const {
    nb::object array = empty(shapeOf(tensor.shape, tensor.rank), dtype);
    Buffer buffer(array, PyBUF_WRITABLE);
    std::copy_n(static_cast<const char *>(tensor.data), tensor.bytes,
                static_cast<char *>(buffer.tensor(tensor.type).data));
    return array;
  }

  IngotInstance *createInstance(const char *errorKind) {
    IngotOptions options = INGOT_OPTIONS_INIT;
    options.pool = pool.get();
    options.device = device;
    IngotInstance *instance;
    IngotError error;
    if (functions().create(&options, &instance, &error) != INGOT_OK)
      raise(errorKind, error.message);
    return instances.emplace_back(instance, functions().destroy).get();
  }

  IngotInstance *borrow() {
    if (idle.empty())
      return createInstance("RunError");
    IngotInstance *instance = idle.back();
    idle.pop_back();
    return instance;
  }

  int32_t device;
  nb::object empty = nb::module_::import_("numpy").attr("empty");
  // Destroyed from the last to the first.
  std::shared_ptr<Library> library;
  Owned<IngotPool> pool = {nullptr, nullptr};
  std::vector<Owned<IngotInstance>> instances;
  std::vector<IngotInstance *> idle;
};

} // namespace
} // namespace ingot

// NOLINTNEXTLINE(performance-unnecessary-value-param)
NB_MODULE(_native, module) {
  using namespace ingot;
  // A model that a daemon thread still holds at exit is no leak.
  nb::set_leak_warnings(false);
  module.attr("version") = INGOT_VERSION;
  nb::class_<Model>(module, "Model")
      .def(nb::init<const nb::bytes &, int32_t, int32_t>())
      .def("run", &Model::run)
      .def("profile", &Model::profile)
      .def_prop_ro("descriptor", &Model::descriptor)
      .def_prop_ro("gpu", &Model::gpuName)
      .def_prop_ro("name", [](Model &self) { return self.info().name; })
      .def_prop_ro("header", [](Model &self) { return self.info().header; })
      .def_prop_ro("threads",
                   [](Model &self) { return self.instanceInfo().threads; })
      .def_prop_ro("target",
                   [](Model &self) { return self.instanceInfo().target->name; })
      .def_prop_ro("inputs",
                   [](Model &self) {
                     return describe(
                         {self.info().inputs, self.info().input_count});
                   })
      .def_prop_ro("outputs", [](Model &self) {
        return describe({self.info().outputs, self.info().output_count});
      });
}
