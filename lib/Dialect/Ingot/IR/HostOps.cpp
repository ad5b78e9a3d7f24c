#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Support/LateSymbols.h"

using namespace mlir;

namespace ingot {

LogicalResult BindOp::verify() {
  for (Dim symbol : getSymbols())
    if (!symbol.symbolName() || !isLate(symbol))
      return emitOpError("expected late symbols, whose names start with '")
             << kLatePrefix << "', but got " << symbol.str();
  if (static_cast<bool>(getValues()) == getExtents().has_value())
    return emitOpError("expected either a list or extents as the values");
  int64_t count = std::ssize(getSymbols());
  if (getValues() ? getValues().getType().hasRank() &&
                        getValues().getType().getShape() == ArrayRef(count) &&
                        getValues().getType().getElementType().isInteger(64)
                  : std::ssize(*getExtents()) == count)
    return success();
  return emitOpError("expected one i64 for each of its ")
         << count << " symbols";
}

} // namespace ingot
