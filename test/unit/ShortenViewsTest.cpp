#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Ingot/Transforms/Simplify/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "gtest/gtest.h"

#include <random>

using namespace mlir;
using namespace ingot;

static Value randomView(ImplicitLocOpBuilder &builder, Value x,
                        std::mt19937 &random) {
  auto below = [&](int64_t n) { return static_cast<int64_t>(random() % n); };
  auto type = cast<RankedTensorType>(x.getType());
  int64_t rank = type.getRank(), kind = below(5);
  if (kind < 2) {
    SmallVector<int64_t> shape(1 + below(5), 1);
    int64_t left = type.getNumElements();
    for (int64_t factor = 2; left > 1; ++factor)
      for (; left % factor == 0; left /= factor)
        shape[below(std::ssize(shape))] *= factor;
    return ReshapeOp::create(builder, type.clone(shape), x);
  }
  if (kind < 4) {
    auto order = llvm::to_vector(llvm::seq<int64_t>(rank));
    std::ranges::shuffle(order, random);
    return TransposeOp::create(builder, x, order);
  }
  SmallVector<int64_t> starts(rank, 0), sizes(type.getShape()), steps(rank, 1);
  int64_t axis = below(rank);
  starts[axis] = below(sizes[axis]);
  sizes[axis] = 1 + below(sizes[axis] - starts[axis]);
  return SliceOp::create(builder, x, starts, sizes, steps);
}

// The ops' folders say what a chain gives, before the pass and after it.
TEST(ShortenViews, KeepsEveryElementInItsPlace) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<IngotDialect, func::FuncDialect>();
  ImplicitLocOpBuilder builder(UnknownLoc::get(&context), &context);
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must repeat.
  std::mt19937 random(1);
  OwningOpRef<func::FuncOp> original =
      func::FuncOp::create(builder, "f", builder.getFunctionType({}, {}));
  builder.setInsertionPointToStart(original->addEntryBlock());
  SmallVector<Value> results;
  for (int chain = 0; chain < 3000; ++chain) {
    Value x =
        IotaOp::create(builder, tensorType({48}, builder.getI64Type()), 0);
    for (int step = 0; step < 2 + chain % 6; ++step)
      x = randomView(builder, x, random);
    results.push_back(x);
  }
  func::ReturnOp::create(builder, results);
  original->setType(
      builder.getFunctionType({}, ValueRange(results).getTypes()));

  auto run = [&](std::unique_ptr<Pass> pass, func::FuncOp function) {
    auto manager = PassManager::on<func::FuncOp>(&context);
    manager.addPass(std::move(pass));
    ASSERT_TRUE(succeeded(manager.run(function)));
  };
  OwningOpRef<func::FuncOp> shortened = original->clone();
  run(createShortenViewsPass(), *shortened);
  EXPECT_LT(shortened->front().getOperations().size() + 3000,
            original->front().getOperations().size());
  run(createCanonicalizerPass(), *original);
  run(createCanonicalizerPass(), *shortened);
  for (auto [expected, actual] :
       llvm::zip_equal(original->front().back().getOperands(),
                       shortened->front().back().getOperands()))
    ASSERT_EQ(expected.getDefiningOp<ConstantOp>().getValue(),
              actual.getDefiningOp<ConstantOp>().getValue());
}
