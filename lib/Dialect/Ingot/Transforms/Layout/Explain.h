// Says why a transpose is left, in notes for the report.

#ifndef INGOT_LIB_TRANSFORMS_LAYOUT_EXPLAIN_H
#define INGOT_LIB_TRANSFORMS_LAYOUT_EXPLAIN_H

#include "Graph.h"
#include "ingot/Support/Notes.h"
#include "mlir/Pass/Pass.h"

namespace ingot::layout {

/// Why the chosen layouts leave a transpose between the producer of a tensor
/// and `reader`. The ops must not have been given those layouts yet.
llvm::SmallVector<Reason> explainTranspose(Graph &graph, PortRef reader);

/// Where no layouts are chosen: notes on the model's transposes that `flag`
/// keeps them where they are.
std::unique_ptr<mlir::Pass> createNoteKeptTransposesPass(llvm::StringRef flag);

} // namespace ingot::layout

#endif // INGOT_LIB_TRANSFORMS_LAYOUT_EXPLAIN_H
