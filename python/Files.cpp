#include "Files.h"

#include "Runtime/Program/Pending.h"

#include <vector>

namespace ingot {
namespace {

struct PendingFiles {
  explicit PendingFiles(size_t count) : files(count) {}
  PendingFiles(const PendingFiles &) = delete;
  ~PendingFiles() {
    for (IngotPending &file : files)
      ingot_rt_pending_discard(&file);
  }

  std::vector<IngotPending> files;
};

} // namespace

static void check(int failure, const char *path) {
  if (!failure)
    return;
  nb::object error = nb::handle(PyExc_OSError)(
      failure, decode(ingot_rt_pending_reason(failure)),
      nb::steal(PyUnicode_DecodeFSDefault(path)));
  PyErr_SetObject(error.type().ptr(), error.ptr());
  throw nb::python_error();
}

static int write(IngotPending &file, nb::handle buffer) {
  Py_buffer view;
  if (PyObject_GetBuffer(buffer.ptr(), &view, PyBUF_SIMPLE) != 0)
    throw nb::python_error();
  PyThreadState *thread = PyEval_SaveThread();
  int failure = ingot_rt_pending_write(&file, view.buf, view.len);
  takeGil(thread);
  PyBuffer_Release(&view);
  // A KeyboardInterrupt then leaves the earlier files.
  if (PyErr_CheckSignals() != 0)
    throw nb::python_error();
  return failure;
}

void writeFiles(const nb::list &files) {
  PendingFiles pending(files.size());
  for (size_t i = 0; i < files.size(); ++i) {
    nb::object file = files[i];
    const char *path = nb::cast<nb::bytes>(file[0]).c_str();
    check(ingot_rt_pending_open(&pending.files[i], path,
                                nb::cast<unsigned>(file[1])),
          path);
    check(write(pending.files[i], file[2]), path);
  }
  size_t failed = 0;
  PyThreadState *thread = PyEval_SaveThread();
  int failure =
      ingot_rt_pending_commit(pending.files.data(), files.size(), &failed);
  takeGil(thread);
  if (failure)
    check(failure, pending.files[failed].path);
}

} // namespace ingot
