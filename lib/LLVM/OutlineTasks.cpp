// Makes the body of each parallel loop a function, for the runtime's threads.
//
//   scf.parallel (%i, %j) = (0, 0) to (2, 3) { use %x, %i, %j }
//
//   ->   ingot_rt_parallel_for(%context, @f_task0_start, {%x}, 6)
//        func @f_task0_start(%arguments, %n, %scratch) { @f_task0(%x, %n) }
//        func @f_task0(%x, %n) { use %x, %n / 3, %n % 3 }
//
// There are two functions because only a parameter can be `noalias`.

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Routine.h"
#include "ingot/LLVM/Captures.h"
#include "ingot/LLVM/Passes.h"
#include "ingot/LLVM/RuntimeCalls.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

namespace ingot {
#define GEN_PASS_DEF_OUTLINETASKSPASS
#include "ingot/LLVM/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

static func::FuncOp createFunction(ImplicitLocOpBuilder &b, const Twine &name,
                                   SymbolTable &symbols, TypeRange parameters) {
  auto function = func::FuncOp::create(b.getLoc(), name.str(),
                                       b.getFunctionType(parameters, {}));
  function.setPrivate();
  symbols.insert(function, b.getInsertionPoint());
  b.setInsertionPointToStart(function.addEntryBlock());
  return function;
}

/// Takes the captured values, the iteration's number and, if the body uses it,
/// the scratch.
static func::FuncOp createTask(ImplicitLocOpBuilder b, const Twine &name,
                               SymbolTable &symbols, scf::ParallelOp loop,
                               const Captures &captures) {
  SmallVector<Type> parameters(ValueRange(captures.values).getTypes());
  parameters.push_back(b.getIndexType());
  func::FuncOp task = createFunction(b, name, symbols, parameters);
  IRMapping mapping;
  mapping.map(captures.values, task.getArguments().drop_back());
  for (Operation *op : captures.recomputed)
    b.clone(*op, mapping);

  Value number = task.getArguments().back();
  SmallVector<Value> indices = loop.getInductionVars();
  for (size_t axis = indices.size() - 1; axis > 0; --axis) {
    Value extent = mapping.lookup(loop.getUpperBound()[axis]);
    mapping.map(indices[axis], b.createOrFold<arith::RemUIOp>(number, extent));
    number = b.createOrFold<arith::DivUIOp>(number, extent);
  }
  mapping.map(indices[0], number);

  for (Operation &op : loop.getBody()->without_terminator()) {
    if (auto scratch = dyn_cast<ScratchOp>(op))
      mapping.map(scratch.getResult(),
                  task.front().addArgument(scratch.getType(), op.getLoc()));
    else
      b.clone(op, mapping);
  }
  func::ReturnOp::create(b);
  task.setFunctionType(b.getFunctionType(task.front().getArgumentTypes(), {}));
  return task;
}

static Value fieldOf(ImplicitLocOpBuilder &b, LLVM::LLVMStructType type,
                     Value address, size_t field) {
  return LLVM::GEPOp::create(
      b, address.getType(), type, address,
      ArrayRef<LLVM::GEPArg>{0, static_cast<int32_t>(field)});
}

/// What the runtime calls: it unpacks the arguments of `task`.
static func::FuncOp createStart(ImplicitLocOpBuilder b, RuntimeCalls &runtime,
                                func::FuncOp task,
                                LLVM::LLVMStructType arguments) {
  Type pointer = runtime.pointerType();
  func::FuncOp start =
      createFunction(b, task.getName() + "_start", runtime.symbols(),
                     {pointer, b.getI64Type(), pointer});
  SmallVector<Value> operands;
  for (auto [field, type] : llvm::enumerate(arguments.getBody()))
    operands.push_back(LLVM::LoadOp::create(
        b, type, fieldOf(b, arguments, start.getArgument(0), field)));
  operands.push_back(start.getArgument(1));
  operands.resize(task.getNumArguments(), start.getArgument(2));
  for (auto [operand, type] : llvm::zip(operands, task.getArgumentTypes()))
    operand = runtime.fromPlain(b, operand, type);
  func::CallOp::create(b, task, operands);
  func::ReturnOp::create(b);
  return start;
}

static LogicalResult checkLoop(scf::ParallelOp loop) {
  if (loop.getNumResults() == 0 &&
      llvm::all_of(loop.getLowerBound(), isZeroInteger) &&
      llvm::all_of(loop.getStep(), isOneInteger) &&
      llvm::hasNItemsOrLess(loop.getBody()->getOps<ScratchOp>(), 1))
    return success();
  return emitError(loop.getLoc(),
                   "expected a parallel loop with unit steps from 0, no "
                   "results and at most one scratch");
}

static LogicalResult outline(scf::ParallelOp loop, size_t number,
                             RuntimeCalls &runtime) {
  Value context = contextOf(loop);
  if (!context || failed(checkLoop(loop)))
    return failure();
  auto kernel = loop->getParentOfType<func::FuncOp>();
  Captures captures =
      findCaptures(loop.getRegion(), loop.getUpperBound().drop_front());
  auto type = LLVM::LLVMStructType::getLiteral(
      loop.getContext(), llvm::map_to_vector(captures.values, [&](Value value) {
        return runtime.plainType(value.getType());
      }));

  ImplicitLocOpBuilder b(loop.getLoc(), kernel);
  func::FuncOp task = createTask(b, kernel.getName() + "_task" + Twine(number),
                                 runtime.symbols(), loop, captures);
  if (Attribute vectorize = kernel->getAttr(kVectorizeAttr))
    task->setAttr(kVectorizeAttr, vectorize);
  func::FuncOp start = createStart(b, runtime, task, type);

  b.setInsertionPointToStart(&kernel.front());
  Value arguments =
      LLVM::AllocaOp::create(b, runtime.pointerType(), type,
                             LLVM::ConstantOp::create(b, b.getI64Type(), 1));
  b.setInsertionPoint(loop);
  for (auto [field, value] : llvm::enumerate(captures.values)) {
    Value plain = runtime.toPlain(b, value);
    LLVM::StoreOp::create(b, plain, fieldOf(b, type, arguments, field));
  }
  // The product of two negative bounds would count iterations.
  Value count;
  for (Value extent : loop.getUpperBound()) {
    if (!getConstantIntValue(extent))
      extent = arith::MaxSIOp::create(b, extent,
                                      arith::ConstantIndexOp::create(b, 0));
    count = count ? b.createOrFold<arith::MulIOp>(count, extent) : extent;
  }
  Value function =
      func::ConstantOp::create(b, start.getFunctionType(), start.getName());
  runtime.call(b, "ingot_rt_parallel_for",
               {context, runtime.toPlain(b, function), arguments,
                runtime.toPlain(b, count)});
  loop.erase();
  return success();
}

namespace {
struct OutlineTasks : ingot::impl::OutlineTasksPassBase<OutlineTasks> {
  void runOnOperation() override {
    RuntimeCalls runtime(getOperation());
    // Tasks go in front of their kernel, so this loop does not meet them.
    for (auto kernel : getOperation().getOps<func::FuncOp>()) {
      SmallVector<scf::ParallelOp> loops;
      kernel.walk<WalkOrder::PreOrder>([&](scf::ParallelOp loop) {
        loops.push_back(loop);
        return WalkResult::skip();
      });
      for (auto [number, loop] : llvm::enumerate(loops))
        if (failed(outline(loop, number, runtime)))
          return signalPassFailure();
    }
  }
};
} // namespace
