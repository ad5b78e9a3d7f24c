// Looks into the capsules that `__dlpack__` returns. It never takes a tensor
// out of one, so the capsule stays its owner, and frees it in the end.

#ifndef INGOT_PYTHON_DLPACK_H
#define INGOT_PYTHON_DLPACK_H

#include "Objects.h"

namespace ingot {

/// Gives the address, the shape, the strides in elements or None, the type's
/// code, bits and lanes, the kind of device, and the flags.
nb::tuple readDlpack(nb::handle capsule);

/// Makes the 16-bit elements of a capsule that nobody has seen yet bfloat16.
void markBfloat16(nb::handle capsule);

} // namespace ingot

#endif // INGOT_PYTHON_DLPACK_H
