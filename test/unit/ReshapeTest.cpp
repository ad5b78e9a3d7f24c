#include "ingot/Support/Reshape.h"

#include <gtest/gtest.h>

using namespace ingot;

namespace {

const Dim kBatch = Dim::symbol("batch", 1), kLength = Dim::symbol("seq", 8);

/// Such as `01>0 2>12`.
std::string runsOf(const Shape &from, const Shape &to) {
  auto runs = reshapeRuns(from, to);
  if (!runs)
    return "none";
  std::string text;
  for (const ReshapeRun &run : *runs) {
    text += text.empty() ? "" : " ";
    for (int64_t axis : run.from)
      text += std::to_string(axis);
    text += '>';
    for (int64_t axis : run.to)
      text += std::to_string(axis);
  }
  return text;
}

TEST(Reshape, SplitsAndMerges) {
  EXPECT_EQ(runsOf({2, 3, 8}, {6, 2, 4}), "01>0 2>12");
  EXPECT_EQ(runsOf({kBatch, kLength, 8}, {kBatch * kLength, 2, 4}),
            "01>0 2>12");
  EXPECT_EQ(runsOf({kBatch * 4, kLength + 1}, {kBatch, 4, kLength + 1}),
            "0>01 1>2");
}

TEST(Reshape, SkipsUnitAxes) {
  EXPECT_EQ(runsOf({1, kLength, 1}, {kLength, 1}), "1>0");
  EXPECT_EQ(runsOf({1, 1}, {}), "");
}

TEST(Reshape, KeepsAxesThatCrossInOneRun) {
  EXPECT_EQ(runsOf({2, 3, 5}, {3, 2, 5}), "01>01 2>2");
  EXPECT_EQ(runsOf({kBatch, kLength}, {kLength, kBatch}), "01>01");
}

TEST(Reshape, NeedsSizesThatAreEqualAndNotZero) {
  EXPECT_EQ(runsOf({kBatch, 4}, {kLength, 4}), "none");
  EXPECT_EQ(runsOf({0, 4}, {4, 0}), "none");
}

} // namespace
