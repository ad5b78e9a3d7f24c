#ifndef INGOT_PYTHON_FILES_H
#define INGOT_PYTHON_FILES_H

#include "Objects.h"

namespace ingot {

/// Writes each `(path, mode, buffer)`, all of them or none, or raises OSError.
void writeFiles(const nb::list &files);

} // namespace ingot

#endif // INGOT_PYTHON_FILES_H
