#include "Body.h"

#include "ingot/Dialect/Ingot/IR/ControlOps.h"
#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace ingot::importer {

/// One more than the last body's. Counting the functions would visit them all.
static size_t nextNumber(ModuleOp module) {
  StringRef last = cast<func::FuncOp>(module.getBody()->back()).getName();
  size_t number = 0;
  return last.rsplit('_').second.getAsInteger(10, number) ? 1 : number + 1;
}

Body::Body(TensorBuilder &b, StringRef name) : b(b) {
  auto module =
      b.opBuilder().getBlock()->getParentOp()->getParentOfType<ModuleOp>();
  auto builder = OpBuilder::atBlockEnd(module.getBody());
  function = func::FuncOp::create(
      builder, b.location(), (name + "_" + Twine(nextNumber(module))).str(),
      builder.getFunctionType({}, {}));
  function.setPrivate();
  function.addEntryBlock();
}

Tensor Body::addArgument(ArrayRef<Dim> shape, ElementType element) {
  return {block().addArgument(tensorType(shape, element.type), b.location()),
          element.isUnsigned};
}

void Body::extend(function_ref<void()> add) {
  OpBuilder::InsertionGuard guard(b.opBuilder());
  b.opBuilder().setInsertionPointToEnd(&block());
  b.symbolicValues().constraints.within(local, add);
}

void Body::finish(ArrayRef<Tensor> results) {
  auto builder = OpBuilder::atBlockEnd(&block());
  func::ReturnOp::create(
      builder, b.location(),
      llvm::map_to_vector(results, [](Tensor x) { return x.value; }));
  ArrayAttr checks = b.symbolicValues().constraints.checksOf(local, builder);
  if (!failure.empty())
    checks = builder.getArrayAttr(builder.getDictionaryAttr(
        {{"nonnegative", builder.getAttr<DimsAttr>(Dim(-1))},
         {"message", builder.getStringAttr(failure)}}));
  if (!checks.empty())
    function->setAttr(kChecksAttr, checks);
}

/// The ops that make `value` out of constants and extents alone, or none.
static SetVector<Operation *> constantOps(Value value) {
  SetVector<Operation *> ops;
  for (SmallVector<Value> pending{value}; !pending.empty();) {
    Value next = pending.pop_back_val();
    Operation *op = next.getDefiningOp();
    if (!op || !isMemoryEffectFree(op) || !isStatic(shapeOf(next)))
      return {};
    if (ops.insert(op))
      llvm::append_range(pending, op->getOperands());
  }
  return topologicalSort(ops);
}

/// Returns what `function` then still uses from outside.
static SetVector<Value> copyConstants(func::FuncOp function) {
  SetVector<Value> outer;
  for (Operation &op : function.front())
    for (Value operand : op.getOperands())
      if (operand.getParentBlock() != &function.front())
        outer.insert(operand);

  auto builder = OpBuilder::atBlockBegin(&function.front());
  IRMapping copies;
  for (Value value : outer)
    for (Operation *op : constantOps(value))
      if (!copies.contains(op))
        builder.clone(*op, copies);
  outer.remove_if([&](Value value) {
    if (copies.contains(value))
      replaceAllUsesInRegionWith(value, copies.lookup(value),
                                 function.getBody());
    return copies.contains(value);
  });
  return outer;
}

static void eraseDeadOps(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
    if (op.use_empty() && !op.hasTrait<OpTrait::IsTerminator>() &&
        !isa<BindOp, IfOp, LoopOp>(op))
      op.erase();
}

SmallVector<Value> Body::capture(ArrayRef<Body *> bodies) {
  SetVector<Value> captured;
  for (Body *body : bodies)
    captured.insert_range(copyConstants(body->function));
  for (Body *body : bodies) {
    Block &block = body->block();
    for (Value value : captured)
      replaceAllUsesInRegionWith(
          value, block.addArgument(value.getType(), value.getLoc()),
          body->function.getBody());
    body->function.setType(body->b.opBuilder().getFunctionType(
        block.getArgumentTypes(), block.getTerminator()->getOperandTypes()));
  }
  return captured.takeVector();
}

std::optional<Refusal> attempt(TensorBuilder &b, function_ref<void()> build) {
  SymbolicValues &symbolic = b.symbolicValues();
  Constraints::Checkpoint constraints = symbolic.constraints.checkpoint();
  size_t bound = symbolic.bound.size();
  Block &block = *b.opBuilder().getBlock();
  Operation *last = block.empty() ? nullptr : &block.back();
  try {
    build();
    return std::nullopt;
  } catch (const Refusal &refusal) {
    if (refusal.isFinal)
      throw;
    // The ops live on, since the importer's tables are keyed by their values.
    Block &abandoned = Body(b, "abandoned").block();
    abandoned.getOperations().splice(
        abandoned.end(), block.getOperations(),
        last ? std::next(last->getIterator()) : block.begin(), block.end());
    symbolic.constraints.rollBack(std::move(constraints));
    while (symbolic.bound.size() > bound)
      symbolic.bound.pop_back();
    return refusal;
  }
}

static void warnIfFailing(func::FuncOp body) {
  auto checks = body->getAttrOfType<ArrayAttr>(kChecksAttr);
  if (!checks)
    return;
  auto first = cast<DictionaryAttr>(checks[0]);
  if (first.getAs<DimsAttr>("nonnegative").getDims().front() == -1)
    emitWarning(body.getLoc()) << "a run will fail if it gets to "
                               << first.getAs<StringAttr>("message").getValue();
}

void eraseUnused(ModuleOp module) {
  SymbolTable symbols(module);
  SetVector<Operation *> called;
  called.insert(symbols.lookup(kEntryName));
  for (size_t i = 0; i < called.size(); ++i)
    for (Operation &op : cast<func::FuncOp>(called[i]).front())
      for (StringRef body : bodiesOf(&op))
        called.insert(symbols.lookup(body));
  // The others may still use tensors from outside.
  for (Operation &function : *module.getBody())
    if (!called.contains(&function))
      function.dropAllReferences();
  for (auto function :
       llvm::make_early_inc_range(module.getOps<func::FuncOp>())) {
    if (!called.contains(function)) {
      function.erase();
      continue;
    }
    eraseDeadOps(function.front());
    warnIfFailing(function);
  }
}

} // namespace ingot::importer
