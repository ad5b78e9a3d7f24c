#include "Memory/ArenaPlanner.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

using namespace ingot;

using Buffers = std::vector<Lifetime>;

/// Replays the plan, and returns the most that is live at once.
static int64_t replay(const Buffers &buffers, const ArenaPlan &plan) {
  std::multimap<int64_t, size_t> births, deaths;
  for (auto [index, buffer] : llvm::enumerate(buffers))
    if (buffer.bytes > 0)
      births.emplace(buffer.first, index);

  std::map<int64_t, int64_t> endByStart;
  int64_t live = 0, peak = 0;
  for (auto [time, index] : births) {
    for (; !deaths.empty() && deaths.begin()->first < time;
         deaths.erase(deaths.begin())) {
      endByStart.erase(plan.offsets[deaths.begin()->second]);
      live -= buffers[deaths.begin()->second].bytes;
    }
    int64_t start = plan.offsets[index], end = start + buffers[index].bytes;
    EXPECT_TRUE(start >= 0 && end <= plan.bytes && start % 64 == 0) << index;
    auto above = endByStart.lower_bound(start);
    EXPECT_TRUE(above == endByStart.end() || end <= above->first) << index;
    EXPECT_TRUE(above == endByStart.begin() ||
                std::prev(above)->second <= start)
        << index;
    endByStart[start] = end;
    deaths.emplace(buffers[index].last, index);
    live += buffers[index].bytes;
    peak = std::max(peak, live);
  }
  return peak;
}

static ArenaPlan planAndCheck(const Buffers &buffers) {
  ArenaPlan plan = planArena(buffers);
  EXPECT_EQ(plan.peakBytes, replay(buffers, plan));
  return plan;
}

/// Each step makes a tensor for the next. Some are read again up to `reach`
/// steps later, and some steps have a temporary.
static Buffers randomNetwork(unsigned seed, int64_t steps, int64_t reach) {
  std::mt19937 random(seed);
  auto below = [&](int64_t bound) {
    return static_cast<int64_t>(random() % bound);
  };
  auto size = [&] { return (64 * (1 + below(12))) << below(5); };
  Buffers buffers;
  for (int64_t time = 0; time < steps; ++time) {
    buffers.push_back({size(), time, time + 1 + (below(3) ? 0 : below(reach))});
    if (below(4) == 0)
      buffers.push_back({size(), time, time});
  }
  return buffers;
}

static double waste(const ArenaPlan &plan) {
  return static_cast<double>(plan.bytes) / static_cast<double>(plan.peakBytes);
}

TEST(ArenaPlanner, NothingNeedsNoRoom) {
  EXPECT_EQ(planAndCheck({}).bytes, 0);
  ArenaPlan plan = planAndCheck({{0, 0, 5}, {0, 2, 2}});
  EXPECT_EQ(plan.bytes, 0);
  EXPECT_EQ(plan.offsets, std::vector<int64_t>(2, 0));
}

TEST(ArenaPlanner, LifetimesIncludeBothEnds) {
  EXPECT_EQ(planAndCheck({{64, 0, 1}, {64, 1, 2}}).bytes, 128);
  EXPECT_EQ(planAndCheck({{64, 0, 1}, {64, 2, 3}}).bytes, 64);
}

TEST(ArenaPlanner, ChainsWasteNothing) {
  Buffers chain;
  for (int64_t time = 0; time < 5000; ++time)
    chain.push_back({64 * (1 + time * time * time % 97), time, time + 1});
  EXPECT_EQ(waste(planAndCheck(chain)), 1);
}

TEST(ArenaPlanner, TakesTheMemoryFreedLast) {
  // When the last is born, the room of both the others is free.
  ArenaPlan plan = planAndCheck({{64, 0, 1}, {64, 1, 2}, {64, 3, 3}});
  EXPECT_EQ(plan.offsets[2], plan.offsets[1]);
  plan = planAndCheck({{64, 0, 2}, {64, 1, 1}, {64, 3, 3}});
  EXPECT_EQ(plan.offsets[2], plan.offsets[0]);
}

TEST(ArenaPlanner, BranchingNetworksStayNearThePeak) {
  for (int64_t reach : {3, 8, 40})
    for (unsigned seed = 0; seed < 100; ++seed)
      EXPECT_LE(waste(planAndCheck(randomNetwork(seed, 150, reach))), 1.1)
          << "seed " << seed << ", reach " << reach;
}

TEST(ArenaPlanner, LongNetworksStayNearThePeak) {
  EXPECT_LE(waste(planAndCheck(randomNetwork(0, 16000, 8))), 1.1);
}

TEST(ArenaPlanner, ManyBuffersLiveTogether) {
  // Visiting their pairs would take minutes and 40 GB.
  constexpr int64_t count = 100000;
  Buffers nested;
  for (int64_t i = 0; i < count; ++i)
    nested.push_back({64 * (1 + i % 7), i, 2 * count - i});
  EXPECT_EQ(waste(planAndCheck(nested)), 1);
  EXPECT_LE(waste(planAndCheck(randomNetwork(0, 16000, 8000))), 1.1);
}

TEST(ArenaPlanner, SupportsHoldForOtherSizes) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    Buffers buffers = randomNetwork(seed, 100, 20);
    ArenaPlan typical = planArena(buffers);
    auto supports = findSupports(buffers, typical);
    auto order = llvm::to_vector(llvm::seq(buffers.size()));
    llvm::sort(order, [&](size_t a, size_t b) {
      return typical.offsets[a] < typical.offsets[b];
    });
    auto stack = [&] {
      ArenaPlan plan{std::vector<int64_t>(buffers.size())};
      for (size_t buffer : order) {
        int64_t &offset = plan.offsets[buffer];
        for (uint32_t below : supports[buffer])
          offset = std::max(offset, plan.offsets[below] + buffers[below].bytes);
        plan.bytes = std::max(plan.bytes, offset + buffers[buffer].bytes);
      }
      replay(buffers, plan);
      return plan.bytes;
    };
    EXPECT_LE(stack(), typical.bytes);
    std::mt19937 random(seed);
    for (Lifetime &buffer : buffers)
      buffer.bytes = 64 * static_cast<int64_t>(random() % 50);
    stack();
  }
}
