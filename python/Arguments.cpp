#include "Arguments.h"

#include <nanobind/stl/vector.h>

#include <bit>

namespace ingot {

Port::Port(const IngotTensorInfo &info) : info(info), name(decode(info.name)) {
  nb::module_ tensors = nb::module_::import_("ingot.tensors");
  dtype = tensors.attr("dtype_of")(info.type);
  allocate = tensors.attr("allocator_of")(dtype);
}

namespace {
/// What tells a plain array. It outlives the interpreter, so it is never freed.
struct NumPy {
  nb::handle array;
  nb::handle dtypeName;
};
} // namespace

static const NumPy &numPy() {
  // The GIL guards this. A C++ guard could deadlock with it during the import.
  static constinit NumPy found;
  if (!found.array) {
    found.dtypeName = PyUnicode_InternFromString("dtype");
    found.array =
        nb::getattr(nb::module_::import_("numpy"), "ndarray").release();
  }
  return found;
}

static IngotTensor tensorOf(const Py_buffer &view, IngotType type) {
  static_assert(std::is_same_v<Py_ssize_t, int64_t>);
  return {view.buf,   static_cast<size_t>(view.len),
          view.shape, view.ndim,
          type,       INGOT_HOST_MEMORY,
          0};
}

Arguments::~Arguments() {
  for (Py_buffer &view : buffers)
    PyBuffer_Release(&view);
}

const Py_buffer *Arguments::borrow(nb::handle array, int flags) {
  Py_buffer &view = buffers.emplace_back();
  // Asking for no format also admits types that have none, such as bfloat16.
  if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_C_CONTIGUOUS | flags) == 0)
    return &view;
  buffers.pop_back();
  return nullptr;
}

std::optional<IngotTensor> Arguments::addIfPlain(nb::handle value,
                                                 const Port &port, int flags) {
  const NumPy &numpy = numPy();
  if (!value.type().is(numpy.array))
    return std::nullopt;
  // An array that was unpickled has an equal dtype, but not the same one.
  nb::object dtype = nb::getattr(value, numpy.dtypeName);
  if (!dtype.is(port.dtype) && !dtype.equal(port.dtype))
    return std::nullopt;
  const Py_buffer *view = borrow(value, flags);
  if (!view) {
    PyErr_Clear();
    return std::nullopt;
  }
  if (std::bit_cast<intptr_t>(view->buf) % view->itemsize == 0)
    return tensorOf(*view, port.info.type);
  PyBuffer_Release(&buffers.back());
  buffers.pop_back();
  return std::nullopt;
}

IngotTensor Arguments::addAdapted(nb::handle argument, int flags) {
  auto field = [&](size_t position) {
    return nb::cast<int64_t>(argument[position]);
  };
  if (nb::len(argument) == 2)
    return addHost(argument[0], static_cast<IngotType>(field(1)), flags);
  deviceViews.push_back(nb::borrow(argument));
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

IngotTensor Arguments::addHost(nb::handle array, IngotType type, int flags) {
  const Py_buffer *view = borrow(array, flags);
  if (!view)
    throw nb::python_error();
  return tensorOf(*view, type);
}

} // namespace ingot
