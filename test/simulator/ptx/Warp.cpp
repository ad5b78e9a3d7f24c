// Runs a warp. Lanes that diverge become separate paths; the one furthest
// behind runs first, and paths merge when they come to the same step.

#include "Warp.h"

#include <algorithm>

using namespace simulator;

void Warp::fail(const Step &step, unsigned lane, Fault::Kind kind,
                const std::string &message) const {
  auto [x, y, z] = block.threadId(thread(lane));
  throw Fault(kind,
              format("kernel '%.400s', line %u, block (%u, %u, %u), thread "
                     "(%u, %u, %u): %s",
                     block.program.name.c_str(), step.line, block.id[0],
                     block.id[1], block.id[2], x, y, z, message.c_str()));
}

void Warp::park(const Step *step, Mask lanes, bool waits) {
  if (!lanes)
    return;
  auto same = std::ranges::find(paths, step, &Path::next);
  if (same == paths.end())
    paths.push_back({step, lanes, waits});
  else
    *same = {step, same->lanes | lanes, false};
}

Mask Warp::neededLanes(const Step &step, Mask active) const {
  if (step.flow == Flow::Barrier)
    return live;
  const Mask *members = lanes<Mask>(step.slots[step.operands - 1]);
  Mask needed = 0, named = 0;
  for (unsigned lane = 0; lane < kLanes; ++lane) {
    needed |= members[lane] & -(active >> lane & 1);
    named |= members[lane] & 1u << lane;
  }
  if (active & ~named)
    fail(step, firstLane(active & ~named), Fault::Other,
         "the thread is not in the instruction's member mask");
  return needed & live;
}

[[noreturn]] static void failToMeet(const Warp &warp, const Step &step,
                                    Mask there, Mask missing) {
  warp.fail(step, firstLane(there), Fault::Other,
            format(step.flow == Flow::Barrier
                       ? "lanes 0x%08x of the warp do not reach this barrier"
                       : "lanes 0x%08x of the member mask do not reach this "
                         "instruction",
                   missing));
}

/// Runs `path` until it splits, ends, waits or reaches `rankLimit`.
const Step *Warp::follow(Path path, uint32_t rankLimit) {
  const Step *const steps = block.program.steps.data();
  const Step *step = path.next;
  const Mask here = path.lanes;
  Counts &counts = block.counts;
  while (step->rank < rankLimit) {
    Mask active = here & (predicate(step->guard) ^ step->guardFlip);
    counts.instructions += step->counts;
    if (!active) {
      ++step;
      continue;
    }
    if (step->flow == Flow::Next) [[likely]] {
      step->run(*this, *step, active);
      ++step;
      continue;
    }
    if (step->flow == Flow::Converge || step->flow == Flow::Barrier) {
      Mask missing = neededLanes(*step, active) & ~active;
      if (missing & here)
        failToMeet(*this, *step, active, missing);
      if (missing) {
        counts.instructions -= step->counts;
        park(step, here, true);
        return nullptr;
      }
      if (step->run)
        step->run(*this, *step, active);
      if (step->flow == Flow::Barrier) {
        park(step + 1, here);
        return step;
      }
      ++step;
      continue;
    }

    if (counts.instructions > block.deadline)
      fail(*step, firstLane(active), Fault::Other, "the block does not finish");
    if (step->flow == Flow::Branch && active == here) {
      step = steps + step->immediate;
      continue;
    }
    if (step->flow == Flow::Branch) {
      park(steps + step->immediate, active);
    } else if (step->flow == Flow::Table) {
      const std::vector<uint32_t> &table =
          block.program.tables[step->immediate];
      forEachLane(active, [&](unsigned lane) {
        uint32_t entry = lanes<uint32_t>(step->slots[0])[lane];
        if (entry >= table.size())
          fail(*step, lane, Fault::Other, "the branch index is out of bounds");
        park(steps + table[entry], 1u << lane);
      });
    } else {
      live &= ~active;
      for (Path &other : paths)
        other.waits = false;
    }
    park(step + 1, here & ~active);
    return nullptr;
  }
  park(step, here);
  return nullptr;
}

const Step *Warp::run() {
  auto rankOf = [](const Path &path) {
    return path.waits ? UINT32_MAX : path.next->rank;
  };
  while (!paths.empty()) {
    auto first = std::ranges::min_element(paths, {}, rankOf);
    Path path = *first;
    if (path.waits) {
      Mask active =
          path.lanes & (predicate(path.next->guard) ^ path.next->guardFlip);
      failToMeet(*this, *path.next, active,
                 neededLanes(*path.next, active) & ~active);
    }
    paths.erase(first);
    uint32_t rankLimit = UINT32_MAX;
    for (const Path &other : paths)
      rankLimit = std::min(rankLimit, rankOf(other));
    if (const Step *barrier = follow(path, rankLimit))
      return barrier;
  }
  return nullptr;
}
