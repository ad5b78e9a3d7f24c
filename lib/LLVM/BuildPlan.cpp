// Defines what the runtime calls before a run with new values of the symbols.
//
//   int64_t ingot_plan(const int64_t *symbols, int64_t *sizes) {
//     sizes[0] = the arena's bytes;  sizes[1] = the scratch's bytes;
//     sizes[2...] = each extent of each output;
//     return the first constraint that fails, or -1;
//   }
//
// What depends on data is left out, and such an output's extents are all 0.
//
// If any of that overflows, or any extent that a kernel computes, the arena
// comes out larger than any memory. So the run never starts, and its own
// arithmetic needs no checks.

#include "DimEvaluator.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/LLVM/Passes.h"
#include "ingot/Memory/MemoryPlan.h"
#include "ingot/Support/LateSymbols.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace ingot {
#define GEN_PASS_DEF_BUILDPLANPASS
#include "ingot/LLVM/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

/// Leaves the runtime room to round it up.
static constexpr int64_t kHugeArena = int64_t{1} << 62;

/// A constraint that has overflowed says nothing, and counts as met.
static Value firstFailure(ImplicitLocOpBuilder &b, ModuleOp module,
                          DimEvaluator &dims) {
  auto constraints = module->getAttrOfType<ArrayAttr>(kConstraintsAttr);
  SmallVector<Value> met;
  for (Attribute constraint :
       constraints ? constraints.getValue() : ArrayRef<Attribute>()) {
    auto dim = cast<DictionaryAttr>(constraint).getAs<DimsAttr>("nonnegative");
    if (isLate(dim.getDims()))
      continue;
    Value value = dims.evaluate(dim.getDims().front());
    Value holds = arith::CmpIOp::create(b, arith::CmpIPredicate::sge, value,
                                        dims.evaluate(0));
    met.push_back(arith::OrIOp::create(b, holds, dims.hasOverflowed()));
  }
  Value first = dims.evaluate(-1);
  for (int64_t position : llvm::reverse(llvm::seq<int64_t>(std::ssize(met))))
    first = arith::SelectOp::create(b, met[position], first,
                                    dims.evaluate(position));
  return first;
}

/// Repeats the ops of `function`, with checks.
static FailureOr<Value> arenaSize(ImplicitLocOpBuilder &b,
                                  func::FuncOp function, DimEvaluator &dims) {
  DenseMap<Value, Value> values;
  for (Operation &op : function.front()) {
    auto operand = [&](unsigned i) { return values.lookup(op.getOperand(i)); };
    Value result;
    if (isa<func::ReturnOp>(op) && op.getNumOperands() == 1)
      return operand(0);
    if (auto dim = dyn_cast<DimOp>(op))
      result = dims.evaluate(dim.getValue());
    else if (auto constant = dyn_cast<arith::ConstantIndexOp>(op))
      result = dims.evaluate(constant.value());
    else if (isa<arith::AddIOp>(op))
      result = dims.add(operand(0), operand(1));
    else if (isa<arith::MaxSIOp>(op))
      result = arith::MaxSIOp::create(b, operand(0), operand(1));
    else
      break;
    values[op.getResult(0)] = result;
  }
  return emitError(function.getLoc()) << "expected '@" << kArenaSizeFunction
                                      << "' as the memory stage makes it";
}

static Value scratchSize(ImplicitLocOpBuilder &b, ModuleOp module,
                         const MemoryPlan &memory, DimEvaluator &dims) {
  auto tops = module->getAttrOfType<DimsAttr>(kScratchTopsAttr);
  if (!tops)
    return dims.evaluate(memory.scratchBytes);
  Value size = dims.evaluate(0);
  for (Dim top : tops.getDims())
    size = arith::MaxSIOp::create(b, size, dims.evaluate(top));
  return size;
}

static void appendOutputExtents(func::FuncOp entry, DimEvaluator &dims,
                                SmallVector<Value> &sizes) {
  for (BlockArgument buffer : entry.getArguments()) {
    if (!entry.getArgAttr(buffer.getArgNumber(), kOutputAttr))
      continue;
    Shape shape = bufferShapeOf(buffer).shape;
    if (isLate(shape))
      llvm::fill(shape, 0);
    for (Dim extent : shape)
      sizes.push_back(dims.evaluate(extent));
  }
}

static void checkSizes(ModuleOp module, func::FuncOp entry,
                       DimEvaluator &dims) {
  for (BlockArgument buffer : entry.getArguments())
    if (auto shape =
            entry.getArgAttrOfType<DimsAttr>(buffer.getArgNumber(), kShapeAttr);
        shape && !isLate(shape.getDims()))
      dims.checkSize(shape.getDims());
  // A tensor that is fused away has no buffer to tell of it.
  module.walk([&](DimOp op) {
    constexpr double kSafe = 0x1p62;
    Dim::Bounds bounds = op.getValue().bounds();
    if (std::max(-bounds.low, bounds.high) > kSafe && !isLate(op.getValue()))
      dims.evaluate(op.getValue());
  });
}

static LogicalResult buildPlan(ModuleOp module) {
  FailureOr<MemoryPlan> memory = readMemoryPlan(module);
  auto entry = module.lookupSymbol<func::FuncOp>(kEntryName);
  if (failed(memory))
    return failure();
  if (!entry)
    return emitError(module.getLoc())
           << "expected a function '@" << kEntryName << "'";

  auto b = ImplicitLocOpBuilder::atBlockEnd(entry.getLoc(), module.getBody());
  Type pointer = b.getType<LLVM::LLVMPointerType>(), i64 = b.getI64Type();
  auto plan = LLVM::LLVMFuncOp::create(
      b, kPlanSymbol, LLVM::LLVMFunctionType::get(i64, {pointer, pointer}));
  b.setInsertionPointToStart(plan.addEntryBlock(b));
  DimEvaluator dims(b, module, plan.getArgument(0),
                    DimEvaluator::Overflow::Track);

  Value first = firstFailure(b, module, dims);
  FailureOr<Value> arena = dims.evaluate(memory->arenaBytes);
  if (auto function = module.lookupSymbol<func::FuncOp>(kArenaSizeFunction)) {
    arena = arenaSize(b, function, dims);
    function.erase();
  }
  if (failed(arena))
    return failure();
  SmallVector<Value> sizes = {*arena, scratchSize(b, module, *memory, dims)};
  appendOutputExtents(entry, dims, sizes);
  checkSizes(module, entry, dims);
  sizes[0] = arith::SelectOp::create(b, dims.hasOverflowed(),
                                     dims.evaluate(kHugeArena), sizes[0]);

  for (auto [position, size] : llvm::enumerate(sizes))
    LLVM::StoreOp::create(
        b, size,
        LLVM::GEPOp::create(
            b, pointer, i64, plan.getArgument(1),
            ArrayRef<LLVM::GEPArg>{static_cast<int32_t>(position)}));
  LLVM::ReturnOp::create(b, first);
  return dims.finish();
}

namespace {
struct BuildPlan : ingot::impl::BuildPlanPassBase<BuildPlan> {
  void runOnOperation() override {
    auto symbols = getOperation()->getAttrOfType<DimsAttr>(kSymbolsAttr);
    if (symbols && !llvm::all_of(symbols.getDims(), isLate) &&
        failed(buildPlan(getOperation())))
      signalPassFailure();
  }
};
} // namespace
