#include "Schedule/Index.h"

#include <gtest/gtest.h>
#include <llvm/Support/MathExtras.h>
#include <random>

using namespace ingot;

namespace {

/// The value of `x` when each variable, lane and free atom has that in `given`.
int64_t valueOf(const IndexSpace &space, const Index &x,
                const std::map<unsigned, int64_t> &given) {
  int64_t sum = x.constant;
  for (auto [id, coefficient] : x.terms) {
    const Atom &atom = space.atom(id);
    int64_t lhs = valueOf(space, atom.lhs, given);
    int64_t rhs = valueOf(space, atom.rhs, given), value = 0;
    if (atom.kind == Atom::Quotient)
      value = llvm::divideFloorSigned(lhs, rhs);
    else if (atom.kind == Atom::Remainder)
      value = llvm::mod(lhs, rhs);
    else if (atom.kind == Atom::Product)
      value = lhs * rhs;
    else if (atom.kind == Atom::Min || atom.kind == Atom::Max)
      value = atom.kind == Atom::Min ? std::min(lhs, rhs) : std::max(lhs, rhs);
    else
      value = given.at(id);
    sum += coefficient * value;
  }
  return sum;
}

TEST(Index, LanesOfOnePanelShareItsNumber) {
  IndexSpace space;
  Index i = space.variable({0, 15});
  Index x = i * 16 + space.lane(16);
  EXPECT_EQ(space.floorDiv(x, 64), space.floorDiv(i, 4));
  EXPECT_TRUE(space.isContiguous(space.mod(x, 64)));
  EXPECT_FALSE(space.isContiguous(space.mod(x, 24)));
}

TEST(Index, TheAxesOfAFusedLoopRejoinIntoIt) {
  IndexSpace space;
  Index x = space.variable({0, 48}) * 6 + 3;
  Index row = space.floorDiv(x, 14);
  Index address = space.floorDiv(row, 7) * (7 * 14 * 64) +
                  space.mod(row, 7) * (14 * 64) + space.mod(x, 14) * 64;
  EXPECT_EQ(space.simplify(address), x * 64);
}

// Otherwise a register tile computes the whole rectangle around its rows.
TEST(Index, ABatchOfImagesRejoinsUnderAnyTiles) {
  for (int64_t height : {1, 5, 12, 14})
    for (int64_t width : {6, 7, 12, 28, 64})
      for (int64_t rows = 1; rows <= 12; ++rows)
        for (int64_t tiles : {1, 2, 3, 8}) {
          IndexSpace space;
          Index start = space.variable({0, 500}) * (tiles * rows);
          if (tiles > 1)
            start = start + space.variable({0, tiles - 1}) * rows;
          int64_t pixels = height * width;
          for (const Index &x : {start + space.free(rows), start + rows / 2}) {
            Index joined = space.floorDiv(x, pixels) * pixels +
                           space.floorDiv(space.mod(x, pixels), width) * width +
                           space.mod(x, width);
            EXPECT_EQ(space.simplify(joined), x)
                << height << "x" << width << ", " << tiles << " of " << rows;
          }
        }
}

TEST(Index, AxesThatWereFusedInnermostFirstRejoinToo) {
  for (int64_t rows : {3, 5, 11, 12}) {
    IndexSpace space;
    Index x = space.variable({0, 50}) * rows + space.free(rows);
    Index image = space.mod(x, 225), plane = space.mod(x, 450);
    Index pixel = space.floorDiv(image, 15) * 15 + space.mod(x, 15);
    EXPECT_EQ(space.simplify(space.floorDiv(x, 225) * 225 + pixel), x);
    EXPECT_EQ(space.simplify(space.floorDiv(x, 450) * 450 +
                             space.floorDiv(plane, 225) * 225 + pixel),
              x);
  }
}

TEST(Index, AnAssumptionDecidesATestWhileItLives) {
  IndexSpace space;
  Index x = space.variable({0, 9}) * 2 + space.variable({0, 2}) - 1;
  EXPECT_EQ(space.isWithin(x, 19), std::nullopt);
  {
    IndexSpace::Assumptions known(space);
    known.within(x, 19);
    EXPECT_EQ(space.isWithin(x, 19), true);
    EXPECT_EQ(space.isWithin(x + 19, 19), false);
  }
  EXPECT_EQ(space.isWithin(x, 19), std::nullopt);
}

TEST(Index, ASweepOfAlignedTilesIsExact) {
  IndexSpace space;
  Index block = space.variable({0, 6});
  Interval tiles = space.sweep(space.floorDiv(block * 8 + space.free(8), 4))
                       .value_or(Interval{});
  EXPECT_EQ(tiles.start, block * 2);
  EXPECT_EQ(tiles.extent, 2);
  EXPECT_TRUE(tiles.isExact);
}

TEST(Index, AFactAboutARunTimeExtentDecidesTheTapsNearIt) {
  IndexSpace space;
  Index width = space.of(Dim::symbol("width", 224));
  Index start = space.variable({0, 1 << 20}) * 4, tap = space.variable({0, 2});
  EXPECT_EQ(space.isWithin(start + tap, width), std::nullopt);
  IndexSpace::Assumptions known(space);
  known.atMost(start + 3, space.min(width, 100));
  EXPECT_EQ(space.isWithin(start + tap, width), true);
  EXPECT_EQ(space.isWithin(start + tap + 1, width), std::nullopt);
}

TEST(Index, RandomExpressionsKeepTheirValuesRangesAndSweeps) {
  std::mt19937 rng(1); // NOLINT(bugprone-random-generator-seed): repeatable
  auto pick = [&](int64_t low, int64_t high) {
    return std::uniform_int_distribution<int64_t>(low, high)(rng);
  };
  for (int trial = 0; trial < 3000; ++trial) {
    IndexSpace space;
    std::vector<Index> indices = {space.variable({0, 11}), space.free(7),
                                  space.lane(4)};
    std::vector<int64_t> values = {pick(0, 11), pick(0, 6), pick(0, 3)};
    std::map<unsigned, int64_t> given;
    for (unsigned id = 0; id < 3; ++id)
      given[id] = values[id];

    for (int step = 0; step < 6; ++step) {
      auto last = static_cast<int64_t>(indices.size()) - 1;
      int64_t a = pick(0, last), b = pick(0, last), factor = pick(-2, 8),
              offset = pick(-5, 5), divisor = pick(1, 12);
      Index x = space.simplify(indices[a] * factor + indices[b] + offset);
      int64_t value = values[a] * factor + values[b] + offset;
      if (int64_t op = pick(0, 5); op == 0) {
        x = space.floorDiv(x, divisor);
        value = llvm::divideFloorSigned(value, divisor);
      } else if (op == 1) {
        x = space.mod(x, divisor);
        value = llvm::mod(value, divisor);
      } else if (op == 2) {
        x = space.max(space.min(x, indices[0]), offset);
        value = std::max(std::min(value, values[0]), offset);
      } else if (op == 3) {
        x = space.multiply(x, indices[0] - 1);
        value *= values[0] - 1;
      }
      indices.push_back(x);
      values.push_back(value);

      ASSERT_EQ(valueOf(space, x, given), value);
      ASSERT_EQ(valueOf(space, space.atLane(x, given[2]), given), value);
      ASSERT_LE(space.range(x).min, value);
      ASSERT_GE(space.range(x).max, value);
      std::optional<Interval> swept = space.sweep(x);
      if (!swept)
        continue;
      auto [start, extent, isExact] = *swept;
      ASSERT_FALSE(space.isFree(start));
      ASSERT_LE(valueOf(space, start, given), value);
      ASSERT_GT(valueOf(space, start + extent, given), value);
    }
  }
}

} // namespace
