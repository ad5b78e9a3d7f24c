#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Services.h"
#include "ingot/Dialect/Ingot/IR/Winograd.h"
#include "ingot/Dialect/Ingot/Transforms/Conv/Passes.h"
#include "mlir/Parser/Parser.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace ingot;

namespace {

/// Output `a` must be the sum of d[a + tap] * g[tap], for any d and g.
TEST(WinogradTest, TheMatricesComputeACorrelation) {
  for (auto [tile, isRescaled] :
       {std::pair{2, false}, {2, true}, {4, false}, {4, true}}) {
    auto [bt, g, at] =
        isRescaled ? rescaledWinogradMatrices(tile) : winogradMatrices(tile);
    int64_t points = tile + 2;
    for (int64_t a = 0; a < tile; ++a)
      for (int64_t tap = 0; tap < 3; ++tap)
        for (int64_t i = 0; i < points; ++i) {
          double weight = 0;
          for (int64_t p = 0; p < points; ++p)
            weight += at[a * points + p] * g[p * 3 + tap] * bt[p * points + i];
          EXPECT_NEAR(weight, i == a + tap ? 1 : 0, 1e-14);
        }
  }
}

/// Prefers the algorithms in the order given.
struct Ranking : CostModel {
  Ranking(Dialect *dialect, ArrayRef<ConvAlgorithm> order)
      : CostModel(dialect), order(order) {}

  double convCycles(const Target &, const ConvShape &,
                    ConvAlgorithm algorithm) const override {
    return static_cast<double>(llvm::find(order, algorithm) - order.begin());
  }

  SmallVector<ConvAlgorithm> order;
};

/// The algorithm chosen for a 3×3 convolution, or the error. An empty `order`
/// stands for no cost model.
std::string choose(ArrayRef<ConvAlgorithm> order, const std::string &weights,
                   const std::string &option = "auto") {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<func::FuncDialect, IngotDialect>();
  if (!order.empty())
    context.getLoadedDialect<IngotDialect>()->addInterface<Ranking>(order);
  std::string outcome;
  ScopedDiagnosticHandler handler(
      &context, [&](Diagnostic &error) { outcome = error.str(); });
  std::string text = R"(
    !image = tensor<1x8x8x4xf32>
    !filter = tensor<3x3x4x4xf32>
    func.func @main(%x: !image, %variable: !filter) {
      %constant = ingot.constant dense<1.0> : !filter
      %y = ingot.conv nhwc %x, %WEIGHTS strides [1, 1] dilations [1, 1]
          low [1, 1] high [1, 1] groups 1 : (!image, !filter) -> !image
      return
    })";
  StringRef placeholder = "WEIGHTS";
  text.replace(text.find(placeholder), placeholder.size(), weights);
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(text, &context);
  PassManager pm(&context);
  pm.addNestedPass<func::FuncOp>(createRewriteConvsPass({option}));
  if (module && succeeded(pm.run(*module)))
    module->walk([&](KernelOp kernel) { outcome = kernel.getAlgorithm(); });
  return outcome;
}

using enum ConvAlgorithm;

TEST(ConvChoiceTest, TheCheapestValidAlgorithmWins) {
  EXPECT_EQ(choose({Pointwise, Winograd4, Implicit}, "constant"), "winograd4");
  EXPECT_EQ(choose({Pointwise, Im2col, Winograd4}, "constant"), "im2col");
}

TEST(ConvChoiceTest, VariableWeightsGetWinogradOnlyIfForced) {
  EXPECT_EQ(choose({Winograd4, Implicit}, "variable"), "implicit");
  EXPECT_EQ(choose({Direct, Winograd4}, "variable", "winograd"), "winograd4");
  EXPECT_EQ(choose({Direct, Winograd2}, "variable", "winograd"), "winograd2");
}

TEST(ConvChoiceTest, AChoiceNeedsACostModel) {
  EXPECT_EQ(choose({}, "constant", "im2col"), "im2col");
  EXPECT_EQ(
      choose({}, "constant"),
      "cannot choose a convolution algorithm: no cost model is registered");
}

} // namespace
