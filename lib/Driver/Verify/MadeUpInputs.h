#ifndef INGOT_LIB_DRIVER_VERIFY_MADEUPINPUTS_H
#define INGOT_LIB_DRIVER_VERIFY_MADEUPINPUTS_H

#include "Graph.h"
#include "ingot/Link/Loader.h"

namespace ingot::verification {

/// What made-up integers are. A run may refuse some, such as an index out of
/// range, and each of these is less likely to be refused than the one before.
enum class Integers : uint8_t { Varied, Bits, Zero };

/// The model's sample inputs, but with `integers` in place of its zeros.
llvm::Expected<std::vector<Array>>
makeUpInputs(const LoadedModel &model, const Graph &graph, Integers integers);

} // namespace ingot::verification

#endif // INGOT_LIB_DRIVER_VERIFY_MADEUPINPUTS_H
