// Makes each kernel a private function of named linalg stages.
//
//   %y = ingot.kernel "matmul"(%a, %b) { ingot.matmul; ingot.map }
//
//   ->   %y = call @matmul_0(%a, %b)
//        func @matmul_0 { generic "matmul"; generic "map"; generic "out" }

#include "OutStage.h"
#include "ingot/Conversion/LinalgLowering.h"
#include "ingot/Conversion/Passes.h"
#include "ingot/Dialect/Ingot/IR/ControlOps.h"
#include "ingot/Dialect/Ingot/IR/Winograd.h"
#include "ingot/Support/Blame.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace ingot {
#define GEN_PASS_DEF_KERNELSTOLINALGPASS
#include "ingot/Conversion/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

using Constraints = SetVector<Attribute>;

static bool isArithmetic(Operation &op) {
  return isa<arith::ArithDialect, math::MathDialect>(op.getDialect()) &&
         !op.hasTrait<OpTrait::ConstantLike>() && !isa<CastOpInterface>(op) &&
         !op.getResult(0).getType().isIndex();
}

/// With each symbol at its typical value.
static double countFlops(llvm::iterator_range<Block::iterator> ops) {
  double flops = 0;
  for (Operation &op : ops) {
    auto stage = dyn_cast<linalg::GenericOp>(op);
    if (!stage)
      continue;
    auto count =
        static_cast<double>(llvm::count_if(*stage.getBody(), isArithmetic));
    auto extents = stage->getAttrOfType<DimsAttr>(kExtentsAttr);
    for (int64_t extent :
         extents ? typical(extents.getDims()) : stage.getStaticLoopRanges())
      count *= static_cast<double>(extent);
    flops += count;
  }
  return flops;
}

/// Constants belong to the entry, where they become weights.
static void hoistConstants(KernelOp kernel) {
  Block &body = kernel.getBody().front();
  for (auto constant : llvm::make_early_inc_range(body.getOps<ConstantOp>())) {
    constant.replaceAllUsesWith(
        body.addArgument(constant.getType(), constant.getLoc()));
    constant->moveBefore(kernel);
    kernel.getInputsMutable().append(constant.getResult());
  }
}

static bool hasKnownShapes(Operation &op) {
  return llvm::all_of(op.getOperandTypes(), hasKnownShape) &&
         llvm::all_of(op.getResultTypes(), hasKnownShape);
}

/// Returns the body's arithmetic.
static FailureOr<double> lowerBody(Block &body, Location loc,
                                   Constraints &constraints) {
  if (!llvm::all_of(body, hasKnownShapes))
    return emitError(loc, "expected each dynamic tensor to have #ingot.dims");
  Operation *yield = body.getTerminator();
  // It is loops already, and waits for its buffers.
  if (isa<RoutineOp>(body.front())) {
    OpBuilder builder(yield);
    func::ReturnOp::create(builder, loc, yield->getOperands());
    yield->erase();
    return 0.0;
  }
  Permutations permutations = absorbTransposes(yield);

  StageBuilder stages(loc, loc.getContext());
  double flops = 0;
  for (Operation &op : llvm::make_early_inc_range(body.without_terminator())) {
    auto lowering = dyn_cast<LinalgLowering>(op);
    if (!lowering)
      // Only a plugin's op can lack one.
      return emitRefusal(op.getLoc())
             << "'" << op.getName() << "' op has no lowering to linalg";
    stages.setLoc(op.getLoc());
    stages.setInsertionPoint(&op);
    Operation *previous = op.getPrevNode();
    op.replaceAllUsesWith(lowering.lowerToStages(stages));
    auto first = previous ? std::next(previous->getIterator()) : body.begin();
    auto nominal = op.getAttrOfType<FloatAttr>(kNominalFlopsAttr);
    flops += nominal ? nominal.getValueAsDouble()
                     : countFlops({first, op.getIterator()});
    op.erase();
  }
  stages.setLoc(loc);
  buildOutStage(stages, yield, permutations);
  func::ReturnOp::create(stages, yield->getOperands());
  yield->erase();
  constraints.insert_range(stages.constraints());
  return flops;
}

static LogicalResult outline(KernelOp kernel, unsigned number,
                             SymbolTable &symbols, Constraints &constraints) {
  hoistConstants(kernel);
  FailureOr<double> flops =
      lowerBody(kernel.getBody().front(), kernel.getLoc(), constraints);
  if (failed(flops))
    return failure();

  ImplicitLocOpBuilder b(kernel.getLoc(), kernel);
  auto function = func::FuncOp::create(
      kernel.getLoc(), (kernel.getKind() + "_" + Twine(number)).str(),
      b.getFunctionType(kernel.getOperandTypes(), kernel.getResultTypes()));
  function.setPrivate();
  function->setAttr(kKindAttr, kernel.getKindAttr());
  function->setAttr(kAlgorithmAttr, kernel.getAlgorithmAttr());
  function->setAttr(kProblemAttr, kernel.getProblemAttr());
  function.getBody().takeBody(kernel.getBody());
  symbols.insert(function);

  auto call = func::CallOp::create(b, function, kernel.getInputs());
  call->setAttr(kFlopsAttr, b.getF64FloatAttr(*flops));
  kernel.replaceAllUsesWith(call.getResults());
  kernel.erase();
  return success();
}

static void addConstraints(Operation *holder, StringRef name,
                           const Constraints &more) {
  if (more.empty())
    return;
  Constraints all;
  if (auto known = holder->getAttrOfType<ArrayAttr>(name))
    all.insert_range(known);
  all.insert_range(more);
  holder->setAttr(name,
                  ArrayAttr::get(holder->getContext(), all.getArrayRef()));
}

namespace {
struct KernelsToLinalg : ingot::impl::KernelsToLinalgPassBase<KernelsToLinalg> {
  void runOnOperation() override {
    SmallVector<KernelOp> kernels;
    getOperation().walk([&](KernelOp kernel) { kernels.push_back(kernel); });
    SymbolTable symbols(getOperation());
    for (auto [number, kernel] : llvm::enumerate(kernels)) {
      auto graph = kernel->getParentOfType<func::FuncOp>();
      Constraints constraints;
      if (kernel.getResults().empty())
        kernel.erase();
      else if (failed(outline(kernel, number, symbols, constraints)))
        return signalPassFailure();
      // Those of a branch or a loop hold only where it runs.
      if (graph && graph.isPrivate())
        addConstraints(graph, kChecksAttr, constraints);
      else
        addConstraints(getOperation(), kConstraintsAttr, constraints);
    }
  }
};
} // namespace
