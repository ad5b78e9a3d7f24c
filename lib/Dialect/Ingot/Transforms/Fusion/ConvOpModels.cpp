// How convolutions fuse, and the kernels that the `conv` stage makes of them.

#include "Models.h"

#include "ingot/Dialect/Ingot/Transforms/Conv/Algorithms.h"
#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::fusion;

namespace {

/// A convolution for which no algorithm was chosen.
struct ConvModel : RoleModel<ConvModel, ConvOp, FusionRole::Anchor> {
  KernelLabel getKernelLabel(Operation *op) const {
    return {"conv", describeProblem(cast<ConvOp>(op)), "direct"};
  }
};

struct Col2imModel : RoleModel<Col2imModel, Col2imOp, FusionRole::Anchor> {
  Absorbs getAbsorption(Operation *, unsigned) const { return Absorbs::Rows; }

  KernelLabel getKernelLabel(Operation *op) const {
    auto col2im = cast<Col2imOp>(op);
    return {"col2im",
            describe(col2im.getInput().getType()) + describeWindow(col2im)};
  }
};

struct KernelModel : FusionOpInterface::ExternalModel<KernelModel, KernelOp> {
  /// A kernel is finished, unless it is a convolution's with one result.
  FusionRole getFusionRole(Operation *op) const {
    return op->getNumResults() != 1 || getAbsorption(op, 0) == Absorbs::Nothing
               ? FusionRole::Outside
               : FusionRole::Anchor;
  }

  Absorbs getAbsorption(Operation *op, unsigned operand) const {
    auto kernel = cast<KernelOp>(op);
    Absorbs limit =
        llvm::StringSwitch<Absorbs>(kernel.getKind())
            .Cases({"matmul", "conv"},
                   operand == 0 ? Absorbs::Gates : Absorbs::Movement)
            .Cases({"depthwise", "winograd"}, Absorbs::Rows)
            .Default(Absorbs::Nothing);
    if (operand >= op->getNumOperands())
      return Absorbs::Nothing;
    // What must lie in memory for an op inside must do so for the kernel.
    for (OpOperand &use : kernel.getBody().getArgument(operand).getUses())
      if (auto user = dyn_cast<FusionOpInterface>(use.getOwner()))
        if (user.getAbsorption(use.getOperandNumber()) == Absorbs::Nothing)
          return Absorbs::Nothing;
    return limit;
  }

  KernelLabel getKernelLabel(Operation *op) const {
    auto kernel = cast<KernelOp>(op);
    return {kernel.getKind().str(), kernel.getProblem().str(),
            kernel.getAlgorithm().str()};
  }
};

} // namespace

void fusion::attachConvOpModels(MLIRContext &context) {
  Col2imOp::attachInterface<Col2imModel>(context);
  ConvOp::attachInterface<ConvModel>(context);
  KernelOp::attachInterface<KernelModel>(context);
}
