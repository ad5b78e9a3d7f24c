// Schedules one stage on its own, for the schedulers to build on.

#include "Schedulers.h"
#include "Tiling.h"

using namespace mlir;

namespace ingot::cpu {

int64_t packedWidth(const Node &operand) {
  return operand.panels ? operand.panels->size : 0;
}

int64_t iterationsPerTask(Dim extent, int64_t vectorsEach) {
  // Long enough to dwarf the cost of taking it.
  constexpr int64_t kTaskVectors = 1024;
  int64_t most =
      std::max<int64_t>(kTaskVectors / std::max<int64_t>(vectorsEach, 1), 1);
  return extent.isStatic() ? evenBlock(extent.getStatic(), most) : most;
}

void packAtRunTime(ScheduleBuilder &schedule, const Algorithm &algorithm,
                   const Node &reader, unsigned read, int64_t width,
                   int64_t lanes, const std::string &site) {
  std::string operand = read == 0 ? "lhs" : "rhs";
  const std::string &column = reader.loops[reader.rank() - 1];
  schedule.pack(operand, column, width, site);
  schedule.stage(reader.name + "_" + operand).split(column, "nv", "nl", lanes);

  // A source that is contiguous along the depth is transposed in square blocks.
  unsigned depth = reader.loops.size() - 1;
  AffineMap map = reader.reads[read].map;
  bool isTransposed =
      map.getResultPosition(getAffineDimExpr(depth, map.getContext())) &&
      llvm::any_of(accessesThrough(algorithm, reader.reads[read]),
                   [&](const Access &access) {
                     return algorithm.nodes[access.node].kind ==
                                Node::Argument &&
                            strideOf(algorithm, access, depth) == 1;
                   });
  if (isTransposed)
    schedule.split(reader.loops[depth], "ko", "ki", lanes)
        .reorder({"nv", "ko", "ki", "nl"})
        .unroll({"ki"});
  schedule.vectorize("nl");
}

/// Vectorizes the current stage along `loop`, inside all of `others`.
static void vectorizeInnermost(ScheduleBuilder &schedule,
                               const std::string &loop, const Names &others,
                               int64_t lanes) {
  schedule.split(loop, "v", "l", lanes)
      .reorder(others + Names{"v", "l"})
      .vectorize("l");
}

/// The width of a vector along the reduced loop `along`. A long reduction takes
/// several registers at a time, so that one step does not wait for the last.
static int64_t reducedLanes(const Node &stage, unsigned along, int64_t lanes) {
  constexpr int64_t kMinTerms = 4096, kWidest = 64;
  int64_t wide = std::min(kReductionVectors * lanes, kWidest);
  bool isLong =
      termsOf(stage) >= kMinTerms && sizeOf(stage.extents[along]) >= wide;
  return isLong ? wide : lanes;
}

void scheduleInnerStage(ScheduleBuilder &schedule, const Algorithm &algorithm,
                        const Target &target, unsigned id) {
  const Node &stage = algorithm.nodes[id];
  if (stage.loops.empty())
    return;
  unsigned along =
      contiguousLoop(algorithm, id).value_or(stage.loops.size() - 1);
  int64_t lanes = lanesOf(algorithm, target);
  if (!stage.isReduction() || along >= stage.rank()) {
    if (stage.isReduction())
      lanes = reducedLanes(stage, along, lanes);
    vectorizeInnermost(schedule, stage.loops[along],
                       without(stage.loops, along), lanes);
    if (meetsPadding(algorithm, id, along))
      schedule.peel("v");
    return;
  }
  // Several vectors of results, so that one sum does not wait for the last.
  Names kept = without(ArrayRef(stage.loops).take_front(stage.rank()), along);
  Names reduced(stage.loops.begin() + stage.rank(), stage.loops.end());
  schedule.split(stage.loops[along], "t", "v", kReductionVectors * lanes)
      .split("v", "v", "l", lanes)
      .reorder(kept + Names{"t"} + reduced + Names{"v", "l"})
      .unroll({"v"})
      .vectorize("l");
}

static void scheduleWholeReduction(ScheduleBuilder &schedule,
                                   const Algorithm &algorithm,
                                   const Target &target, unsigned id) {
  const Node &stage = algorithm.nodes[id];
  std::optional<unsigned> along = contiguousLoop(algorithm, id);
  scheduleInnerStage(schedule, algorithm, target, id);
  Names tasks(stage.loops.begin(), stage.loops.begin() + stage.rank());
  unsigned vectorized = along.value_or(stage.loops.size() - 1);
  if (vectorized < stage.rank())
    tasks = without(tasks, vectorized) + Names{"t"};
  // Keep the innermost ones serial where a task would be too short.
  if (tasks.size() > 1 && termsOf(stage) < 1024)
    tasks.pop_back();
  schedule.parallel(tasks);
}

void scheduleWholeStage(ScheduleBuilder &schedule, const Algorithm &algorithm,
                        const Target &target, unsigned id) {
  const Node &stage = algorithm.nodes[id];
  schedule.stage(stage.name);
  if (stage.isReduction())
    return scheduleWholeReduction(schedule, algorithm, target, id);
  if (product(stage.shape) == 1)
    return;

  // Stores are contiguous along the last axis that is longer than one.
  unsigned last = stage.rank() - 1;
  while (stage.shape[last] == 1)
    --last;
  unsigned first = firstMergeableAxis(algorithm, id, last);
  ArrayRef<std::string> loops = stage.loops;
  ArrayRef<Dim> shape = stage.shape;
  int64_t lanes = lanesOf(algorithm, target);
  Dim runVectors = product(shape.drop_front(first)).ceilDiv(lanes);
  int64_t vectors = sizeOf(runVectors);
  std::string run =
      fuseAll(schedule, loops.slice(first, last + 1 - first), "x");

  // Reads that are contiguous along another axis go down that axis for each
  // vector, so that they use the whole of the cache lines they touch.
  std::optional<unsigned> across = contiguousLoop(algorithm, id);
  Names tasks = loops.take_front(first).vec(), inner;
  Names units = loops.drop_front(last + 1).vec();
  if (across && *across < first) {
    schedule.split(loops[*across], "yo", "yi", lanes);
    schedule.unroll({"yi"});
    tasks[*across] = "yo";
    inner = {"v", "yi"};
  } else {
    inner = {"v"};
  }
  int64_t chunk = iterationsPerTask(runVectors, inner.size() > 1 ? lanes : 1);
  if (chunk < vectors || tasks.empty()) {
    schedule.split(run, "xo", run, chunk * lanes);
    tasks.emplace_back("xo");
  } else if (inner.size() == 1) {
    // Short rows: a task takes several, and whole planes if those are short
    // too.
    int64_t each = vectors;
    size_t axis = first - 1;
    for (; axis > 0 &&
           iterationsPerTask(shape[axis], each) >= sizeOf(shape[axis]);
         --axis)
      each *= sizeOf(shape[axis]);
    schedule.split(loops[axis], "yo", "yi",
                   iterationsPerTask(shape[axis], each));
    inner = Names{"yi"} + Names(tasks.begin() + axis + 1, tasks.end()) + inner;
    tasks.resize(axis);
    tasks.emplace_back("yo");
  }
  schedule.split(run, "v", "l", lanes)
      .reorder(tasks + units + inner + Names{"l"})
      .parallel(tasks)
      .vectorize("l");
  if (meetsPadding(algorithm, id, last))
    schedule.peel("v");
}

} // namespace ingot::cpu
