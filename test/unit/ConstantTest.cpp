#include "ingot/Support/Constant.h"

#include "ingot/Support/Location.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

#include <gtest/gtest.h>
#include <numeric>

using namespace mlir;
using namespace ingot;

namespace {

struct ConstantTest : testing::Test {
  /// Bytes 0, 1, 2 and so on.
  ElementsAttr counting(int64_t count) {
    return makeConstant(RankedTensorType::get({count}, builder.getI8Type()),
                        [](MutableArrayRef<char> bytes) {
                          std::iota(bytes.begin(), bytes.end(), 0);
                        });
  }

  MLIRContext context;
  Builder builder{&context};
};

TEST_F(ConstantTest, OnlySmallConstantsAreDense) {
  EXPECT_TRUE(isa<DenseElementsAttr>(counting(kSmallConstantElements)));
  ElementsAttr large = counting(kSmallConstantElements + 1);
  ASSERT_TRUE(isa<DenseResourceElementsAttr>(large));
  ConstantData data(large);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(data.bytes().data()) % 64, 0U);
  EXPECT_EQ(data.at(64), builder.getI8IntegerAttr(64));
  EXPECT_TRUE(ConstantData(counting(0)).bytes().empty());
}

TEST_F(ConstantTest, SplatsAreExpanded) {
  FloatAttr half = builder.getF16FloatAttr(0.5);
  ConstantData data(
      DenseElementsAttr::get(RankedTensorType::get({3}, half.getType()), half));
  EXPECT_EQ(data.bytes().size(), 6U);
  EXPECT_EQ(data.at(2), half);
}

TEST_F(ConstantTest, BooleansTakeAByte) {
  for (int64_t count : {1, 9, 100}) {
    std::vector<char> flags(count);
    flags.back() = 1;
    ConstantData data(
        makeConstant(RankedTensorType::get({count}, builder.getI1Type()),
                     [&](MutableArrayRef<char> bytes) { bytes.back() = 1; }));
    EXPECT_EQ(data.bytes().vec(), flags);
    EXPECT_EQ(data.at(count - 1), builder.getBoolAttr(true));
  }
}

TEST_F(ConstantTest, ABlobLivesWhileAnyShapeOfItDoes) {
  ElementsAttr flat = counting(100), dropped = counting(100),
               elsewhere = counting(100);
  ElementsAttr square = reshapeConstant(
      flat, RankedTensorType::get({10, 10}, builder.getI8Type()));
  EXPECT_EQ(ConstantData(flat).bytes().data(),
            ConstantData(square).bytes().data());

  OwningOpRef<ModuleOp> module = ModuleOp::create(builder.getUnknownLoc());
  module.get()->setAttr("test.a", flat);
  module.get()->setAttr("test.b", dropped);
  EXPECT_TRUE(succeeded(releaseDeadConstants(*module, [&] {
    module.get()->setAttr("test.a", square);
    module.get()->removeAttr("test.b");
    return success();
  })));
  EXPECT_EQ(ConstantData(square).bytes().size(), 100U);
  EXPECT_EQ(ConstantData(elsewhere).bytes().size(), 100U);
  EXPECT_TRUE(ConstantData(dropped).bytes().empty());
}

TEST(LocationTest, NamesEachNodeOnceInOrder) {
  MLIRContext context;
  Builder builder(&context);
  auto node = [&](StringRef name) -> Location {
    return NameLoc::get(builder.getStringAttr(name));
  };
  Location inner =
      builder.getFusedLoc({node("a"), node("b")}, builder.getUnitAttr());
  Location file = FileLineColLoc::get(&context, "model.mlir", 1, 1);
  EXPECT_EQ(nodeNames(builder.getFusedLoc({node("b"), inner, file, node("c")})),
            (std::vector<std::string>{"b", "a", "c"}));
}

} // namespace
