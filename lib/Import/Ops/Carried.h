// Values that leave a branch or pass from turn to turn. They go as tensors, so
// those that meet must first be given one structure: a list of two and a list
// of three, say, are both packed.

#ifndef INGOT_LIB_IMPORT_OPS_CARRIED_H
#define INGOT_LIB_IMPORT_OPS_CARRIED_H

#include "ingot/Import/Node.h"

namespace ingot::importer {

/// Any other value is an optional that is present.
Optional asOptional(const GraphValue &value);
/// Nothing, if it is empty in every run.
std::optional<GraphValue> elementOf(const Optional &optional);

/// Makes an extent from inside a body fit for use outside it, where the body's
/// constraints may not hold. It is 0 if it has a symbol newer than `moment`.
Dim extentOutside(TensorBuilder &b, Dim extent, size_t moment);

/// Zeros in the structure of `like`, for a value that is never read.
GraphValue placeholder(TensorBuilder &b, const GraphValue &like, size_t moment);

/// `value`, in a structure that may hold `other` too. No op uses `other`.
GraphValue generalize(TensorBuilder &b, const GraphValue &value,
                      const GraphValue &other, size_t moment);
bool haveSameStructure(const GraphValue &a, const GraphValue &b);

std::vector<Tensor> flatten(TensorBuilder &b, const GraphValue &value);
/// The reverse, which takes the tensors that it needs off the front.
GraphValue unflatten(const GraphValue &like, llvm::ArrayRef<Tensor> &tensors);

/// The results of `op`, with the signedness of `like`. Any of `symbols` in them
/// is bound to a new one, so that what later nodes demand is checked only once
/// `op` has ended.
std::vector<Tensor> resultsOf(TensorBuilder &b, mlir::Operation *op,
                              llvm::ArrayRef<Tensor> like,
                              llvm::ArrayRef<Dim> symbols);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_OPS_CARRIED_H
