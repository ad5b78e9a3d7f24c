// What follows from a program's control-flow graph: where diverged lanes meet
// again, which loops hold an mma, and which slots can share a register.

#include "Program.h"

#include <algorithm>
#include <utility>

using namespace simulator;

std::vector<uint32_t> Program::blockStarts() const {
  std::vector<uint32_t> starts{0};
  for (uint32_t i = 0; i < steps.size(); ++i) {
    Flow flow = steps[i].flow;
    if (flow == Flow::Branch)
      starts.push_back(steps[i].immediate);
    if (flow == Flow::Branch || flow == Flow::Table || flow == Flow::Exit)
      starts.push_back(i + 1);
  }
  for (const std::vector<uint32_t> &table : tables)
    starts.insert(starts.end(), table.begin(), table.end());
  std::ranges::sort(starts);
  starts.erase(std::unique(starts.begin(), starts.end()), starts.end());
  return starts;
}

namespace {

using Graph = std::vector<std::vector<uint32_t>>;

struct DepthFirstSearch {
  explicit DepthFirstSearch(const Graph &successors)
      : latches(successors.size()) {
    enum State : uint8_t { New, Open, Done };
    std::vector<State> states(successors.size(), New);
    std::vector<std::pair<uint32_t, size_t>> stack{{0, 0}};
    states[0] = Open;
    while (!stack.empty()) {
      auto &[block, visited] = stack.back();
      if (visited == successors[block].size()) {
        states[block] = Done;
        postorder.push_back(block);
        stack.pop_back();
        continue;
      }
      uint32_t next = successors[block][visited++];
      if (states[next] == Open) {
        latches[next].push_back(block);
      } else if (states[next] == New) {
        states[next] = Open;
        stack.emplace_back(next, 0);
      }
    }
  }

  std::vector<uint32_t> postorder;
  /// For each block, those that have a back edge to it.
  Graph latches;
};

} // namespace

static Graph findSuccessors(const Program &program,
                            const std::vector<uint32_t> &starts) {
  Graph successors(starts.size() - 1);
  for (uint32_t block = 0; block < successors.size(); ++block) {
    auto add = [&](uint32_t step) {
      successors[block].push_back(std::ranges::lower_bound(starts, step) -
                                  starts.begin());
    };
    const Step &last = program.steps[starts[block + 1] - 1];
    if (last.flow == Flow::Branch)
      add(last.immediate);
    if (last.flow == Flow::Table)
      std::ranges::for_each(program.tables[last.immediate], add);
    if (last.guard || (last.flow != Flow::Branch && last.flow != Flow::Table &&
                       last.flow != Flow::Exit))
      add(starts[block + 1]);
  }
  return successors;
}

void Program::analyzeLoops() {
  std::vector<uint32_t> starts = blockStarts();
  Graph successors = findSuccessors(*this, starts);
  Graph predecessors(successors.size()), ordered = successors;
  DepthFirstSearch search(successors);
  for (uint32_t block : search.postorder)
    for (uint32_t next : successors[block])
      predecessors[next].push_back(block);

  for (uint32_t header : search.postorder) {
    std::vector<uint32_t> work = search.latches[header], body{header};
    if (work.empty())
      continue;
    std::vector<bool> inLoop(successors.size());
    inLoop[header] = true;
    while (!work.empty()) {
      uint32_t block = work.back();
      work.pop_back();
      if (inLoop[block])
        continue;
      inLoop[block] = true;
      body.push_back(block);
      work.insert(work.end(), predecessors[block].begin(),
                  predecessors[block].end());
    }
    bool hasMma = false;
    for (uint32_t block : body) {
      for (uint32_t i = starts[block]; i < starts[block + 1]; ++i)
        hasMma |= steps[i].isMma;
      // Visiting a loop's exits first ranks them after all of its body.
      for (uint32_t next : successors[block])
        if (!inLoop[next])
          ordered[header].insert(ordered[header].begin(), next);
    }
    for (uint32_t block : body)
      for (uint32_t i = starts[block]; i < starts[block + 1]; ++i)
        steps[i].inMainLoop |= hasMma;
  }

  uint32_t rank = steps.size();
  for (uint32_t block : DepthFirstSearch(ordered).postorder)
    for (uint32_t i = starts[block + 1]; i > starts[block];)
      steps[--i].rank = --rank;
}

void Program::assignRegisters() {
  constexpr uint32_t kNone = ~0u;
  struct Life {
    uint32_t block = kNone, lastStep = 0, offset = kNone;
    /// Whether it is written before it is read, and all in one basic block.
    bool isShort = false;
  };
  std::vector<Life> lives(slotBytes.size());
  std::vector<uint32_t> starts = blockStarts();
  for (uint32_t i = 0, block = 0; i < steps.size(); ++i) {
    block += i == starts[block + 1];
    const Step &step = steps[i];
    auto touch = [&](Slot slot, bool overwrites) {
      Life &life = lives[slot];
      life.isShort = life.block == kNone ? overwrites
                                         : life.isShort && life.block == block;
      life.block = block;
      life.lastStep = i;
    };
    touch(step.guard, false);
    for (unsigned k = step.operands; k--;)
      touch(step.slots[k], k < step.results && !step.guard);
  }

  // Only slots of one size share a register, so that lanes never overlap.
  std::array<std::vector<uint32_t>, 9> unused;
  size_t predicates = 0;
  auto place = [&](Slot slot) {
    Life &life = lives[slot];
    std::vector<uint32_t> &pool = unused[slotBytes[slot]];
    if (life.offset != kNone)
      return life.offset;
    if (life.isShort && !pool.empty()) {
      life.offset = pool.back();
      pool.pop_back();
    } else if (!slotBytes[slot] && predicates % 64) {
      life.offset = std::exchange(predicates, predicates + sizeof(Mask));
    } else {
      life.offset = registerBytes;
      registerBytes += std::max(64u, slotBytes[slot] * kLanes);
      if (!slotBytes[slot])
        predicates = life.offset + sizeof(Mask);
    }
    return life.offset;
  };
  for (Input &input : inputs)
    input.slot = place(input.slot);
  for (uint32_t i = 0; i < steps.size(); ++i) {
    Step &step = steps[i];
    std::vector<Slot> used(step.slots.begin(),
                           step.slots.begin() + step.operands);
    used.push_back(step.guard);
    step.guard = place(step.guard);
    for (unsigned k = 0; k < step.operands; ++k)
      step.slots[k] = place(step.slots[k]);
    for (Slot slot : used)
      if (lives[slot].lastStep == i &&
          std::exchange(lives[slot].isShort, false))
        unused[slotBytes[slot]].push_back(lives[slot].offset);
  }
}
