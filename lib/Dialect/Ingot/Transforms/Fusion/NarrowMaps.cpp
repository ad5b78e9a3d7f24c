// Leaves broadcasting to a map's users, where they are maps too.
//
//   m = map(pad: 2x1x1x8) : 2x1x8x8          m = map(pad) : 2x1x1x8
//   y = map(scores, m)                  ->   y = map(scores, m)
//
// An attention mask is then neither computed nor stored for each row.

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Ingot/Transforms/Fusion/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ingot {
#define GEN_PASS_DEF_NARROWMAPSPASS
#include "ingot/Dialect/Ingot/Transforms/Fusion/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

static void narrow(MapOp map) {
  Shape shape(map.getType().getRank(), 1);
  for (Value input : map.getInputs())
    for (auto [extent, own] : llvm::zip_equal(shape, shapeOf(input)))
      if (own != 1)
        extent = own;
  map.getResult().setType(tensorType(shape, map.getType().getElementType()));
}

namespace {

struct NarrowMapsPass : ingot::impl::NarrowMapsPassBase<NarrowMapsPass> {
  void runOnOperation() override {
    for (MapOp map : getOperation().getOps<MapOp>())
      if (llvm::all_of(map->getUsers(), llvm::IsaPred<MapOp>))
        narrow(map);
  }
};

} // namespace
