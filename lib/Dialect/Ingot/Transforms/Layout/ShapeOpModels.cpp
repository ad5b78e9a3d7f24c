// How transposes move through the other ops that only move elements.

#include "Models.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::layout;

/// The order in which `to` has the same bytes as `from` has in `order`. The
/// shapes fall into runs of axes with equal products, and there is such an
/// order if every run stays together.
static std::optional<AxisOrder> reshapeOrder(const AxisOrder &order,
                                             ArrayRef<int64_t> from,
                                             ArrayRef<int64_t> to) {
  struct Run {
    AxisOrder from, to;
  };
  AxisOrder fromAxes = withoutUnitAxes(identityOrder(from.size()), from);
  AxisOrder toAxes = withoutUnitAxes(identityOrder(to.size()), to);
  SmallVector<Run> runStartingAt(from.size());
  for (size_t i = 0, j = 0; i < fromAxes.size();) {
    Run &run = runStartingAt[fromAxes[i]];
    int64_t fromSize = 1, toSize = 1;
    do {
      if (fromSize <= toSize)
        fromSize *= from[run.from.emplace_back(fromAxes[i++])];
      else
        toSize *= to[run.to.emplace_back(toAxes[j++])];
    } while (fromSize != toSize);
  }

  AxisOrder stored = withoutUnitAxes(order, from), result;
  for (ArrayRef<int64_t> rest = stored; !rest.empty();) {
    const Run &run = runStartingAt[rest.front()];
    if (run.from.empty() ||
        rest.take_front(run.from.size()) != ArrayRef(run.from))
      return std::nullopt;
    result.append(run.to);
    rest = rest.drop_front(run.from.size());
  }
  return completeOrder(result, std::ssize(to));
}

namespace {

struct ReshapeModel
    : LayoutOpInterface::ExternalModel<ReshapeModel, ReshapeOp> {
  std::optional<OpLayout> getLayoutFor(Operation *op, unsigned port,
                                       const AxisOrder &order) const {
    ArrayRef<int64_t> shapes[] = {shapeOf(op->getOperand(0)),
                                  shapeOf(op->getResult(0))};
    for (ArrayRef<int64_t> shape : shapes)
      if (ShapedType::isDynamicShape(shape) || llvm::is_contained(shape, 0))
        return std::nullopt;
    std::optional<AxisOrder> other =
        reshapeOrder(order, shapes[port], shapes[1 - port]);
    if (!other)
      return std::nullopt;
    return port == 0 ? OpLayout{order, *other} : OpLayout{*other, order};
  }
};

struct BroadcastModel : AnyOrderModel<BroadcastModel, BroadcastOp> {};

struct SliceModel : AnyOrderModel<SliceModel, SliceOp> {
  void applyLayout(Operation *op, const OpLayout &layout) const {
    auto slice = cast<SliceOp>(op);
    slice.setStarts(applyPermutation(slice.getStarts(), layout[0]));
    slice.setSizes(applyPermutation(slice.getSizes(), layout[0]));
    slice.setSteps(applyPermutation(slice.getSteps(), layout[0]));
  }
};

struct ConcatModel : AnyOrderModel<ConcatModel, ConcatOp> {
  void applyLayout(Operation *op, const OpLayout &layout) const {
    auto concat = cast<ConcatOp>(op);
    concat.setAxis(positionOf(concat.getAxisAttr().getInt(), layout[0]));
  }
};

struct PadModel : AnyOrderModel<PadModel, PadOp> {
  void applyLayout(Operation *op, const OpLayout &layout) const {
    auto pad = cast<PadOp>(op);
    pad.setLow(applyPermutation(pad.getLow(), layout[0]));
    pad.setHigh(applyPermutation(pad.getHigh(), layout[0]));
  }
};

/// The axes of the indices stand together wherever the gathered axis does.
struct GatherModel : LayoutOpInterface::ExternalModel<GatherModel, GatherOp> {
  std::optional<OpLayout> getLayoutFor(Operation *op, unsigned port,
                                       const AxisOrder &order) const {
    auto gather = cast<GatherOp>(op);
    AxisOrder data = identityOrder(shapeOf(gather.getInput()).size());
    AxisOrder indices = identityOrder(shapeOf(gather.getIndices()).size());
    int64_t axis = gather.getAxisAttr().getInt(), count = std::ssize(indices);
    if (port == 2) {
      int64_t rank = std::ssize(data);
      data.clear();
      indices.clear();
      for (int64_t outer : order) {
        if (outer < axis)
          data.push_back(outer);
        else if (outer >= axis + count)
          data.push_back(outer - count + 1);
        else if (indices.push_back(outer - axis); indices.size() == 1)
          data.push_back(axis);
      }
      data = completeOrder(data, rank);
    } else {
      (port == 0 ? data : indices) = order;
    }

    AxisOrder result;
    for (int64_t inner : data) {
      if (inner != axis)
        result.push_back(inner < axis ? inner : inner + count - 1);
      else
        for (int64_t index : indices)
          result.push_back(axis + index);
    }
    if (port == 2 && result != order)
      return std::nullopt;
    return OpLayout{data, indices, result};
  }

  void applyLayout(Operation *op, const OpLayout &layout) const {
    auto gather = cast<GatherOp>(op);
    gather.setAxis(positionOf(gather.getAxisAttr().getInt(), layout[0]));
  }
};

} // namespace

void layout::attachShapeOpModels(MLIRContext &context) {
  BroadcastOp::attachInterface<BroadcastModel>(context);
  ConcatOp::attachInterface<ConcatModel>(context);
  GatherOp::attachInterface<GatherModel>(context);
  PadOp::attachInterface<PadModel>(context);
  ReshapeOp::attachInterface<ReshapeModel>(context);
  SliceOp::attachInterface<SliceModel>(context);
}
