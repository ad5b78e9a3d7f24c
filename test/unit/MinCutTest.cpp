#include "Dialect/Ingot/Transforms/Layout/MinCut.h"

#include "llvm/ADT/STLExtras.h"

#include <gtest/gtest.h>

#include <bit>
#include <random>

using ingot::layout::MinCut;

namespace {

struct Charge {
  std::vector<unsigned> variables;
  bool value;
  int64_t cost;
};

int64_t total(const std::vector<Charge> &charges, unsigned assignment) {
  int64_t sum = 0;
  for (const Charge &charge : charges) {
    auto matches = [&](unsigned variable) {
      return (assignment >> variable & 1) == charge.value;
    };
    sum += llvm::any_of(charge.variables, matches) ? charge.cost : 0;
  }
  return sum;
}

} // namespace

TEST(MinCut, EqualsBruteForce) {
  for (unsigned seed = 0; seed < 2000; ++seed) {
    std::mt19937 random(seed);
    unsigned count = 1 + random() % 9;
    MinCut cut(count);
    std::vector<Charge> charges(random() % 24);
    for (Charge &charge : charges) {
      charge.variables.resize(random() % 4);
      for (unsigned &variable : charge.variables)
        variable = random() % count;
      charge.value = random() % 2;
      charge.cost = static_cast<int64_t>(random() % 6);
      cut.chargeIfAny(charge.variables, charge.value, charge.cost);
    }

    auto rank = [&](unsigned assignment) {
      return std::pair(total(charges, assignment), std::popcount(assignment));
    };
    unsigned best = 0, found = 0;
    for (unsigned assignment = 0; assignment < 1U << count; ++assignment)
      if (rank(assignment) < rank(best))
        best = assignment;
    std::vector<bool> values = cut.solve();
    for (unsigned variable = 0; variable < count; ++variable)
      found |= unsigned{values[variable]} << variable;
    ASSERT_EQ(found, best) << "seed " << seed;
  }
}

TEST(MinCut, CutsALongChainAtItsWeakestLink) {
  constexpr unsigned kLength = 200000, kWeakest = 123456;
  MinCut cut(kLength);
  cut.chargeIfAny(0, false, 100);
  cut.chargeIfAny(kLength - 1, true, 100);
  for (unsigned i = 0; i + 1 < kLength; ++i)
    for (bool value : {false, true})
      cut.chargeIfAny({i, i + 1}, value, i == kWeakest ? 2 : 3);
  std::vector<bool> values = cut.solve();
  EXPECT_EQ(llvm::count(values, true), kWeakest + 1);
  EXPECT_TRUE(values[kWeakest]);
}
