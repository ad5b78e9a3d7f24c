#include "Dlpack.h"

#include <nanobind/ndarray.h>

#include <bit>

namespace ingot {
namespace {

/// DLPack's DLManagedTensorVersioned. The older struct starts with the tensor.
struct Versioned {
  uint32_t major, minor;
  void *manager;
  void (*deleter)(Versioned *);
  uint64_t flags;
  nb::dlpack::dltensor tensor;
};

struct Contents {
  nb::dlpack::dltensor &tensor;
  uint64_t flags;
};

} // namespace

static Contents open(nb::handle capsule) {
  auto pointer = [&](const char *name) {
    return PyCapsule_IsValid(capsule.ptr(), name)
               ? PyCapsule_GetPointer(capsule.ptr(), name)
               : nullptr;
  };
  if (auto *old = static_cast<nb::dlpack::dltensor *>(pointer("dltensor")))
    return {*old, 0};
  auto *versioned = static_cast<Versioned *>(pointer("dltensor_versioned"));
  if (!versioned)
    throw nb::value_error("its __dlpack__ gave no unused DLPack capsule");
  if (versioned->major != 1)
    throw nb::value_error("its version of DLPack is not 1");
  return {versioned->tensor, versioned->flags};
}

nb::tuple readDlpack(nb::handle capsule) {
  auto [tensor, flags] = open(capsule);
  if (tensor.ndim < 0 || (tensor.ndim > 0 && !tensor.shape))
    throw nb::value_error("its DLPack tensor has no shape");
  nb::object strides = nb::none();
  if (tensor.strides)
    strides = tupleOf(tensor.strides, tensor.ndim);
  return nb::make_tuple(
      std::bit_cast<uintptr_t>(tensor.data) + tensor.byte_offset,
      tupleOf(tensor.shape, tensor.ndim), strides,
      nb::make_tuple(tensor.dtype.code, tensor.dtype.bits, tensor.dtype.lanes),
      tensor.device.device_type, flags);
}

void markBfloat16(nb::handle capsule) {
  open(capsule).tensor.dtype.code =
      static_cast<uint8_t>(nb::dlpack::dtype_code::Bfloat);
}

} // namespace ingot
