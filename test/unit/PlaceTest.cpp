#include "Memory/Place.h"

#include "ingot/Dialect/Ingot/IR/Dialect.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/MLIRContext.h"

#include <gtest/gtest.h>

using namespace mlir;
using namespace ingot;

using Integers = SmallVector<int64_t>;

/// The byte that each element of `place` lies at, in row-major order.
static Integers addressesOf(const Place &place) {
  MemRefType type = place.type();
  Integers addresses, rowMajor = computeSuffixProduct(type.getShape());
  for (int64_t i = 0; i < type.getNumElements(); ++i)
    addresses.push_back(
        place.offsetBytes().getStatic() +
        linearize(delinearize(i, rowMajor), type.getStridesAndOffset().first));
  return addresses;
}

static SmallVector<Integers> shapesOfRankThree(int64_t elements) {
  SmallVector<Integers> shapes;
  for (int64_t a = 1; a <= elements; ++a)
    for (int64_t b = 1; a * b <= elements; ++b)
      if (elements % (a * b) == 0)
        shapes.push_back({a, b, elements / (a * b)});
  return shapes;
}

/// Whether any strides over `shape` give `addresses`.
static bool hasStrides(const Integers &addresses, const Integers &shape) {
  Integers rowMajor = computeSuffixProduct(shape), strides;
  for (auto [extent, step] : llvm::zip_equal(shape, rowMajor))
    strides.push_back(extent > 1 ? addresses[step] - addresses[0] : 0);
  return llvm::all_of(llvm::seq<int64_t>(addresses.size()), [&](int64_t i) {
    return addresses[i] ==
           addresses[0] + linearize(delinearize(i, rowMajor), strides);
  });
}

namespace {
struct PlaceTest : testing::Test {
  Place whole(ArrayRef<Dim> shape) {
    context.loadDialect<IngotDialect>();
    return {Value(), tensorType(shape, IntegerType::get(&context, 8))};
  }
  MLIRContext context{MLIRContext::Threading::DISABLED};
};
} // namespace

TEST_F(PlaceTest, ReshapesExactlyWhereStridesExist) {
  for (const Integers &from : shapesOfRankThree(24))
    for (int64_t axis = 0; axis < 3; ++axis) {
      Integers wider = from;
      wider[axis] += 3;
      Place piece = whole(toShape(wider)).piece(axis, 2, from[axis]);
      Integers addresses = addressesOf(piece);
      for (const Integers &to : shapesOfRankThree(24)) {
        std::optional<Place> reshaped = piece.reshaped(toShape(to));
        ASSERT_EQ(reshaped.has_value(), hasStrides(addresses, to));
        if (!reshaped)
          continue;
        EXPECT_EQ(addressesOf(*reshaped), addresses);
        EXPECT_EQ(reshaped->reshaped(toShape(from)), piece);
      }
    }
}

TEST_F(PlaceTest, AxesOfExtentOneLeaveAPieceContiguous) {
  EXPECT_TRUE(whole({1, 8, 4}).piece(1, 2, 3).type().getLayout().isIdentity());
  EXPECT_FALSE(whole({2, 8, 4}).piece(1, 2, 3).type().getLayout().isIdentity());
}

TEST_F(PlaceTest, JoinsOnlyNeighbours) {
  Place all = whole({2, 8});
  EXPECT_EQ(all.piece(1, 1, 2).joined(1, all.piece(1, 3, 4)),
            all.piece(1, 1, 6));
  EXPECT_FALSE(all.piece(1, 1, 2).joined(1, all.piece(1, 4, 4)));
  EXPECT_FALSE(all.piece(1, 3, 4).joined(1, all.piece(1, 1, 2)));
}

TEST_F(PlaceTest, ReshapesDynamicPiecesOnlyBetweenGaps) {
  Dim past = Dim::symbol("past", 8), seq = Dim::symbol("seq", 1);
  Place piece = whole({4, past + seq, 6}).piece(1, past, seq);
  EXPECT_EQ(piece.offsetBytes(), 6 * past);
  std::optional<Place> merged = piece.reshaped({2, 2, 6 * seq});
  ASSERT_TRUE(merged);
  EXPECT_EQ(merged->layout().strides,
            Shape({12 * (past + seq), 6 * (past + seq), 1}));
  EXPECT_FALSE(piece.reshaped({4 * seq, 6}));
  // As a constraint that makes the two equal may allow.
  EXPECT_FALSE(piece.reshaped({4, past, 6}));
  EXPECT_TRUE(whole({4, seq, 6}).reshaped({4, past, 6}));
}
