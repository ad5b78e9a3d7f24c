#include "TextLimits.h"

#include "ingot/Dialect/Ingot/IR/Dialect.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Support/Constant.h"
#include "ingot/Support/Limits.h"

using namespace mlir;

namespace ingot {

static LogicalResult checkTypes(Location loc, TypeRange types) {
  for (Type type : types)
    if (hasKnownShape(type))
      if (auto problem = limits::checkShape(shapeOf(type)))
        return emitError(loc) << "a tensor " << *problem;
  return success();
}

LogicalResult checkLimits(ModuleOp module) {
  DenseSet<Attribute> fills;
  int64_t bytes = 0;
  auto check = [&](Operation *op) -> LogicalResult {
    if (failed(checkTypes(op->getLoc(), op->getResultTypes())))
      return failure();
    for (Region &region : op->getRegions())
      if (failed(checkTypes(op->getLoc(), region.getArgumentTypes())))
        return failure();
    auto fill = op->getAttrOfType<SplatElementsAttr>("value");
    if (!fill || !fills.insert(fill).second)
      return success();
    if (failed(checkTypes(op->getLoc(), Type(fill.getType()))))
      return failure();
    if (fill.getElementType().isIntOrIndexOrFloat())
      bytes += sizeInBytes(fill.getType());
    if (bytes <= limits::kTableBytes)
      return success();
    return emitError(op->getLoc())
           << "the constants of one value take " << bytes
           << " bytes up to here, but the limit is " << limits::kTableBytes
           << "; use ingot.broadcast";
  };
  return failure(
      module.walk([&](Operation *op) { return WalkResult(check(op)); })
          .wasInterrupted());
}

} // namespace ingot
