// The layout stage against a search through every choice of NCHW or NHWC.

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/Transforms/Layout/Passes.h"
#include "ingot/Driver/Registration.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Verifier.h"

#include <gtest/gtest.h>

#include <random>

using namespace mlir;
using namespace ingot;

namespace {

using Axes = SmallVector<int64_t>;
const Axes kToNhwc = {0, 2, 3, 1}, kToNchw = {0, 3, 1, 2};

/// A random graph of images. Its ops, inputs and outputs are each written in
/// either layout, with transposes between them, as converters leave them.
class RandomGraph {
public:
  RandomGraph(MLIRContext &context, unsigned seed);

  ModuleOp getModule() { return *module; }
  int64_t leastBytesTransposed() const;

private:
  struct Step {
    SmallVector<unsigned> operands;
    /// Whether it must run in NHWC, or in NCHW.
    std::optional<bool> nhwc;
    /// The result: its shape as NCHW, and the layout that it is written in.
    Axes shape;
    Value value;
    bool writtenNhwc;
  };

  int64_t below(int64_t limit) { return int64_t(random() % limit); }
  RankedTensorType typeOf(const Axes &shape) {
    return RankedTensorType::get(shape, builder.getF32Type());
  }
  unsigned pick(function_ref<bool(const Axes &)> suits);
  Value read(unsigned step, bool nhwc);
  void addOp();
  void addStep(Step step, Value value, bool nhwc);

  std::mt19937 random;
  ImplicitLocOpBuilder builder;
  OwningOpRef<ModuleOp> module;
  std::vector<Step> steps;
};

RandomGraph::RandomGraph(MLIRContext &context, unsigned seed)
    : random(seed), builder(UnknownLoc::get(&context), &context),
      module(ModuleOp::create(builder.getLoc())) {
  builder.setInsertionPointToEnd(module->getBody());
  auto function =
      func::FuncOp::create(builder, "main", builder.getFunctionType({}, {}));
  Block *body = function.addEntryBlock();
  builder.setInsertionPointToEnd(body);

  Axes shape = {1 + below(2), 1 + below(4), 1 + below(4), 1 + below(4)};
  for (int64_t left = 1 + below(2); left > 0; --left) {
    bool nhwc = below(3) == 0;
    Type type = typeOf(nhwc ? applyPermutation(shape, kToNhwc) : shape);
    addStep({{}, nhwc}, body->addArgument(type, builder.getLoc()), nhwc);
  }
  for (int64_t left = 4 + below(9); left > 0; --left)
    addOp();

  SmallVector<Value> outputs;
  for (unsigned index = 0, count = steps.size(); index < count; ++index) {
    if (!steps[index].value.use_empty() && below(6) != 0)
      continue;
    bool nhwc = below(3) == 0;
    outputs.push_back(read(index, nhwc));
    steps.push_back({{index}, nhwc, {0, 0, 0, 0}});
  }
  func::ReturnOp::create(builder, outputs);
  function.setType(builder.getFunctionType(body->getArgumentTypes(),
                                           ValueRange(outputs).getTypes()));
}

unsigned RandomGraph::pick(function_ref<bool(const Axes &)> suits) {
  while (true)
    if (unsigned index = below(std::ssize(steps)); suits(steps[index].shape))
      return index;
}

Value RandomGraph::read(unsigned step, bool nhwc) {
  Value value = steps[step].value;
  if (steps[step].writtenNhwc == nhwc)
    return value;
  return TransposeOp::create(builder, value, nhwc ? kToNhwc : kToNchw);
}

void RandomGraph::addStep(Step step, Value value, bool nhwc) {
  Axes shape(cast<ShapedType>(value.getType()).getShape());
  step.shape = nhwc ? applyPermutation(shape, kToNchw) : shape;
  step.value = value;
  step.writtenNhwc = nhwc;
  steps.push_back(std::move(step));
}

void RandomGraph::addOp() {
  enum Kind { Conv, Map, Concat, Reduce, Slice, Pad, Gather, Reshape };
  constexpr Kind kinds[] = {Conv,   Conv,   Conv,  Map, Map,    Map,
                            Concat, Reduce, Slice, Pad, Gather, Reshape};
  Kind kind = kinds[below(std::ssize(kinds))];
  bool nhwc = kind != Conv && below(3) == 0;
  auto written = [&](const Axes &axes) {
    return nhwc ? applyPermutation(axes, kToNhwc) : axes;
  };
  unsigned first = pick([](const Axes &) { return true; });
  Step step{{first}};
  Value x = read(first, nhwc), result;
  Axes shape = steps[first].shape, zeros(4, 0), ones(4, 1);
  int64_t axis = below(4), place = nhwc ? kToNchw[axis] : axis;
  auto second = [&](function_ref<bool(int64_t, int64_t)> suits) {
    step.operands.push_back(pick([&](const Axes &other) {
      return llvm::all_of(llvm::seq<int64_t>(4),
                          [&](int64_t i) { return suits(i, other[i]); });
    }));
    return read(step.operands.back(), nhwc);
  };

  switch (kind) {
  case Conv: {
    Value weights = ConstantOp::create(
        builder,
        DenseElementsAttr::get(typeOf({1 + below(6), shape[1], 1, 1}), 1.0F));
    result = ConvOp::create(builder, x, weights, Layout::Nchw, {1, 1}, {1, 1},
                            {0, 0}, {0, 0}, 1);
    step.nhwc = true;
    break;
  }
  case Map: {
    Value y = second([&](int64_t i, int64_t extent) {
      return extent == shape[i] || extent == 1;
    });
    result = MapOp::create(
        builder, ValueRange{x, y},
        [](OpBuilder &inside, Location loc, ValueRange scalars) -> Value {
          return arith::AddFOp::create(inside, loc, scalars[0], scalars[1]);
        });
    break;
  }
  case Concat: {
    Value y = second([&](int64_t i, int64_t extent) {
      return extent == shape[i] || i == axis;
    });
    result = ConcatOp::create(builder, ValueRange{x, y}, place);
    break;
  }
  case Reduce:
    result = ReduceOp::create(builder, x, Combiner::Sum, Axes{place});
    break;
  case Slice:
    shape[axis] = 1 + below(shape[axis]);
    result = SliceOp::create(builder, x, zeros, written(shape), ones);
    break;
  case Pad:
    result = PadOp::create(builder, x, PadMode::Edge, zeros,
                           written({0, below(3), below(3), 1}), TypedAttr());
    break;
  case Gather:
    result = GatherOp::create(
        builder, x,
        ConstantOp::create(builder, builder.getI64TensorAttr(zeros)), place);
    break;
  case Reshape:
    result = ReshapeOp::create(
        builder, typeOf(written({shape[0], shape[1], shape[3], shape[2]})), x);
    break;
  }
  addStep(std::move(step), result, nhwc);
}

int64_t RandomGraph::leastBytesTransposed() const {
  auto isFree = [](const Step &step) { return !step.nhwc; };
  int64_t least = std::numeric_limits<int64_t>::max();
  for (unsigned choice = 0; choice < 1U << llvm::count_if(steps, isFree);
       ++choice) {
    SmallVector<bool> nhwc, transposed(steps.size());
    unsigned bit = 0;
    for (const Step &step : steps) {
      nhwc.push_back(step.nhwc ? *step.nhwc : choice >> bit++ & 1);
      for (unsigned operand : step.operands)
        transposed[operand] |= nhwc[operand] != nhwc.back();
    }
    int64_t bytes = 0;
    for (auto [step, copied] : llvm::zip_equal(steps, transposed))
      if (copied && step.shape[1] > 1 && step.shape[2] * step.shape[3] > 1)
        bytes += 4 * computeProduct(step.shape);
    least = std::min(least, bytes);
  }
  return least;
}

int64_t bytesTransposed(ModuleOp module) {
  int64_t bytes = 0;
  module.walk([&](TransposeOp transpose) {
    if (!transpose.getInput().getDefiningOp<ConstantOp>())
      bytes += 4 * transpose.getType().getNumElements();
  });
  return bytes;
}

} // namespace

TEST(Layout, TransposesAsFewBytesAsBruteForce) {
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.loadDialect<IngotDialect, func::FuncDialect>();
  PassManager pm(&context);
  pm.addNestedPass<func::FuncOp>(createAssignLayoutsPass());

  unsigned needTransposes = 0;
  constexpr unsigned kGraphs = 2000;
  for (unsigned seed = 0; seed < kGraphs; ++seed) {
    RandomGraph graph(context, seed);
    ASSERT_TRUE(succeeded(verify(graph.getModule()))) << "seed " << seed;
    ASSERT_TRUE(succeeded(pm.run(graph.getModule()))) << "seed " << seed;
    int64_t least = graph.leastBytesTransposed();
    EXPECT_EQ(bytesTransposed(graph.getModule()), least) << "seed " << seed;
    needTransposes += least != 0;
  }
  EXPECT_GT(needTransposes, kGraphs / 2);
}
