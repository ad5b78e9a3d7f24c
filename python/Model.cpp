#include "Model.h"

#include <algorithm>
#include <span>

namespace ingot {

static void checkRun(IngotStatus status, const IngotError &error) {
  if (status != INGOT_OK)
    raise(status == INGOT_INVALID_ARGUMENT ? "InputError" : "RunError",
          error.message);
}

/// The value for each port, or null. Gives nothing unless `given` is a dict
/// with only the ports' names. Ports of one name get its value once.
static std::optional<std::vector<nb::object>>
lookUp(nb::handle given, const std::vector<Port> &ports) {
  if (!PyDict_CheckExact(given.ptr()))
    return std::nullopt;
  std::vector<nb::object> values;
  values.reserve(ports.size());
  Py_ssize_t unused = PyDict_Size(given.ptr());
  for (const Port &port : ports) {
    PyObject *value =
        port.repeats ? nullptr : PyDict_GetItem(given.ptr(), port.name.ptr());
    values.push_back(nb::borrow(value));
    unused -= value != nullptr;
  }
  if (unused != 0)
    return std::nullopt;
  return values;
}

static std::vector<IngotTensor> bindInputs(nb::handle signature,
                                           nb::handle feeds,
                                           const std::vector<Port> &ports,
                                           Arguments &arguments) {
  std::optional<std::vector<nb::object>> values = lookUp(feeds, ports);
  if (!values || !std::ranges::all_of(*values, &nb::object::is_valid)) {
    values.emplace();
    for (nb::handle value : signature.attr("order_inputs")(feeds))
      values->push_back(nb::borrow(value));
  }
  std::vector<IngotTensor> tensors;
  tensors.reserve(ports.size());
  for (size_t i = 0; i < ports.size(); ++i) {
    nb::handle value = values->at(i);
    std::optional<IngotTensor> plain = arguments.addIfPlain(value, ports[i], 0);
    tensors.push_back(plain ? *plain
                            : arguments.addAdapted(
                                  signature.attr("adapt_input")(i, value), 0));
  }
  return tensors;
}

/// The array that the caller gave for each output, or null.
static std::vector<nb::object> findPlaces(nb::handle signature,
                                          nb::handle places,
                                          const std::vector<Port> &ports) {
  if (places.is_none())
    return std::vector<nb::object>(ports.size());
  std::optional<std::vector<nb::object>> found = lookUp(places, ports);
  if (!found)
    found = lookUp(signature.attr("check_outputs")(places), ports);
  if (!found)
    raise("InputError", "the names of the outputs must be strings");
  return std::move(*found);
}

static IngotTensor bindPlace(nb::handle signature, size_t position,
                             nb::handle place, const Port &port,
                             Arguments &arguments) {
  if (port.isDataDependent())
    raise("InputError", std::string("the size of output '") + port.info.name +
                            "' depends on data, so no array can be given for "
                            "it");
  if (auto plain = arguments.addIfPlain(place, port, PyBUF_WRITABLE))
    return *plain;
  return arguments.addAdapted(signature.attr("adapt_output")(position, place),
                              PyBUF_WRITABLE);
}

/// Makes an array like `tensor`, and points the tensor at it.
static nb::object allocate(IngotTensor &tensor, const Port &port,
                           Arguments &arguments) {
  nb::object array =
      port.allocate(tupleOf(tensor.shape, tensor.rank), port.dtype);
  tensor = arguments.addHost(array, tensor.type, PyBUF_WRITABLE);
  return array;
}

static std::vector<Port> portsOf(std::span<const IngotTensorInfo *const> list) {
  std::vector<Port> ports;
  nb::set names;
  for (const IngotTensorInfo *info : list) {
    Port &port = ports.emplace_back(*info);
    port.repeats = names.contains(port.name);
    names.add(port.name);
  }
  return ports;
}

Model::Model(const nb::bytes &path, int32_t threads, int32_t device)
    : device(device) {
  std::string problem;
  library = Library::open({path.c_str(), path.size()}, problem);
  if (!library)
    raise("LoadError", problem);
  inputPorts = portsOf({info().inputs, info().input_count});
  outputPorts = portsOf({info().outputs, info().output_count});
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

nb::list Model::run(nb::handle signature, nb::handle feeds, nb::handle places) {
  Arguments arguments(inputPorts.size() + outputPorts.size());
  std::vector<IngotTensor> inputs =
      bindInputs(signature, feeds, inputPorts, arguments);
  std::vector<nb::object> arrays = findPlaces(signature, places, outputPorts);

  auto giveBack = [this](IngotInstance *used) { idle.push_back(used); };
  std::unique_ptr<IngotInstance, decltype(giveBack)> instance(borrow(),
                                                              giveBack);
  IngotError error;
  std::vector<IngotTensor> outputs(outputPorts.size());
  checkRun(functions().output_shapes(instance.get(), inputs.data(),
                                     inputs.size(), outputs.data(),
                                     outputs.size(), &error),
           error);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Port &port = outputPorts[i];
    if (arrays[i])
      outputs[i] = bindPlace(signature, i, arrays[i], port, arguments);
    else if (!port.isDataDependent())
      arrays[i] = allocate(outputs[i], port, arguments);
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

  nb::list results;
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Port &port = outputPorts[i];
    if (port.isDataDependent()) {
      // The instance's next run would overwrite it.
      const auto *data = static_cast<const char *>(outputs[i].data);
      arrays[i] = allocate(outputs[i], port, arguments);
      std::copy_n(data, outputs[i].bytes, static_cast<char *>(outputs[i].data));
    } else if (port.repeats && !places.is_none()) {
      // No two outputs may overlap, so only the first was written in place.
      arrays[i] = places.attr("get")(port.name, arrays[i]);
    }
    results.append(arrays[i]);
  }
  return results;
}

nb::list Model::profile() const {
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

IngotInstance *Model::createInstance(const char *errorKind) {
  IngotOptions options = INGOT_OPTIONS_INIT;
  options.pool = pool.get();
  options.device = device;
  IngotInstance *instance;
  IngotError error;
  if (functions().create(&options, &instance, &error) != INGOT_OK)
    raise(errorKind, error.message);
  return instances.emplace_back(instance, functions().destroy).get();
}

IngotInstance *Model::borrow() {
  if (idle.empty())
    return createInstance("RunError");
  IngotInstance *instance = idle.back();
  idle.pop_back();
  return instance;
}

} // namespace ingot
