// An op's location names the ONNX nodes that it came from: a NameLoc for one
// node, and a FusedLoc for several.

#ifndef INGOT_SUPPORT_LOCATION_H
#define INGOT_SUPPORT_LOCATION_H

#include "mlir/IR/Location.h"

#include <string>
#include <vector>

namespace ingot {

/// The nodes that `loc` names, each once, in order.
std::vector<std::string> nodeNames(mlir::Location loc);

/// A message of a failed run: `node 'NAME': message`, if `loc` names a node.
std::string aboutNode(mlir::Location loc, const llvm::Twine &message);

} // namespace ingot

#endif // INGOT_SUPPORT_LOCATION_H
