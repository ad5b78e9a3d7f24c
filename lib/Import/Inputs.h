#ifndef INGOT_LIB_IMPORT_INPUTS_H
#define INGOT_LIB_IMPORT_INPUTS_H

#include "Model.h"
#include "ingot/Import/Import.h"
#include "ingot/Import/TensorBuilder.h"

namespace ingot::importer {

/// The inputs that a caller feeds: those without an initializer.
std::vector<const Declaration *> fedInputs(const Graph &graph);

/// Calls an unnamed open dimension after its input and its axis, as in `x_2`.
void nameOpenDimensions(Graph &graph);

struct Input {
  std::string name;
  ElementType element;
  /// Each extent is a constant or a symbol.
  Shape shape;
  /// The value that `--bind` gave, which makes the input a constant.
  mlir::ElementsAttr bound;
};

/// Gives each input that is fed or bound its shape, from the model and the
/// options. What they leave open becomes a symbol.
std::vector<Input> resolveInputs(const Graph &graph,
                                 const ImportOptions &options,
                                 mlir::MLIRContext &context);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_INPUTS_H
