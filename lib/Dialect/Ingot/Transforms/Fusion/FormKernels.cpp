// Groups ops into kernels. Grouping.cpp decides; this file rewrites.
//
//   t = transpose(x)           y = kernel "matmul"(x, W, b) {
//   m = matmul(t, W)    ->       yield map(matmul(transpose(x), W), b)
//   y = map(m, b)              }

#include "Attention.h"
#include "Grouping.h"
#include "Models.h"
#include "ingot/Dialect/Ingot/Transforms/Fusion/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

namespace ingot {
#define GEN_PASS_DEF_FORMKERNELSPASS
#include "ingot/Dialect/Ingot/Transforms/Fusion/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;
using namespace ingot::fusion;

namespace {

/// Builds the new ops at the end of the block, in the order of the plan.
class Emitter {
public:
  Emitter(Block &block, const FusionPlan &plan)
      : plan(plan), builder(block.getTerminator()) {}

  void emit(ArrayRef<Operation *> group);
  /// The new value that stands for `value` outside the kernels.
  Value replacement(Value value);

private:
  /// A kernel under construction.
  struct Body {
    std::unique_ptr<Block> block = std::make_unique<Block>();
    SmallVector<Value> inputs;
    SmallVector<Location> locations;
    IRMapping mapping;
  };

  void emitKernel(ArrayRef<Operation *> group);
  void copyInto(Body &body, Operation *op);

  const FusionPlan &plan;
  OpBuilder builder;
  IRMapping replacements;
};

} // namespace

static KernelLabel labelOf(ArrayRef<Operation *> group, Type result,
                           const FusionPlan &plan) {
  const auto *main = llvm::find_if(group, [](Operation *op) {
    FusionRole role = fusionRole(op);
    return role == FusionRole::Anchor || role == FusionRole::Reduction;
  });
  Operation *op = main == group.end() ? group.front() : *main;
  auto fusible = dyn_cast<FusionOpInterface>(op);
  KernelLabel label = fusible ? fusible.getKernelLabel()
                              : KernelLabel{op->getName().getStringRef().str()};
  if (Operation *output = plan.attentions.lookup(op))
    label = labelAttention(op, output);
  if (label.problem.empty())
    label.problem = describe(result);
  if (label.algorithm.empty())
    label.algorithm = label.kind;
  return label;
}

void Emitter::emit(ArrayRef<Operation *> group) {
  Operation *op = group.front();
  if (fusionRole(op) != FusionRole::Outside)
    return emitKernel(group);
  for (Value operand : op->getOperands())
    replacement(operand);
  builder.clone(*op, replacements);
}

Value Emitter::replacement(Value value) {
  // Only views are still missing: they are in no group, and follow on demand.
  SmallVector<Operation *> views;
  for (Value source = value;
       isa<OpResult>(source) && !replacements.contains(source);
       source = views.back()->getOperand(0))
    views.push_back(source.getDefiningOp());
  for (Operation *view : llvm::reverse(views))
    builder.clone(*view, replacements);
  return replacements.lookupOrDefault(value);
}

void Emitter::emitKernel(ArrayRef<Operation *> group) {
  Body body;
  SmallVector<Value> results, yielded;
  for (Operation *op : group) {
    copyInto(body, op);
    for (Value result : op->getResults()) {
      auto isMember = [&](Operation *user) {
        return llvm::is_contained(group, user);
      };
      if (result.use_empty() || !llvm::all_of(result.getUsers(), isMember)) {
        results.push_back(result);
        yielded.push_back(body.mapping.lookup(result));
      }
    }
  }

  Location loc = builder.getFusedLoc(body.locations);
  if (auto found = plan.unfused.find(group.front());
      found != plan.unfused.end())
    loc = withNote(loc, kUnfusedNote,
                   {{"reasons", toAttribute(found->second, loc.getContext())}});
  OpBuilder inside(builder.getContext());
  inside.setInsertionPointToEnd(body.block.get());
  YieldOp::create(inside, loc, yielded);
  KernelLabel label = labelOf(group, results.front().getType(), plan);
  auto kernel =
      KernelOp::create(builder, loc, ValueRange(results).getTypes(),
                       body.inputs, label.kind, label.algorithm, label.problem);
  kernel.getBody().push_back(body.block.release());
  replacements.map(results, kernel.getResults());
}

/// Recurses only along a chain of absorbed ops, which is short.
void Emitter::copyInto(Body &body, Operation *op) {
  for (Value operand : op->getOperands()) {
    if (body.mapping.contains(operand))
      continue;
    if (plan.absorbed.contains(operand.getDefiningOp())) {
      copyInto(body, operand.getDefiningOp());
      continue;
    }
    body.inputs.push_back(replacement(operand));
    body.mapping.map(operand,
                     body.block->addArgument(operand.getType(), op->getLoc()));
  }

  body.locations.push_back(op->getLoc());
  OpBuilder inside(builder.getContext());
  inside.setInsertionPointToEnd(body.block.get());
  auto kernel = dyn_cast<KernelOp>(op);
  if (!kernel) {
    inside.clone(*op, body.mapping);
    return;
  }
  Block &inner = kernel.getBody().front();
  for (auto [argument, input] :
       llvm::zip_equal(inner.getArguments(), kernel.getInputs()))
    body.mapping.map(argument, body.mapping.lookup(input));
  for (Operation &nested : inner.without_terminator())
    inside.clone(nested, body.mapping);
  for (auto [result, value] : llvm::zip_equal(
           kernel.getResults(), inner.getTerminator()->getOperands()))
    body.mapping.map(result, body.mapping.lookup(value));
}

/// Reports each op that needs a kernel and cannot be in one.
static LogicalResult checkOps(Block &block) {
  bool valid = true;
  for (Operation &op : block.without_terminator()) {
    SetVector<Value> captured;
    if (!op.hasTrait<OpTrait::IsIsolatedFromAbove>())
      getUsedValuesDefinedAbove(op.getRegions(), captured);
    bool onTensors =
        op.getNumResults() != 0 &&
        llvm::all_of(op.getOperandTypes(), llvm::IsaPred<RankedTensorType>) &&
        llvm::all_of(op.getResultTypes(), llvm::IsaPred<RankedTensorType>);
    if (captured.empty() &&
        (onTensors || fusionRole(&op) == FusionRole::Outside))
      continue;
    op.emitOpError("cannot be part of a kernel: it must compute ranked tensors "
                   "from ranked tensor operands alone");
    valid = false;
  }
  return success(valid);
}

namespace {

struct FormKernelsPass : ingot::impl::FormKernelsPassBase<FormKernelsPass> {
  using Base::Base;

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (function.isExternal())
      return;
    if (!function.getBody().hasOneBlock()) {
      function.emitOpError("must have a single block to be fused");
      return signalPassFailure();
    }
    Block &block = function.front();
    for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
      if (isOpTriviallyDead(&op))
        op.erase();
    if (failed(checkOps(block)))
      return signalPassFailure();

    FusionPlan plan = planFusion(block, std::max(1U, maxOps.getValue()));
    auto old = llvm::to_vector(llvm::make_pointer_range(block));
    Operation *terminator = old.pop_back_val();
    Emitter emitter(block, plan);
    for (const OpGroup &group : plan.groups)
      emitter.emit(group);
    for (OpOperand &operand : terminator->getOpOperands())
      operand.set(emitter.replacement(operand.get()));
    for (Operation *op : llvm::reverse(old))
      op->erase();
  }
};

} // namespace
