// The problem is NP-hard, so two heuristics compete.
//
// The sweep walks through time as `malloc` would. It takes O(n log n) whatever
// the lifetimes, and is optimal for a chain of layers.
//
// The greedy search places the largest buffers first, each as low as it fits,
// and tries again with those that stuck out moved forward. It does better
// on branching graphs, but visits every pair of buffers that are live together,
// so it only runs where those are few enough.

#include "ArenaPlanner.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <map>
#include <numeric>
#include <optional>
#include <random>
#include <set>

using namespace ingot;
using llvm::ArrayRef;

using Offsets = std::vector<int64_t>;
/// For each buffer, those that are live with it at some time.
using Conflicts = std::vector<std::vector<uint32_t>>;

/// The pairs that the greedy search may visit, over all its rounds.
static constexpr size_t kPairBudget = size_t{1} << 23;
static constexpr size_t kMostRounds = 200;
/// How many of the buffers freed last are tried as a warmer place.
static constexpr size_t kWarmCandidates = 4;

namespace {

struct Event {
  uint32_t buffer;
  bool isBirth;
};

/// A range of addresses in which each new block leans on whichever neighbour
/// stays longer, so that the gap it leaves will join the next to open.
class Heap {
public:
  explicit Heap(int64_t capacity) {
    constexpr int64_t forever = std::numeric_limits<int64_t>::max();
    blocks[-1] = {0, forever};
    blocks[capacity] = {capacity, forever};
    gaps.emplace(capacity, 0);
  }

  std::optional<int64_t> allocate(const Lifetime &buffer) {
    auto gap = gaps.lower_bound({buffer.bytes, 0});
    if (gap == gaps.end())
      return std::nullopt;
    auto [size, start] = *gap;
    gaps.erase(gap);
    auto above = blocks.lower_bound(start);
    bool low = std::prev(above)->second.last >= above->second.last;
    int64_t spare = size - buffer.bytes, offset = low ? start : start + spare;
    if (spare > 0)
      gaps.emplace(spare, low ? start + buffer.bytes : start);
    blocks[offset] = {offset + buffer.bytes, buffer.last};
    return offset;
  }

  void release(int64_t offset) {
    auto block = blocks.find(offset);
    int64_t start = std::prev(block)->second.end, end = std::next(block)->first;
    gaps.erase({offset - start, start});
    gaps.erase({end - block->second.end, block->second.end});
    gaps.emplace(end - start, start);
    blocks.erase(block);
  }

private:
  struct Block {
    int64_t end, last;
  };
  /// By offset, with a wall at each end.
  std::map<int64_t, Block> blocks;
  /// Size and offset.
  std::set<std::pair<int64_t, int64_t>> gaps;
};

} // namespace

/// The births and deaths of the buffers that take room, in order of time.
static std::vector<Event> listEvents(ArrayRef<Lifetime> buffers) {
  std::vector<Event> events;
  for (uint32_t buffer : llvm::seq<uint32_t>(buffers.size()))
    if (buffers[buffer].bytes > 0)
      events.insert(events.end(), {{buffer, true}, {buffer, false}});
  auto key = [&](Event event) {
    const Lifetime &buffer = buffers[event.buffer];
    return std::tuple(event.isBirth ? buffer.first : buffer.last,
                      !event.isBirth, -buffer.last, event.buffer);
  };
  llvm::sort(events, [&](Event a, Event b) { return key(a) < key(b); });
  return events;
}

static int64_t heightOf(ArrayRef<Lifetime> buffers, const Offsets &offsets) {
  int64_t height = 0;
  for (auto [buffer, offset] : llvm::zip_equal(buffers, offsets))
    height = std::max(height, offset + buffer.bytes);
  return height;
}

static std::optional<Offsets> sweep(ArrayRef<Lifetime> buffers,
                                    ArrayRef<Event> events, int64_t capacity) {
  Heap heap(capacity);
  Offsets offsets(buffers.size());
  for (Event event : events) {
    if (!event.isBirth)
      heap.release(offsets[event.buffer]);
    else if (std::optional<int64_t> offset =
                 heap.allocate(buffers[event.buffer]))
      offsets[event.buffer] = *offset;
    else
      return std::nullopt;
  }
  return offsets;
}

/// Sweeps with more and more room, until all the buffers fit.
static Offsets sweepFromPeak(ArrayRef<Lifetime> buffers, ArrayRef<Event> events,
                             int64_t peak) {
  int64_t unit = 0;
  for (const Lifetime &buffer : buffers)
    unit = std::gcd(unit, buffer.bytes);
  for (int64_t slack = 0;; slack += slack / 4 + peak / 100 + unit)
    if (auto offsets = sweep(buffers, events, peak + slack / unit * unit))
      return *offsets;
}

static Conflicts findConflicts(size_t count, ArrayRef<Event> events) {
  Conflicts conflicts(count);
  std::set<uint32_t> live;
  for (Event event : events) {
    if (!event.isBirth) {
      live.erase(event.buffer);
      continue;
    }
    for (uint32_t other : live) {
      conflicts[event.buffer].push_back(other);
      conflicts[other].push_back(event.buffer);
    }
    live.insert(event.buffer);
  }
  return conflicts;
}

static Offsets placeInOrder(ArrayRef<Lifetime> buffers,
                            const Conflicts &conflicts,
                            ArrayRef<uint32_t> order) {
  Offsets offsets(buffers.size(), -1);
  std::vector<std::pair<int64_t, int64_t>> taken;
  for (uint32_t buffer : order) {
    taken.clear();
    for (uint32_t other : conflicts[buffer])
      if (offsets[other] >= 0)
        taken.emplace_back(offsets[other],
                           offsets[other] + buffers[other].bytes);
    std::sort(taken.begin(), taken.end());
    int64_t offset = 0;
    for (auto [start, end] : taken) {
      if (start - offset >= buffers[buffer].bytes)
        break;
      offset = std::max(offset, end);
    }
    offsets[buffer] = offset;
  }
  return offsets;
}

static void searchGreedily(ArrayRef<Lifetime> buffers,
                           const Conflicts &conflicts, size_t rounds,
                           ArenaPlan &best) {
  std::vector<uint32_t> order(buffers.size());
  std::iota(order.begin(), order.end(), 0);
  llvm::sort(order, [&](uint32_t a, uint32_t b) {
    return std::pair(-buffers[a].bytes, a) < std::pair(-buffers[b].bytes, b);
  });
  // The same model must get the same plan.
  std::minstd_rand random(buffers.size());
  for (; rounds > 0 && best.bytes > best.peakBytes; --rounds) {
    Offsets offsets = placeInOrder(buffers, conflicts, order);
    int64_t height = heightOf(buffers, offsets);
    if (height < best.bytes) {
      best.bytes = height;
      best.offsets = offsets;
    }
    // How far each moves is random, or the same few orders would repeat.
    int64_t goal = best.peakBytes + (best.bytes - best.peakBytes) / 2;
    std::vector<size_t> ranks(buffers.size());
    for (auto [rank, buffer] : llvm::enumerate(order))
      ranks[buffer] = offsets[buffer] + buffers[buffer].bytes > goal
                          ? random() % (rank + 1) / 2
                          : rank;
    llvm::sort(order, [&](uint32_t a, uint32_t b) {
      return std::pair(ranks[a], a) < std::pair(ranks[b], b);
    });
  }
}

/// Moves buffers onto those that died just before them, within the same room.
static void preferWarmMemory(ArrayRef<Lifetime> buffers, ArrayRef<Event> events,
                             const Conflicts &conflicts, ArenaPlan &plan) {
  Offsets &offsets = plan.offsets;
  auto fitsAt = [&](uint32_t buffer, int64_t start) {
    int64_t end = start + buffers[buffer].bytes;
    return start >= 0 && end <= plan.bytes &&
           llvm::all_of(conflicts[buffer], [&](uint32_t other) {
             return end <= offsets[other] ||
                    offsets[other] + buffers[other].bytes <= start;
           });
  };
  auto moveOnto = [&](uint32_t buffer, uint32_t dead) {
    int64_t low = offsets[dead];
    int64_t high = low + buffers[dead].bytes - buffers[buffer].bytes;
    for (int64_t start : {low, high})
      if (fitsAt(buffer, start)) {
        offsets[buffer] = start;
        return true;
      }
    return false;
  };

  std::vector<uint32_t> freed;
  for (Event event : events) {
    if (!event.isBirth) {
      freed.push_back(event.buffer);
      continue;
    }
    for (uint32_t dead :
         llvm::reverse(ArrayRef(freed).take_back(kWarmCandidates)))
      if (moveOnto(event.buffer, dead))
        break;
  }
}

ArenaPlan ingot::planArena(ArrayRef<Lifetime> buffers) {
  ArenaPlan plan{Offsets(buffers.size())};
  std::vector<Event> events = listEvents(buffers);
  if (events.empty())
    return plan;
  int64_t liveBytes = 0;
  size_t live = 0, pairs = 0;
  for (Event event : events) {
    if (event.isBirth) {
      liveBytes += buffers[event.buffer].bytes;
      pairs += live++;
    } else {
      liveBytes -= buffers[event.buffer].bytes;
      --live;
    }
    plan.peakBytes = std::max(plan.peakBytes, liveBytes);
  }

  plan.offsets = sweepFromPeak(buffers, events, plan.peakBytes);
  plan.bytes = heightOf(buffers, plan.offsets);
  if (size_t rounds = kPairBudget / (pairs + buffers.size())) {
    Conflicts conflicts = findConflicts(buffers.size(), events);
    searchGreedily(buffers, conflicts, std::min(rounds, kMostRounds), plan);
    preferWarmMemory(buffers, events, conflicts, plan);
  }
  return plan;
}

/// Only neighbours count. When a buffer dies, those on its two sides stay in
/// order through it.
std::vector<std::vector<uint32_t>>
ingot::findSupports(ArrayRef<Lifetime> buffers, const ArenaPlan &plan) {
  std::vector<std::vector<uint32_t>> supports(buffers.size());
  std::map<int64_t, uint32_t> live;
  for (Event event : listEvents(buffers)) {
    if (!event.isBirth) {
      live.erase(plan.offsets[event.buffer]);
      continue;
    }
    auto born = live.emplace(plan.offsets[event.buffer], event.buffer).first;
    if (born != live.begin())
      supports[event.buffer].push_back(std::prev(born)->second);
    if (auto above = std::next(born); above != live.end())
      supports[above->second].push_back(event.buffer);
  }
  return supports;
}
