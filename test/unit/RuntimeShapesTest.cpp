// The runtime's side of dynamic shapes, around a plan written in LLVM IR.

#include "Objects.h"
#include "Scratch.h"
#include "ingot/Link/Loader.h"

using namespace llvm;
using namespace ingot;
using namespace ingot::test;

namespace {

/// The arena has m MiB and the scratch 4096 * n bytes, and a run writes at the
/// end of both. Its first output says what it saw.
constexpr StringLiteral kCode = R"(
declare ptr @ingot_rt_symbols(ptr)
declare void @ingot_rt_parallel_for(ptr, ptr, ptr, i64)
@plans = internal global i64 0

define i64 @plan(ptr %symbols, ptr %sizes) {
  %before = load i64, ptr @plans
  %after = add i64 %before, 1
  store i64 %after, ptr @plans
  %values = load <2 x i64>, ptr %symbols, align 8
  %n = extractelement <2 x i64> %values, i32 0
  %m = extractelement <2 x i64> %values, i32 1
  %long = icmp sgt i64 %n, 512
  %empty = icmp eq i64 %m, 0
  %second = select i1 %empty, i64 1, i64 -1
  %broken = select i1 %long, i64 0, i64 %second
  %arena = shl i64 %m, 20
  %scratch = shl i64 %n, 12
  %twice = shl i64 %n, 1
  %a = insertvalue [4 x i64] [i64 0, i64 0, i64 3, i64 0], i64 %arena, 0
  %b = insertvalue [4 x i64] %a, i64 %scratch, 1
  %c = insertvalue [4 x i64] %b, i64 %twice, 3
  store [4 x i64] %c, ptr %sizes
  ret i64 %broken
}

define internal void @task(ptr %symbols, i64 %index, ptr %scratch) {
  %n = load i64, ptr %symbols
  %bytes = shl i64 %n, 12
  %last = sub i64 %bytes, 1
  %at = getelementptr i8, ptr %scratch, i64 %last
  store volatile i8 1, ptr %at
  ret void
}

define void @entry(ptr %context, ptr %buffers, ptr %arena, ptr %weights) {
  %symbols = call ptr @ingot_rt_symbols(ptr %context)
  %values = load <2 x i64>, ptr %symbols, align 8
  %n = extractelement <2 x i64> %values, i32 0
  %m = extractelement <2 x i64> %values, i32 1
  call void @ingot_rt_parallel_for(ptr %context, ptr @task, ptr %symbols, i64 %n)
  %bytes = shl i64 %m, 20
  %last = sub i64 %bytes, 1
  %at = getelementptr i8, ptr %arena, i64 %last
  store volatile i8 1, ptr %at
  %plans = load i64, ptr @plans
  %address = ptrtoint ptr %arena to i64
  %a = insertvalue [3 x i64] poison, i64 %plans, 0
  %b = insertvalue [3 x i64] %a, i64 %address, 1
  %c = insertvalue [3 x i64] %b, i64 %n, 2
  %third = getelementptr ptr, ptr %buffers, i64 2
  %seen = load ptr, ptr %third
  store [3 x i64] %c, ptr %seen
  ret void
})";

struct Seen {
  int64_t plans, arena, n;
};

ArtifactSpec dynamicSpec() {
  const ingot::Target &target = cantFail(ingot::Target::lookup("host"));
  constexpr int64_t kAny = INGOT_DYNAMIC;
  return {
      .name = "net",
      .inputs = {{"ids", "int64", {kAny, 0, kAny}, {"m", "", "n"}, {1, 0, 8}},
                 {"the_mask", "int32", {kAny}, {"n"}, {8}}},
      .outputs = {{"seen", "int64", {3}},
                  {"y", "float32", {kAny}, {"2 * n"}, {16}}},
      .variants = {{&target,
                    {compileIr(target, kCode)},
                    "entry",
                    1 << 20,
                    8 << 12,
                    "plan"}},
      .symbols = {{"n", 8}, {"m", 1}},
      .constraints = {{"n must be at most 512", {"n"}},
                      {"m must be positive", {"m", "n"}}}};
}

std::vector<Array> inputsOf(int64_t n, int64_t m, int64_t maskLength) {
  std::vector<Array> inputs;
  inputs.push_back(cantFail(Array::zeros("int64", {m, 0, n})));
  inputs.push_back(cantFail(Array::zeros("int32", {maskLength})));
  return inputs;
}

class RuntimeShapesTest : public ScratchTest {
protected:
  void SetUp() override {
    ScratchTest::SetUp();
    ASSERT_EQ(write(dynamicSpec()), "");
    model = cantFail(LoadedModel::load(path("net.so")));
    instance = cantFail(model->create(/*threads=*/2));
  }

  std::string write(const ArtifactSpec &spec) {
    return toString(writeArtifact(spec, ArtifactKind::Shared, path("net.so")));
  }

  Seen run(int64_t n, int64_t m) {
    std::vector<Array> outputs = cantFail(instance->run(inputsOf(n, m, n)));
    EXPECT_EQ(outputs[1].shape(), ArrayRef<int64_t>(2 * n));
    return *reinterpret_cast<Seen *>(outputs[0].bytes().data());
  }

  std::string refusal(int64_t n, int64_t m) {
    return errorOf(instance->run(inputsOf(n, m, n)));
  }

  std::optional<LoadedModel> model;
  std::optional<Instance> instance;
};

TEST_F(RuntimeShapesTest, DescribesItsDynamicExtents) {
  EXPECT_EQ(model->inputs()[0].shape, (std::vector<int64_t>{-1, 0, -1}));
  EXPECT_EQ(model->inputs()[0].typicalShape, (std::vector<int64_t>{1, 0, 8}));
  EXPECT_STREQ(model->info().outputs[1]->dimension_names[0], "2 * n");
  EXPECT_STREQ(model->info().outputs[0]->dimension_names[0], "");
  for (StringRef part : {"int64 [m, 0, n]", "float32 [2 * n]",
                         "n (typically 8)", "n must be at most 512."})
    EXPECT_TRUE(mentions(read("net.h"), part));
}

TEST_F(RuntimeShapesTest, PlansOnlyWhenAValueChanges) {
  EXPECT_EQ(run(5, 1).plans, 1);
  EXPECT_EQ(run(5, 1).plans, 1);
  EXPECT_EQ(run(5, 2).plans, 2);
  Seen empty = run(0, 2);
  EXPECT_EQ(empty.plans, 3);
  EXPECT_EQ(empty.n, 0);
}

TEST_F(RuntimeShapesTest, MemoryGrowsAndNeverShrinks) {
  int64_t small = run(1, 1).arena;
  int64_t wide = run(1, 64).arena;
  EXPECT_NE(wide, small);
  EXPECT_EQ(run(1, 1).arena, wide);
  // Only the scratch is too small here, and the arena keeps its size.
  int64_t both = run(512, 1).arena;
  EXPECT_NE(both, wide);
  EXPECT_EQ(run(512, 64).arena, both);
}

TEST_F(RuntimeShapesTest, ASizeThatCreepsUpSeldomMovesTheMemory) {
  int moves = 0;
  for (int64_t m = 1, last = 0; m <= 100; ++m) {
    int64_t arena = run(1, m).arena;
    moves += arena != std::exchange(last, arena);
  }
  EXPECT_LE(moves, 10);
}

TEST_F(RuntimeShapesTest, AFailedAllocationLeavesTheInstanceUsable) {
  int64_t arena = run(3, 4).arena;
  EXPECT_TRUE(mentions(refusal(3, INT32_MAX), "cannot map"));
  EXPECT_EQ(run(3, 4).arena, arena);
}

TEST_F(RuntimeShapesTest, EqualNamesMustHaveEqualValues) {
  EXPECT_EQ(errorOf(instance->run(inputsOf(7, 1, 9))),
            "input 'the_mask': axis 0 (n) is 9, but must equal axis 2 of input "
            "'ids', which is 7");
}

TEST_F(RuntimeShapesTest, AFailedConstraintGivesTheValuesEveryTime) {
  run(3, 1);
  for (int attempt = 0; attempt < 2; ++attempt)
    EXPECT_EQ(refusal(513, 1), "n must be at most 512, but n is 513");
  EXPECT_EQ(refusal(4, 0), "m must be positive, but m is 0 and n is 4");
  EXPECT_EQ(run(3, 1).n, 3);
}

TEST_F(RuntimeShapesTest, RefusesASymbolAbove31Bits) {
  EXPECT_EQ(refusal(1, int64_t{1} << 31),
            "input 'ids': axis 0 (m) must be from 0 to 2147483647, but is "
            "2147483648");
}

TEST_F(RuntimeShapesTest, RefusesOutputsThatWereMadeForOtherInputs) {
  std::vector<Array> outputs = cantFail(instance->run(inputsOf(4, 1, 4)));
  EXPECT_TRUE(mentions(toString(instance->run(inputsOf(3, 1, 3), outputs)),
                       "output 'y' must have shape [6], but has [8]"));
}

TEST_F(RuntimeShapesTest, MadeUpInputsAreTypicalAndMaskNothing) {
  std::vector<Array> inputs = cantFail(model->sampleInputs());
  EXPECT_EQ(inputs[0].shape().vec(), (std::vector<int64_t>{1, 0, 8}));
  ArrayRef mask(reinterpret_cast<int32_t *>(inputs[1].bytes().data()),
                inputs[1].bytes().size() / 4);
  EXPECT_EQ(mask.vec(), std::vector<int32_t>(8, 1));
}

TEST_F(RuntimeShapesTest, TheSymbolsMustBeExactlyTheInputsExtents) {
  ArtifactSpec spec = dynamicSpec();
  spec.symbols.push_back({"k", 1});
  EXPECT_TRUE(mentions(write(spec), "no input has the symbol 'k'"));
  spec.inputs[1].extentNames = {"n + 1"};
  EXPECT_TRUE(mentions(write(spec), "'n + 1', which is not a symbol"));
}

} // namespace
