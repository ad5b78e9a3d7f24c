#include "Driver/Tune/Measure.h"

#include <gtest/gtest.h>

#include <cmath>

using namespace ingot;
using namespace ingot::tune;

namespace {

template <typename T>
Array arrayOf(llvm::StringRef type, const std::vector<T> &values) {
  Array array = llvm::cantFail(Array::zeros(type, {std::ssize(values)}));
  std::memcpy(array.bytes().data(), values.data(), array.bytes().size());
  return array;
}

Array floats(const std::vector<float> &values) {
  return arrayOf("float32", values);
}

/// The challenger takes `seconds` in `won` of 15 pairs, and loses the others.
Duel duel(size_t won, double seconds) {
  Duel result{std::vector(15, 1.0), std::vector(won, seconds)};
  result.challenger.resize(15, 1.1);
  return result;
}

TEST(Tune, OnlyRoundingMayDiffer) {
  Array want = floats({1, INFINITY, NAN});
  EXPECT_FALSE(findMismatch(floats({1.00001F, INFINITY, -NAN}), want));
  EXPECT_TRUE(findMismatch(floats({1.001F, INFINITY, NAN}), want));
  EXPECT_FALSE(findMismatch(floats({1.001F, INFINITY, NAN}), want, "f16"));
  EXPECT_TRUE(findMismatch(floats({1.02F, INFINITY, NAN}), want, "f16"));
  EXPECT_TRUE(findMismatch(floats({1, -INFINITY, NAN}), want));
  EXPECT_TRUE(findMismatch(floats({NAN, INFINITY, NAN}), want));
  EXPECT_TRUE(findMismatch(arrayOf<int32_t>("int32", {1000001}),
                           arrayOf<int32_t>("int32", {1000000})));
}

TEST(Tune, ACrashIsSurvived) {
  EXPECT_TRUE(crashes([] { std::abort(); }));
  EXPECT_FALSE(crashes([] {}));
}

TEST(Tune, ZerosAndNaNsCheckNothing) {
  EXPECT_FALSE(isInformative(floats({0, NAN})));
  EXPECT_TRUE(isInformative(floats({0, 2})));
}

TEST(Tune, AWinIsSteadyAndLargeEnough) {
  EXPECT_TRUE(duel(13, 0.95).isWon());
  EXPECT_FALSE(duel(13, 0.95).reversed().isWon());
  EXPECT_FALSE(duel(15, 0.99).isWon());
  EXPECT_FALSE(duel(12, 0.5).isWon());
  EXPECT_TRUE(duel(12, 0.5).isPromising());
  EXPECT_FALSE(duel(8, 0.5).isPromising());
}

} // namespace
