// How transposes move through the other ops that only move elements.

#include "Models.h"

#include "ingot/Support/Reshape.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::layout;

/// The order in which `to` has the same bytes as `from` has in `order`. The
/// shapes fall into runs of axes with equal products, and there is such an
/// order if every run stays together.
static std::optional<AxisOrder>
reshapeOrder(const AxisOrder &order, ArrayRef<Dim> from, ArrayRef<Dim> to) {
  auto runs = reshapeRuns(from, to);
  if (!runs)
    return std::nullopt;
  SmallVector<ReshapeRun> runStartingAt(from.size());
  for (const ReshapeRun &run : *runs)
    runStartingAt[run.from.front()] = run;

  AxisOrder stored = withoutUnitAxes(order, from), result;
  for (ArrayRef<int64_t> rest = stored; !rest.empty();) {
    const ReshapeRun &run = runStartingAt[rest.front()];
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
    Shape shapes[] = {shapeOf(op->getOperand(0)), shapeOf(op->getResult(0))};
    std::optional<AxisOrder> other =
        reshapeOrder(order, shapes[port], shapes[1 - port]);
    if (!other)
      return std::nullopt;
    return port == 0 ? OpLayout{order, *other} : OpLayout{*other, order};
  }
};

struct BroadcastModel : AnyOrderModel<BroadcastModel, BroadcastOp> {};

struct IotaModel : AnyOrderModel<IotaModel, IotaOp> {
  void applyLayout(Operation *op, const OpLayout &layout) const {
    auto iota = cast<IotaOp>(op);
    iota.setAxis(positionOf(iota.getAxisAttr().getInt(), layout[0]));
  }
};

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
  IotaOp::attachInterface<IotaModel>(context);
  PadOp::attachInterface<PadModel>(context);
  ReshapeOp::attachInterface<ReshapeModel>(context);
  SliceOp::attachInterface<SliceModel>(context);
}
