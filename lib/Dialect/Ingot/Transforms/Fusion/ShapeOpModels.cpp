// How the ops that only move elements fuse.

#include "Models.h"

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

struct PadModel : RoleModel<PadModel, PadOp, FusionRole::Movement> {
  /// The other modes compute each address, which is then not affine.
  Absorbs getAbsorption(Operation *op, unsigned) const {
    return cast<PadOp>(op).getMode() == PadMode::Constant ? Absorbs::Movement
                                                          : Absorbs::Nothing;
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
  PadOp::attachInterface<PadModel>(context);
  ReshapeOp::attachInterface<PlainModel<ReshapeOp, FusionRole::View>>(context);
  SliceOp::attachInterface<PlainModel<SliceOp, FusionRole::Movement>>(context);
  TransposeOp::attachInterface<TransposeModel>(context);
}
