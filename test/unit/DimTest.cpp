#include "ingot/Support/Dim.h"

#include "llvm/Support/MathExtras.h"
#include "llvm/Support/raw_ostream.h"
#include "gtest/gtest.h"

#include <random>
#include <thread>

using namespace ingot;

namespace ingot {
// NOLINTNEXTLINE: GoogleTest's name for it
static void PrintTo(Dim dim, std::ostream *os) { *os << dim.str(); }
} // namespace ingot

static std::optional<Dim> reparse(Dim dim) {
  std::string text;
  llvm::raw_string_ostream os(text);
  dim.print(os, /*typicals=*/true);
  llvm::StringRef rest = text;
  std::optional<Dim> parsed = Dim::parse(rest);
  return rest.empty() ? parsed : std::nullopt;
}

namespace {

struct DimTest : testing::Test {
  Dim a = Dim::symbol("a", 8), b = Dim::symbol("b", 3);
};

/// A Dim, and what plain arithmetic gives for each pair of values of a and b.
struct Sample {
  static constexpr int64_t kValues = 9;
  Dim dim;
  std::array<int64_t, kValues * kValues> values;
};

} // namespace

TEST_F(DimTest, PolynomialsHaveOneForm) {
  EXPECT_EQ((a + b) * (a - b), a * a - b * b);
  EXPECT_EQ(b * a + 1, 1 + a * b);
  EXPECT_TRUE((a + 4 - a).isStatic());
  EXPECT_NE(a, Dim::symbol("a", 9));
  EXPECT_EQ((2 * a * b + 1).typical(), 49);
  EXPECT_EQ((a * b + a.floorDiv(2)).symbols().size(), 2U);
}

TEST_F(DimTest, QuotientsFold) {
  EXPECT_EQ((2 * a + 3).floorDiv(2), a + 1);
  EXPECT_EQ(a.floorDiv(2).floorDiv(3), a.floorDiv(6));
  EXPECT_EQ(a.ceilDiv(2).ceilDiv(2), a.ceilDiv(4));
  EXPECT_EQ((a - 1).floorDiv(2) + 1, a.ceilDiv(2));
  EXPECT_EQ((2 * a + 1).floorDiv(4), a.floorDiv(2));
  EXPECT_EQ(a.mod(4).mod(4), a.mod(4));
  EXPECT_NE(a.floorDiv(2) * 2, a);
}

TEST_F(DimTest, DividesPolynomials) {
  EXPECT_EQ((6 * a * (a + b + 1)).exactDiv(2 * (a + b + 1)), 3 * a);
  EXPECT_EQ(Dim(0).exactDiv(a), Dim(0));
  EXPECT_FALSE((a * b + 1).exactDiv(a));
  EXPECT_FALSE((3 * a).exactDiv(2));
  EXPECT_FALSE(a.exactDiv(0));
}

TEST_F(DimTest, ExtremaSimplify) {
  EXPECT_EQ(Dim::min(a, a + b), a);
  EXPECT_EQ(Dim::max(a.floorDiv(2), a), a);
  EXPECT_EQ(Dim::max(a.floorDiv(2), a.ceilDiv(2)), a.ceilDiv(2));
  EXPECT_EQ(Dim::min(Dim::min(a, 3), Dim::min(a, 5)), Dim::min(3, a));
  EXPECT_EQ(Dim::max(a - Dim::min(a, 1), 0), a - Dim::min(a, 1));
  EXPECT_TRUE((b * a.mod(4)).isNonNegative());
  EXPECT_TRUE((3 - a.mod(4)).isNonNegative());
  EXPECT_FALSE((2 - a.mod(4)).isNonNegative());
  EXPECT_FALSE((a - b).isNonNegative());
}

TEST_F(DimTest, Saturates) {
  EXPECT_EQ(Dim(INT64_MAX) + 1, INT64_MAX);
  EXPECT_EQ(Dim(INT64_MIN) * 2, INT64_MIN);
  EXPECT_EQ((a * INT64_MAX).typical(), INT64_MAX);
  EXPECT_EQ(Dim::min(INT64_MAX, a - 1), a - 1);
  EXPECT_EQ(Dim::max(a + INT64_MIN, 0), 0);
  EXPECT_EQ(reparse(a + INT64_MIN), a + INT64_MIN);
}

TEST_F(DimTest, PrintsAndParses) {
  EXPECT_EQ((2 * b * a.ceilDiv(2) - a).str(), "2 * b * ((a + 1) / 2) - a");
  EXPECT_EQ((512 - a).str(), "512 - a");
  for (const char *name : {"", "min", "3d", "a + \"b\" \\ é>"})
    EXPECT_EQ(reparse(Dim::symbol(name, 2) * 3), Dim::symbol(name, 2) * 3);
  for (llvm::StringRef text : {"", "a", "a~", "1 +", "(1", "a~1 / 0", "\"a"})
    EXPECT_FALSE(Dim::parse(text));
}

TEST_F(DimTest, ThreadsInternAlike) {
  std::array<Dim, 4> results;
  std::vector<std::thread> threads;
  threads.reserve(results.size());
  for (Dim &result : results)
    threads.emplace_back([&] {
      for (int64_t i = 1; i < 200; ++i)
        result = a * i + b.floorDiv(i);
    });
  for (std::thread &thread : threads)
    thread.join();
  for (Dim result : results)
    EXPECT_EQ(result, a * 199 + b.floorDiv(199));
}

static Sample combine(const Sample &x, const Sample &y, int64_t k, size_t op) {
  Sample out;
  out.dim = std::array{x.dim + y.dim,
                       x.dim - y.dim,
                       x.dim * y.dim,
                       x.dim + (k - 3),
                       x.dim * k,
                       x.dim.floorDiv(k),
                       Dim::min(x.dim, y.dim),
                       Dim::max(x.dim, y.dim),
                       Dim::min(x.dim, k)}[op];
  for (size_t i = 0; i < out.values.size(); ++i) {
    int64_t p = x.values[i], q = y.values[i];
    out.values[i] = std::array{
        p + q,          p - q,          p * q,
        p + k - 3,      p * k,          llvm::divideFloorSigned(p, k),
        std::min(p, q), std::max(p, q), std::min(p, k)}[op];
  }
  return out;
}

TEST_F(DimTest, AgreesWithArithmetic) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must repeat.
  std::mt19937 random(1);
  constexpr int64_t n = Sample::kValues;
  for (int round = 0; round < 200; ++round) {
    std::vector<Sample> pool = {{a, {}}, {b, {}}};
    for (int64_t i = 0; i < n * n; ++i) {
      pool[0].values[i] = i / n;
      pool[1].values[i] = i % n;
    }
    for (int step = 0; step < 6; ++step) {
      const Sample &x = pool[random() % pool.size()];
      const Sample &y = pool[random() % pool.size()];
      auto k = static_cast<int64_t>(1 + random() % 5);
      Sample made = combine(x, y, k, random() % 9);
      SCOPED_TRACE(made.dim.str());
      ASSERT_EQ(reparse(made.dim), made.dim);
      ASSERT_EQ(made.dim.typical(), made.values[8 * n + 3]);
      for (int64_t i = 0; i < n * n; ++i)
        ASSERT_EQ(made.dim.substitute(
                      [&](Dim symbol) { return symbol == a ? i / n : i % n; }),
                  made.values[i]);
      // The tightest claim that is false.
      int64_t least = *std::ranges::min_element(made.values);
      ASSERT_FALSE((made.dim - least - 1).isNonNegative());
      pool.push_back(made);
    }
  }
}
