// How transposes move through arithmetic ops.

#include "Models.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::layout;

namespace {

struct MapModel : AnyOrderModel<MapModel, MapOp> {
  bool followsProducers(Operation *) const { return true; }
};

struct ReduceModel : AnyOrderModel<ReduceModel, ReduceOp> {
  bool followsProducers(Operation *) const { return true; }

  void applyLayout(Operation *op, const OpLayout &layout) const {
    auto reduce = cast<ReduceOp>(op);
    SmallVector<int64_t> axes;
    for (int64_t axis : reduce.getAxes())
      axes.push_back(positionOf(axis, layout[0]));
    llvm::sort(axes);
    reduce.setAxes(axes);
  }
};

struct PoolModel : AnyOrderModel<PoolModel, PoolOp> {
  /// Vectors run along the last axis, which so should have no window.
  std::optional<OpLayout> getFasterLayout(Operation *op,
                                          const OpLayout &layout) const {
    auto pool = cast<PoolOp>(op);
    auto isPlain = [&](int64_t axis) {
      return pool.getWindow()[axis] == 1 && pool.getStrides()[axis] == 1;
    };
    AxisOrder axes = withoutUnitAxes(layout[0], shapeOf(pool.getInput()));
    auto plain = llvm::find_if(llvm::reverse(axes), isPlain);
    if (plain == axes.rbegin() || plain == axes.rend())
      return std::nullopt;
    return OpLayout(2, withLast(layout[0], *plain));
  }

  void applyLayout(Operation *op, const OpLayout &layout) const {
    auto pool = cast<PoolOp>(op);
    pool.setWindow(applyPermutation(pool.getWindow(), layout[0]));
    pool.setStrides(applyPermutation(pool.getStrides(), layout[0]));
    pool.setDilations(applyPermutation(pool.getDilations(), layout[0]));
    pool.setLow(applyPermutation(pool.getLow(), layout[0]));
    pool.setHigh(applyPermutation(pool.getHigh(), layout[0]));
  }
};

struct MatmulModel : LayoutOpInterface::ExternalModel<MatmulModel, MatmulOp> {
  /// Batch axes can come in any order. So can the rows, if they share `rhs`.
  std::optional<OpLayout> getLayoutFor(Operation *op, unsigned port,
                                       const AxisOrder &order) const {
    bool shared = shapeOf(cast<MatmulOp>(op).getRhs()).size() == 2;
    size_t fixed = shared ? 1 : 2;
    AxisOrder identity = identityOrder(order.size());
    if ((shared && port == 1) ||
        ArrayRef(order).take_back(fixed) != ArrayRef(identity).take_back(fixed))
      return std::nullopt;
    return OpLayout{order, shared ? identityOrder(2) : order, order};
  }
};

} // namespace

void layout::attachCoreOpModels(MLIRContext &context) {
  MapOp::attachInterface<MapModel>(context);
  MatmulOp::attachInterface<MatmulModel>(context);
  PoolOp::attachInterface<PoolModel>(context);
  ReduceOp::attachInterface<ReduceModel>(context);
}
