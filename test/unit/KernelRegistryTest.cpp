#include "ingot/Dispatch/KernelRegistry.h"

#include "ingot/Dialect/Ingot/IR/Dialect.h"
#include "ingot/Dispatch/Decision.h"
#include "ingot/Dispatch/Passes.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Parser/Parser.h"
#include "gtest/gtest.h"

using namespace mlir;
using namespace ingot;

namespace {

using Strings = std::vector<std::string>;

/// An entry whose schedule is its own name.
KernelEntry accepting(const std::string &name) {
  return {name, [name](func::FuncOp, const Target &) -> FailureOr<Strings> {
            return Strings{name};
          }};
}

KernelEntry declining(const std::string &name) {
  return {name, [](func::FuncOp, const Target &) -> FailureOr<Strings> {
            return failure();
          }};
}

Strings entries(const Resolution &resolution) {
  Strings names;
  for (const Candidate &candidate : resolution.candidates)
    names.push_back(candidate.entry->name);
  return names;
}

KeySet avx2() { return {"avx2", "cpu", "contiguous", "f32", "reference"}; }

TEST(KernelRegistry, AnUnknownOpGetsTheReference) {
  KernelRegistry registry;
  Resolution resolution = registry.resolve("matmul", avx2());
  EXPECT_EQ(entries(resolution), Strings{"affine"});
  EXPECT_EQ(resolution.candidates[0].reason, "fallback of reference");
  EXPECT_FALSE(resolution.candidates[0].entry->schedule);
  EXPECT_EQ(entries(registry.resolve("matmul", {})), Strings{"affine"});
}

TEST(KernelRegistry, ExactComesBeforeCatchAllBeforeFallback) {
  KernelRegistry registry;
  registry.registerFallback("f32", accepting("low"));
  registry.registerFallback("avx2", accepting("high"));
  registry.registerCatchAll("matmul", accepting("any"));
  registry.registerExact("matmul", {"f32"}, accepting("exact"));

  Resolution resolution = registry.resolve("matmul", avx2());
  EXPECT_EQ(entries(resolution),
            (Strings{"exact", "any", "high", "low", "affine"}));
  EXPECT_EQ(resolution.candidates[0].reason, "exact entry of matmul for f32");
  EXPECT_EQ(resolution.candidates[1].reason, "catch-all of matmul");
  EXPECT_EQ(resolution.candidates[2].reason, "fallback of avx2");
  EXPECT_EQ(entries(registry.resolve("pool", avx2())),
            (Strings{"high", "low", "affine"}));
}

TEST(KernelRegistry, ExactEntriesNeedAllTheirKeysAndRankByTheHighest) {
  KernelRegistry registry;
  registry.registerExact("matmul", {"cpu"}, accepting("cpu"));
  registry.registerExact("matmul", {"cpu", "contiguous", "f32"},
                         accepting("three"));
  registry.registerExact("matmul", {"avx2"}, accepting("avx2"));
  registry.registerExact("matmul", {"avx2", "f16"}, accepting("half"));
  EXPECT_EQ(entries(registry.resolve("matmul", avx2())),
            (Strings{"avx2", "three", "cpu", "affine"}));
}

TEST(KernelRegistry, ALaterRegistrationReplacesAnEarlierOne) {
  KernelRegistry registry;
  for (std::string age : {"old", "new"}) {
    registry.registerExact("matmul", {"cpu", "f32"}, accepting(age + "Exact"));
    registry.registerCatchAll("matmul", accepting(age + "Any"));
    registry.registerFallback("cpu", accepting(age + "Fallback"));
  }
  EXPECT_EQ(entries(registry.resolve("matmul", avx2())),
            (Strings{"newExact", "newAny", "newFallback", "affine"}));
}

TEST(KernelRegistry, AnEntryWithoutAFunctionEndsTheSearch) {
  KernelRegistry registry;
  registry.registerFallback("cpu", accepting("cpu"));
  registry.registerCatchAll("matmul", {"loops", nullptr});
  EXPECT_EQ(entries(registry.resolve("matmul", avx2())), Strings{"loops"});
}

TEST(KernelRegistry, WrappersDispatchAgainEvenToACatchAll) {
  KernelRegistry registry;
  registry.registerCatchAll("matmul", accepting("any"));
  KeySet keys = avx2();
  keys.insert({"profile", "trace"});

  Resolution resolution = registry.resolve("matmul", keys);
  EXPECT_EQ(resolution.wrappers, (Strings{"trace", "profile"}));
  EXPECT_EQ(entries(resolution), (Strings{"any", "affine"}));
  resolution = registry.resolveToReference(keys);
  EXPECT_EQ(resolution.wrappers, (Strings{"trace", "profile"}));
  EXPECT_EQ(entries(resolution), Strings{"affine"});
}

TEST(KeyTable, ANewKeyGoesAboveItsKindOnly) {
  KeyTable table;
  table.add("amx", KeyKind::InstructionSet);
  table.add("amx", KeyKind::Wrapper);
  EXPECT_EQ(table.ordered({"cpu", "avx512", "amx", "profile", "unknown"}),
            (Strings{"profile", "amx", "avx512", "cpu"}));
}

TEST(KeyTable, ChecksWhatAUserAsksFor) {
  KeyTable table;
  auto problem = [&](const Strings &include, const Strings &exclude) {
    return toString(table.check(include, exclude));
  };
  EXPECT_EQ(problem({"trace"}, {"cpu"}), "");
  EXPECT_TRUE(problem({}, {"gpu"}).starts_with("unknown dispatch key 'gpu'"));
  EXPECT_TRUE(problem({"cpu"}, {"cpu"}).ends_with("included and excluded"));
  EXPECT_TRUE(problem({}, {"reference"}).ends_with("last resort"));
}

/// Runs both stages on one kernel, with entries in the global registry.
class DispatchStages : public testing::Test {
protected:
  void SetUp() override { context.loadDialect<func::FuncDialect>(); }
  void TearDown() override { registry() = KernelRegistry(); }

  static KernelRegistry &registry() { return KernelRegistry::global(); }

  void run(const StageOptions &options = {}) {
    module = parseSourceString<ModuleOp>(
        R"(func.func private @k(memref<4xf32>) attributes {ingot.kind = "op"})",
        &context);
    PassManager pm(&context);
    buildDispatchStage(pm, options);
    buildScheduleStage(pm, options);
    ASSERT_TRUE(succeeded(pm.run(*module)));
    auto kernel = module->lookupSymbol<func::FuncOp>("k");
    decision = DispatchDecision::of(kernel).value_or(DispatchDecision());
    schedule = kernel->getAttrOfType<ScheduleAttr>(kScheduleAttr);
  }

  MLIRContext context;
  OwningOpRef<ModuleOp> module;
  DispatchDecision decision;
  ScheduleAttr schedule;
};

TEST_F(DispatchStages, AnEntryThatDeclinesPassesTheKernelOn) {
  registry().registerExact("op", {"f32"}, declining("picky"));
  registry().registerFallback("cpu", accepting("general"));
  run();
  EXPECT_EQ(decision.entry, "general");
  EXPECT_EQ(decision.reason, "picky declined; fallback of cpu");
  ASSERT_TRUE(schedule);
  EXPECT_EQ(schedule.getLines().front().str(), "general");
}

TEST_F(DispatchStages, WhenAllDeclineTheKernelHasNoSchedule) {
  registry().registerCatchAll("op", declining("picky"));
  run();
  EXPECT_EQ(decision.entry, "affine");
  EXPECT_FALSE(schedule);
}

TEST_F(DispatchStages, LevelZeroPassesEvenACatchAll) {
  registry().registerCatchAll("op", accepting("any"));
  run({.optLevel = 0});
  EXPECT_EQ(decision.entry, "affine");
  EXPECT_FALSE(schedule);
}

} // namespace
