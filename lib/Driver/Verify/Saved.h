// The files that `--expect` and `--expect-dir` name.

#ifndef INGOT_LIB_DRIVER_VERIFY_SAVED_H
#define INGOT_LIB_DRIVER_VERIFY_SAVED_H

#include "Difference.h"
#include "Graph.h"
#include "ingot/Link/Loader.h"

namespace ingot::verification {

struct Saved {
  /// In the model's order.
  std::vector<Array> inputs;
  /// Outputs and inner tensors: at least one.
  Tensors expected;
};

/// Takes the inputs from `--input`, or else from the folder. Warns of files
/// there that stand for no tensor.
llvm::Expected<Saved> readSaved(const Options &options,
                                const LoadedModel &model, const Graph &graph);

} // namespace ingot::verification

#endif // INGOT_LIB_DRIVER_VERIFY_SAVED_H
