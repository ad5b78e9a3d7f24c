#include "ingot/Support/Location.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/ADT/DenseSet.h"

using namespace mlir;

std::vector<std::string> ingot::nodeNames(Location loc) {
  std::vector<std::string> names;
  DenseSet<StringAttr> seen;
  SmallVector<Location> pending = {loc};
  while (!pending.empty()) {
    Location next = pending.pop_back_val();
    if (auto fused = dyn_cast<FusedLoc>(next))
      llvm::append_range(pending, llvm::reverse(fused.getLocations()));
    else if (auto named = dyn_cast<NameLoc>(next))
      if (seen.insert(named.getName()).second)
        names.push_back(named.getName().str());
  }
  return names;
}

std::string ingot::aboutNode(Location loc, const Twine &message) {
  std::vector<std::string> nodes = nodeNames(loc);
  return (nodes.empty() ? "" : "node '" + nodes.front() + "': ") +
         message.str();
}
