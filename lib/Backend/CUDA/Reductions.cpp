// Schedules reductions by where their terms lie. Neighbouring threads must read
// neighbouring elements, so
//
//   a *row*, whose terms are contiguous, is shared by a warp or a block, whose
//   threads combine their sums with shuffles;
//
//   a *column*, whose results are contiguous, goes to one thread. If that makes
//   too few threads, each column is cut into parts, which meet in shared
//   memory.
//
// Reductions that keep the same axes, as those of a softmax, are one launch
// with `out`. One with few results and many terms is two: `rfactor` gives its
// parts to all the blocks of the first.

#include "Stages.h"

using namespace mlir;

namespace ingot::cuda {
namespace {

/// The loops of a reduction, and how they lie in memory.
struct Reduction {
  Names kept, reduced;
  /// The loop that runs across threads, and how much of it each takes at once.
  std::string along;
  int64_t lanes = 1;
  int64_t results, terms;
  /// The longest reduced loop.
  std::string longest;
  int64_t length = 1;

  bool isRow() const { return llvm::is_contained(reduced, along); }

  static Reduction of(const Algorithm &algorithm, unsigned id);
};

} // namespace

/// One thread sums these faster than it could share them.
constexpr int64_t kFewTerms = 8;
/// The vectors that a thread reads before it is worth adding another.
constexpr int64_t kVectorsPerThread = 8;

Reduction Reduction::of(const Algorithm &algorithm, unsigned id) {
  const Node &stage = algorithm.nodes[id];
  Reduction r{.kept = parallelLoops(stage),
              .reduced = reducedLoops(stage),
              .results = sizeOf(stage.shape),
              .terms = termsOf(stage)};
  for (unsigned loop = stage.rank(); loop < stage.loops.size(); ++loop)
    if (sizeOf(stage.extents[loop]) > r.length) {
      r.longest = stage.loops[loop];
      r.length = sizeOf(stage.extents[loop]);
    }
  std::optional<unsigned> along = densestLoop(stage, loadsOf(algorithm, id));
  if (!along || (*along >= stage.rank() && r.terms <= kFewTerms &&
                 isStatic(ArrayRef(stage.extents).drop_front(stage.rank()))))
    return r;
  r.along = stage.loops[*along];
  r.lanes = alignedLanes(algorithm, id, *along, *along);
  return r;
}

static Names except(Names loops, const std::string &loop) {
  llvm::erase(loops, loop);
  return loops;
}

/// Gives the current stage's `loops` to its team's threads, `along` fastest.
static void dealOut(ScheduleBuilder &schedule, Names loops,
                    const std::string &along, int64_t lanes) {
  if (llvm::is_contained(loops, along)) {
    bool isLast = loops.back() == along;
    loops =
        except(loops, along) + Names{splitIntoVectors(schedule, along, lanes)};
    if (!isLast)
      schedule.reorder(loops + laneLoop(lanes));
  }
  schedule.bind("thread", loops);
}

/// Gives each thread `lanes` iterations of `along`, and one of the other `kept`
/// loops. The `serial` loops run inside.
static void bindColumns(ScheduleBuilder &schedule, const Launch &launch,
                        Names kept, const Names &serial,
                        const std::string &along, int64_t lanes) {
  if (llvm::is_contained(kept, along))
    kept =
        except(kept, along) + Names{splitIntoVectors(schedule, along, lanes)};
  schedule.reorder(kept + serial + laneLoop(lanes));
  spreadOverThreads(schedule, kept, launch.threads);
}

/// How many threads share a row.
static int64_t teamOf(const Launch &launch, const Reduction &r) {
  int64_t vectors = llvm::divideCeilSigned(r.terms, r.lanes);
  int64_t team = launch.gpu.warpThreads;
  while (team < launch.threads &&
         (vectors > team * kVectorsPerThread ||
          (vectors >= 2 * team && r.results * team < launch.enoughThreads())))
    team *= 2;
  return team;
}

/// Gives each iteration of the current stage's outermost `loops` to a warp or a
/// block, and returns the loop in which that team works.
static std::string bindRows(ScheduleBuilder &schedule, const Launch &launch,
                            const Names &loops, int64_t team) {
  if (loops.empty() || team > launch.gpu.warpThreads) {
    schedule.bind("block", loops).threads(team);
    return loops.empty() ? "" : loops.back();
  }
  int64_t warps = std::max<int64_t>(launch.threads / 2 / team, 1);
  schedule.split(fuseAll(schedule, loops, "e"), kBlock, kWarp, warps)
      .bind("block", {kBlock})
      .threads(warps * team)
      .bind("warp", {kWarp});
  return kWarp;
}

/// Into how many parts to cut each result so that the chip has work, if each of
/// the `team` that share one keeps enough terms.
static int64_t partsOf(const Launch &launch, const Reduction &r, int64_t team,
                       int64_t termsEach) {
  return std::min({launch.enoughThreads() / (r.results * team),
                   r.terms / (team * termsEach), r.length});
}

/// As `partsOf`, but 1 unless they save more than a second launch costs.
static int64_t partsAcrossBlocks(const Launch &launch, const Reduction &r) {
  constexpr int64_t kMinParts = 4, kMinColumnParts = 32;
  int64_t parts = r.isRow() ? partsOf(launch, r, launch.threads,
                                      kVectorsPerThread * r.lanes)
                            : partsOf(launch, r, 1, 2 * kVectorsPerThread);
  return parts >= (r.isRow() ? kMinParts : kMinColumnParts) ? parts : 1;
}

/// Vectors would leave too few threads for a small tensor's columns.
static int64_t columnLanes(const Launch &launch, const Reduction &r) {
  return r.results >= launch.enoughThreads() * r.lanes ? r.lanes : 1;
}

static void scheduleLaunch(ScheduleBuilder &schedule, const Launch &launch,
                           const Reduction &r) {
  if (!r.isRow())
    return bindColumns(schedule, launch, r.kept, r.reduced, r.along,
                       columnLanes(launch, r));
  bindRows(schedule, launch, r.kept, teamOf(launch, r));
  dealOut(schedule, r.reduced, r.along, r.lanes);
}

/// Cuts the current stage into at most `parts`, and returns how many.
static int64_t factor(ScheduleBuilder &schedule, const Reduction &r,
                      int64_t parts) {
  int64_t size = llvm::divideCeilSigned(r.length, parts);
  if (r.longest == r.along)
    size = static_cast<int64_t>(llvm::alignTo(size, 32 * r.lanes));
  schedule.rfactor(r.longest, "part", size);
  return llvm::divideCeilSigned(r.length, size);
}

void scheduleWholeReduction(ScheduleBuilder &schedule, const Launch &launch,
                            unsigned id) {
  const std::string &name = launch.algorithm.nodes[id].name;
  Reduction r = Reduction::of(launch.algorithm, id);
  schedule.stage(name);
  int64_t parts = partsAcrossBlocks(launch, r);
  if (parts == 1)
    return scheduleLaunch(schedule, launch, r);

  parts = factor(schedule, r, parts);
  scheduleLaunch(schedule, launch,
                 {.kept = r.kept,
                  .reduced = {"part"},
                  .along = parts > launch.gpu.warpThreads ? "part" : "",
                  .results = r.results,
                  .terms = parts});
  r.kept = Names{"part"} + r.kept;
  r.results *= parts;
  r.terms /= parts;
  scheduleLaunch(schedule.stage(name + "_partial"), launch, r);
}

namespace {

/// Reductions that are computed inside `out`.
struct Fused {
  ScheduleBuilder &schedule;
  const Launch &launch;
  ArrayRef<unsigned> reductions;
  Reduction first;
  /// The loops of `out` that choose a result, and those that share it.
  Names kept, row;

  const Algorithm &algorithm = launch.algorithm;
  const Node &out = algorithm.nodes.back();

  void byRows();
  void byColumns(std::optional<unsigned> along);
  void byColumnsInParts(unsigned along, int64_t parts);
};

} // namespace

void Fused::byRows() {
  schedule.stage(out.name);
  if (kept + row != parallelLoops(out))
    schedule.reorder(kept + row);
  std::string site =
      "out." + bindRows(schedule, launch, kept, teamOf(launch, first));
  if (std::optional<unsigned> along =
          densestLoop(out, storesOf(algorithm, algorithm.root())))
    dealOut(schedule, row, out.loops[*along],
            alignedLanes(algorithm, algorithm.root(), *along, *along));
  for (unsigned id : reductions) {
    Reduction r = Reduction::of(algorithm, id);
    schedule.stage(algorithm.nodes[id].name).computeAt(site);
    dealOut(schedule, r.reduced, r.along, r.lanes);
  }
}

void Fused::byColumns(std::optional<unsigned> along) {
  int64_t lanes = 1;
  if (along)
    lanes = std::min(columnLanes(launch, first),
                     alignedLanes(algorithm, algorithm.root(), *along, *along));
  bindColumns(schedule.stage(out.name), launch, kept, row,
              along ? out.loops[*along] : "", lanes);
  for (unsigned id : reductions) {
    const Node &stage = algorithm.nodes[id];
    schedule.stage(stage.name).computeAt("out." + kThread);
    if (along && lanes > 1)
      schedule
          .reorder(without(stage.loops, *along) + Names{stage.loops[*along]})
          .vectorize(stage.loops[*along]);
  }
}

void Fused::byColumnsInParts(unsigned along, int64_t parts) {
  Names blocks = except(kept, out.loops[along]) + Names{kBlock};
  schedule.stage(out.name)
      .split(out.loops[along], kBlock, kThread, launch.gpu.warpThreads)
      .reorder(blocks + row + Names{kThread})
      .bind("block", blocks)
      .threads(launch.threads)
      .bind("thread", row + Names{kThread});
  for (unsigned id : reductions) {
    const Node &stage = algorithm.nodes[id];
    Reduction r = Reduction::of(algorithm, id);
    const std::string &column = stage.loops[along];
    Names others = except(r.kept, column);
    schedule.stage(stage.name);
    if (r.length > 1) {
      factor(schedule, r, parts);
      schedule.stage(stage.name + "_partial")
          .computeAt("out." + kBlock)
          .reorder(others + Names{"part", column})
          .bind("thread", {"part", column});
    }
    schedule.stage(stage.name)
        .computeAt("out." + kBlock)
        .reorder(others + Names{column})
        .bind("thread", {column});
  }
}

bool scheduleFusedReductions(ScheduleBuilder &schedule, const Launch &launch,
                             ArrayRef<unsigned> reductions) {
  const Algorithm &algorithm = launch.algorithm;
  const Node &out = algorithm.nodes.back();
  const Node &stage = algorithm.nodes[reductions[0]];
  Fused fused{schedule, launch, reductions,
              Reduction::of(algorithm, reductions[0])};
  const Reduction &first = fused.first;
  if (!keptAxes(algorithm, reductions) || partsAcrossBlocks(launch, first) > 1)
    return false;
  for (auto [axis, loop] : llvm::enumerate(out.loops))
    (stage.shape[axis] == out.shape[axis] ? fused.kept : fused.row)
        .push_back(loop);
  // One thread must not be left to broadcast a result over a large tensor.
  if (fused.kept.empty() ||
      sizeOf(out.shape) / first.results > 2 * std::max(first.terms, kFewTerms))
    return false;
  if (first.isRow()) {
    fused.byRows();
    return true;
  }

  std::optional<unsigned> along;
  if (!first.along.empty())
    along = llvm::find(stage.loops, first.along) - stage.loops.begin();
  int64_t parts = std::min(partsOf(launch, first, 1, kFewTerms / 2),
                           launch.threads / launch.gpu.warpThreads);
  if (along && parts > 2)
    fused.byColumnsInParts(*along, parts);
  else if (reductions.size() > 1 ||
           !isAlignedWithOutput(algorithm, reductions[0]) ||
           !scheduleTransposing(schedule, launch, reductions[0]))
    fused.byColumns(along);
  return true;
}

} // namespace ingot::cuda
