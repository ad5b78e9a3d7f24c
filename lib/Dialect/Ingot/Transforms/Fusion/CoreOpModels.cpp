// How arithmetic ops fuse.

#include "Models.h"
#include "ingot/Dialect/Ingot/IR/ControlOps.h"

#include "ingot/Dialect/Ingot/IR/MixedTypes.h"
#include "ingot/Dialect/Ingot/IR/Routine.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::fusion;

namespace {

int costOf(Operation &scalar) {
  if (scalar.hasTrait<OpTrait::ConstantLike>() || isa<DimOp>(scalar))
    return 0;
  if (isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::AddIOp,
          arith::SubIOp, arith::MulIOp, arith::AndIOp, arith::OrIOp,
          arith::XOrIOp, arith::CmpFOp, arith::CmpIOp, arith::IndexCastOp,
          arith::SelectOp>(scalar))
    return 1;
  return isa<arith::DivFOp, CastOpInterface>(scalar) ? 4 : kCostly;
}

struct MapModel : RoleModel<MapModel, MapOp, FusionRole::Map> {
  int getCost(Operation *op) const {
    int cost = 0;
    for (Operation &scalar :
         cast<MapOp>(op).getBody().front().without_terminator())
      cost += costOf(scalar);
    return cost;
  }
};

struct ReduceModel : RoleModel<ReduceModel, ReduceOp, FusionRole::Reduction> {
  KernelLabel getKernelLabel(Operation *op) const {
    auto reduce = cast<ReduceOp>(op);
    return {"reduce", stringifyCombiner(reduce.getCombiner()).str() + " " +
                          describe(reduce.getInput().getType()) + " axes " +
                          describe(reduce.getAxes())};
  }
};

struct PoolModel : RoleModel<PoolModel, PoolOp, FusionRole::Anchor> {
  Absorbs getAbsorption(Operation *, unsigned) const { return Absorbs::Rows; }

  KernelLabel getKernelLabel(Operation *op) const {
    auto pool = cast<PoolOp>(op);
    return {"pool", stringifyCombiner(pool.getCombiner()).str() + " " +
                        describe(pool.getInput().getType()) + " window " +
                        describe(pool.getWindow()) + describeWindow(pool)};
  }
};

struct MatmulModel : RoleModel<MatmulModel, MatmulOp, FusionRole::Anchor> {
  Absorbs getAbsorption(Operation *, unsigned operand) const {
    return operand == 0 ? Absorbs::Gates : Absorbs::Movement;
  }

  KernelLabel getKernelLabel(Operation *op) const {
    auto matmul = cast<MatmulOp>(op);
    return {"matmul", describe(matmul.getLhs().getType()) + " * " +
                          describe(matmul.getRhs().getType()) +
                          describeProducts(matmul.getAccumulatorAttr(),
                                           matmul.getTf32())};
  }
};

struct RoutineModel : RoleModel<RoutineModel, RoutineOp, FusionRole::Opaque> {
  KernelLabel getKernelLabel(Operation *op) const {
    std::string algorithm = cast<RoutineOp>(op).getAlgorithm().str();
    std::string problem = algorithm;
    for (Type type : op->getOperandTypes())
      problem += " " + describe(type);
    return {kRoutineKind.str(), problem, algorithm};
  }
};

} // namespace

void fusion::attachCoreOpModels(MLIRContext &context) {
  BindOp::attachInterface<PlainModel<BindOp, FusionRole::Outside>>(context);
  IfOp::attachInterface<PlainModel<IfOp, FusionRole::Outside>>(context);
  LoopOp::attachInterface<PlainModel<LoopOp, FusionRole::Outside>>(context);
  MapOp::attachInterface<MapModel>(context);
  MatmulOp::attachInterface<MatmulModel>(context);
  PoolOp::attachInterface<PoolModel>(context);
  ReduceOp::attachInterface<ReduceModel>(context);
  RoutineOp::attachInterface<RoutineModel>(context);
}
