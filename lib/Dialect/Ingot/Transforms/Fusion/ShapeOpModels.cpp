// How the ops that only move elements fuse.

#include "Models.h"

#include "ingot/Support/Reshape.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::fusion;

namespace {

struct TransposeModel
    : RoleModel<TransposeModel, TransposeOp, FusionRole::Permutation> {
  bool movesLastAxis(Operation *op) const {
    ArrayRef<int64_t> permutation = cast<TransposeOp>(op).getPermutation();
    return !permutation.empty() &&
           permutation.back() != std::ssize(permutation) - 1;
  }
};

struct ReshapeModel : RoleModel<ReshapeModel, ReshapeOp, FusionRole::View> {
  /// An index stays affine if only the first axis of each run is dynamic.
  Absorbs getAbsorption(Operation *op, unsigned) const {
    Shape from = shapeOf(op->getOperand(0)), to = shapeOf(op->getResult(0));
    if (isStatic(from) && isStatic(to))
      return Absorbs::Movement;
    auto isAffine = [&](const ReshapeRun &run) {
      return llvm::all_of(
                 llvm::drop_begin(run.from),
                 [&](int64_t axis) { return from[axis].isStatic(); }) &&
             llvm::all_of(llvm::drop_begin(run.to),
                          [&](int64_t axis) { return to[axis].isStatic(); });
    };
    auto runs = reshapeRuns(from, to);
    return runs && llvm::all_of(*runs, isAffine) ? Absorbs::Movement
                                                 : Absorbs::Nothing;
  }
};

struct SliceModel : RoleModel<SliceModel, SliceOp, FusionRole::Movement> {
  /// From a dynamic start it computes each address, which is then not affine.
  Absorbs getAbsorption(Operation *op, unsigned) const {
    return isStatic(cast<SliceOp>(op).getStarts()) ? Absorbs::Movement
                                                   : Absorbs::Nothing;
  }
};

struct PadModel : RoleModel<PadModel, PadOp, FusionRole::Movement> {
  /// So does a pad by dynamic amounts, or in another mode.
  Absorbs getAbsorption(Operation *op, unsigned) const {
    auto pad = cast<PadOp>(op);
    bool isAffine = pad.getMode() == PadMode::Constant &&
                    isStatic(pad.getLow()) && isStatic(pad.getHigh());
    return isAffine ? Absorbs::Movement : Absorbs::Nothing;
  }
};

/// An anchor and no movement, since it checks its indices and must run once.
struct GatherModel : RoleModel<GatherModel, GatherOp, FusionRole::Anchor> {
  Absorbs getAbsorption(Operation *, unsigned operand) const {
    return operand == 0 ? Absorbs::Nothing : Absorbs::Movement;
  }

  bool isLookup(Operation *) const { return true; }
};

} // namespace

void fusion::attachShapeOpModels(MLIRContext &context) {
  BroadcastOp::attachInterface<PlainModel<BroadcastOp, FusionRole::Movement>>(
      context);
  ConcatOp::attachInterface<PlainModel<ConcatOp, FusionRole::Outside>>(context);
  GatherOp::attachInterface<GatherModel>(context);
  IotaOp::attachInterface<PlainModel<IotaOp, FusionRole::Movement>>(context);
  PadOp::attachInterface<PadModel>(context);
  ReshapeOp::attachInterface<ReshapeModel>(context);
  SliceOp::attachInterface<SliceModel>(context);
  TransposeOp::attachInterface<TransposeModel>(context);
}
