// Keeps track of which tensors of bytes have 2- or 4-bit types in the model.

#ifndef INGOT_LIB_IMPORT_PACKEDTENSORS_H
#define INGOT_LIB_IMPORT_PACKEDTENSORS_H

#include "ingot/Import/TensorBuilder.h"

namespace ingot::importer {

/// The bits of the type that `x` has in the model.
unsigned bitsInModel(Tensor x);
bool isPacked(Tensor x);
/// `x`, with a type of `bits` in the model if it holds bytes.
Tensor withBitsInModel(TensorBuilder &b, Tensor x, unsigned bits);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_PACKEDTENSORS_H
