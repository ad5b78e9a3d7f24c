// Makes Python's objects and errors from what a model says.

#ifndef INGOT_PYTHON_OBJECTS_H
#define INGOT_PYTHON_OBJECTS_H

#include <nanobind/nanobind.h>

#include <string_view>
#include <unistd.h>

namespace nb = nanobind;

namespace ingot {

/// Names in a model, and so messages, need not be valid UTF-8.
inline nb::str decode(std::string_view text) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(
      text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

/// `kind` names a class in ingot.errors.
[[noreturn]] inline void raise(const char *kind, std::string_view message) {
  nb::object type = nb::module_::import_("ingot.errors").attr(kind);
  PyErr_SetObject(type.ptr(), decode(message).ptr());
  throw nb::python_error();
}

/// During exit, Python ends a daemon thread that asks for the GIL by unwinding
/// its stack, which would abort the process here. The thread waits instead.
inline void takeGil(PyThreadState *thread) {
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

inline nb::tuple tupleOf(const int64_t *numbers, int32_t count) {
  PyObject *made = PyTuple_New(count);
  if (!made)
    throw nb::python_error();
  auto tuple = nb::steal<nb::tuple>(made);
  for (int32_t i = 0; i < count; ++i)
    PyTuple_SetItem(made, i, nb::int_(numbers[i]).release().ptr());
  return tuple;
}

} // namespace ingot

#endif // INGOT_PYTHON_OBJECTS_H
