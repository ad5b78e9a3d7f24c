// Replaces what depends on constants alone by its value.
//
//   conv(x, transpose(W * s))   ->   conv(x, V)          W, s constant
//   add(x, broadcast(b * s))    ->   add(x, broadcast(c))   if that is large
//
// The ops' own folders go first. All that they leave goes to the
// `ConstantEvaluator`, which compiles and runs it. That happens in a few large
// batches, so that the old weights are freed as the new ones are made.
// What would take more than the limits allow is left to run time.

#include "ConstantValues.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Services.h"
#include "ingot/Dialect/Ingot/IR/Work.h"
#include "ingot/Dialect/Ingot/Transforms/Simplify/Passes.h"
#include "ingot/Support/Constant.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_FOLDCONSTANTSPASS
#include "ingot/Dialect/Ingot/Transforms/Simplify/Passes.h.inc"

/// Compiling a batch takes about as long as running one of this size.
static constexpr int64_t kBatchBytes = int64_t{256} << 20;

namespace {
struct Allowance {
  /// Whether there is enough left for `op`.
  bool spend(Operation *op) {
    Work total = spent + Work::of(op);
    if (total.fits(allowed))
      spent = total;
    else
      hasRunOut = true;
    return total.fits(allowed);
  }

  Work allowed, spent;
  bool hasRunOut = false;
};
} // namespace

/// Runs the folders of the ops whose results are constant. Returns the ops that
/// then give constants, in order.
static SmallVector<Operation *> runFolders(func::FuncOp function,
                                           ConstantValues &constants,
                                           Allowance &allowance) {
  SmallVector<Operation *> ops;
  for (Operation *op : graphOps(function)) {
    if (!constants.visit(op))
      continue;
    if (!isa<ConstantOp>(op) && !allowance.spend(op)) {
      constants.forget(op);
      continue;
    }
    OpBuilder builder(op);
    SmallVector<Value> results;
    SmallVector<Operation *> created;
    if (succeeded(builder.tryFold(op, results, &created)) && !results.empty())
      op->replaceAllUsesWith(results);
    for (Operation *constant : created) {
      constants.visit(constant);
      ops.push_back(constant);
    }
    ops.push_back(op);
  }
  return ops;
}

/// The values to store: those that an op reads at run time. One that blows up
/// is computed at run time too, and so needs its own operands stored.
static SmallVector<Value> valuesToStore(ArrayRef<Operation *> ops,
                                        const ConstantValues &constants) {
  SmallVector<Value> values;
  DenseSet<Operation *> folded;
  for (Operation *op : llvm::reverse(ops)) {
    auto read = llvm::filter_to_vector(op->getResults(), [&](Value result) {
      return llvm::any_of(result.getUsers(), [&](Operation *user) {
        return !folded.contains(user);
      });
    });
    if (isa<ConstantOp>(op) ||
        llvm::any_of(read, [&](Value v) { return constants.blowsUp(v); }))
      continue;
    folded.insert(op);
    llvm::append_range(values, read);
  }
  std::reverse(values.begin(), values.end());
  return values;
}

static LogicalResult store(func::FuncOp function, ArrayRef<Value> values) {
  if (values.empty())
    return success();
  const auto *evaluator = function.getContext()
                              ->getLoadedDialect<IngotDialect>()
                              ->getRegisteredInterface<ConstantEvaluator>();
  if (!evaluator)
    return emitError(values.front().getLoc(),
                     "cannot fold constants: no evaluator is registered");
  FailureOr<SmallVector<ElementsAttr>> results = evaluator->evaluate(values);
  if (failed(results))
    return failure();
  for (auto [value, result] : llvm::zip_equal(values, *results)) {
    OpBuilder builder(value.getDefiningOp());
    Value(value).replaceAllUsesWith(
        ConstantOp::create(builder, value.getLoc(), result));
  }
  return success();
}

/// Removes the next batch from the front of `values`.
static ArrayRef<Value> takeBatch(ArrayRef<Value> &values) {
  int64_t bytes = 0;
  ArrayRef<Value> batch = values.take_while([&](Value value) {
    int64_t size = sizeInBytes(cast<ShapedType>(value.getType()));
    bool fits = bytes == 0 || size <= kBatchBytes - bytes;
    bytes += fits ? size : 0;
    return fits;
  });
  values = values.drop_front(batch.size());
  return batch;
}

static void eraseUnused(SmallVector<Operation *> &ops) {
  for (Operation *&op : llvm::reverse(ops))
    if (op->use_empty())
      std::exchange(op, nullptr)->erase();
  llvm::erase(ops, nullptr);
}

static LogicalResult foldConstants(func::FuncOp function,
                                   Allowance &allowance) {
  ConstantValues constants;
  SmallVector<Operation *> ops = runFolders(function, constants, allowance);
  SmallVector<Value> values = valuesToStore(ops, constants);
  auto storeBatch = [&](ArrayRef<Value> batch) {
    if (failed(store(function, batch)))
      return failure();
    eraseUnused(ops);
    return success();
  };
  for (ArrayRef<Value> rest = values;;) {
    ArrayRef<Value> batch = takeBatch(rest);
    // The pass frees what the last one leaves.
    if (rest.empty())
      return storeBatch(batch);
    if (failed(releaseDeadConstants(function->getParentOp(),
                                    [&] { return storeBatch(batch); })))
      return failure();
  }
}

namespace {

struct FoldConstantsPass : impl::FoldConstantsPassBase<FoldConstantsPass> {
  void runOnOperation() override {
    int64_t ownBytes = ownBytesOf(getOperation());
    Allowance allowance{Work::allowedFor(ownBytes)};
    auto foldAll = [&] {
      for (auto function : getOperation().getOps<func::FuncOp>())
        if (failed(foldConstants(function, allowance)))
          return failure();
      return success();
    };
    if (failed(releaseDeadConstants(getOperation(), foldAll)))
      signalPassFailure();
    if (allowance.hasRunOut)
      getOperation()->setAttr(
          kOwnBytesAttr, Builder(&getContext()).getI64IntegerAttr(ownBytes));
  }
};

} // namespace
} // namespace ingot
