// Schedules a sum of products as a matrix product.
//
// The result's last axes give the columns, and the axes before them that leave
// the columns' operand alone give the rows. A block takes a tile of both:
//
//   bind(block, batches, mb, nb)
//     the block product, into shared memory
//     bind(thread, mt, nv): the epilogue, and a vector store
//
// With split-K, a first launch stores each share's sums, and the epilogue's
// launch adds them up. A product of a few rows only streams its other operand,
// so there a warp takes a column and its lanes share the terms.

#include "Gemm.h"
#include "ingot/Schedule/Alignment.h"
#include "ingot/Support/Constant.h"

#include <deque>
#include <numeric>

using namespace mlir;

namespace ingot::cuda {
namespace {

/// With less of any extent, most of a tile would be padding.
constexpr int64_t kFew = 8;

class ContractionScheduler {
public:
  ContractionScheduler(const Algorithm &algorithm, const Target &target,
                       unsigned id, const GemmAxes &axes, GemmShape gemm)
      : shape(gemm), algorithm(algorithm), target(target),
        stage(algorithm.nodes[id]), axes(axes),
        isAligned(isAlignedWithOutput(algorithm, id)) {
    shape.sharesResult = isAligned;
    shape.canSplit = stage.loops.size() == stage.rank() + 1 &&
                     stage.extents.back().isStatic();
    // Lines of an odd length cannot be copied in wide pieces.
    GemmSide &columns = shape.sides[1];
    if (int64_t widest = kWidestAccess / columns.bytes;
        canTranspose() && columns.width < widest && shape.terms % widest == 0) {
      columns.width = widest;
      transposes = true;
    }
  }

  std::optional<std::vector<std::string>> writeStreaming() const;
  std::vector<std::string> write(const GemmTiling &tiling) const;

  GemmShape shape;

private:
  const Node::Read &columnRead() const { return stage.reads[axes[1].read]; }
  /// Whether the columns' operand is a matrix of weights that can be rewritten.
  bool canTranspose() const {
    const Node &operand = algorithm.nodes[columnRead().node];
    return operand.isConstant && !operand.panels && shape.canSplit &&
           axes[1].end - axes[1].begin == 1 &&
           stage.reads[0].node != stage.reads[1].node;
  }
  /// Panels of one column hold its terms side by side.
  void transposeWeights(ScheduleBuilder &schedule) const {
    schedule.stage(stage.name)
        .pack(axes[1].read ? "rhs" : "lhs", stage.loops[axes[1].begin], 1);
  }
  Names fuseSides(ScheduleBuilder &schedule, const Node &of) const {
    auto fuse = [&](const AxisRun &run, const std::string &name) {
      return mergeRun(schedule,
                      ArrayRef(of.loops).slice(run.begin, run.end - run.begin),
                      name);
    };
    std::string columns = fuse(axes[1], "nr");
    return {fuse(axes[0], "mr"), columns};
  }
  Names batchLoops(const Node &of) const {
    Names loops;
    for (unsigned axis = 0; axis < stage.rank(); ++axis)
      if (!axes[0].contains(axis) && !axes[1].contains(axis))
        loops.push_back(of.loops[axis]);
    return loops;
  }
  std::string fuseTerms(ScheduleBuilder &schedule) const {
    return fuseAll(schedule, ArrayRef(stage.loops).drop_front(stage.rank()),
                   "kr");
  }
  bool isStatic(const AxisRun &run) const {
    return ingot::isStatic(
        ArrayRef(stage.shape).slice(run.begin, run.end - run.begin));
  }

  const Algorithm &algorithm;
  const Target &target;
  const Node &stage;
  GemmAxes axes;
  bool isAligned, transposes = false;
};

} // namespace

std::optional<std::vector<std::string>>
ContractionScheduler::writeStreaming() const {
  constexpr int64_t kWarps = 4;
  const GemmSide &columns = shape.sides[1];
  int64_t lanes = std::gcd(kWidestAccess / columns.bytes, shape.terms);
  Access source = sourceOf(algorithm, columnRead());
  bool isAlongTerms = algorithm.nodes[source.node].kind == Node::Argument &&
                      strideOf(algorithm, source, stage.rank()) == 1;
  if (!isStatic(axes[0]) || shape.sides[0].extent > kFew || !isAligned ||
      !shape.canSplit || shape.terms < lanes * target.gpu->warpThreads / 2 ||
      (!isAlongTerms && !canTranspose()))
    return std::nullopt;

  ScheduleBuilder schedule;
  const Node &out = algorithm.nodes.back();
  Names loops = fuseSides(schedule.stage(out.name), out);
  Names blocks = batchLoops(out) + Names{"nb"};
  schedule.split(loops[1], "nb", "nw", kWarps)
      .reorder(blocks + Names{"nw", loops[0]})
      .bind("block", blocks)
      .threads(kWarps * target.gpu->warpThreads)
      .bind("warp", {"nw"})
      .unroll({loops[0]});
  if (!isAlongTerms)
    transposeWeights(schedule);
  loops = fuseSides(schedule.stage(stage.name), stage);
  schedule.computeAt(out.name + ".nw")
      .split(stage.loops.back(), "kt", "kl", lanes)
      .reorder(batchLoops(stage) + Names{loops[1], "kt", loops[0], "kl"})
      .bind("thread", {"kt"})
      .unroll({loops[0]})
      .vectorize("kl");
  return schedule.lines();
}

std::vector<std::string>
ContractionScheduler::write(const GemmTiling &tiling) const {
  ScheduleBuilder schedule;
  if (transposes)
    transposeWeights(schedule);
  for (std::optional<unsigned> id :
       std::set{axes[0].prepared, axes[1].prepared})
    if (id) {
      schedule.stage(algorithm.nodes[*id].name).computeAt("root");
      scheduleWholeStage(schedule, algorithm, target, *id);
    }
  bool isFused = isAligned && !tiling.share;
  const Node &host = isFused ? algorithm.nodes.back() : stage;
  Names blocks = batchLoops(host) + Names{"mb", "nb"};
  schedule.stage(host.name);
  if (tiling.share) {
    schedule.rfactor(stage.loops.back(), "part", tiling.share).makeInline();
    schedule.stage(stage.name + "_partial");
    blocks.insert(blocks.begin(), "part");
  }
  Names loops = fuseSides(schedule, host);
  schedule.split(loops[0], "mb", "mt", tiling.tile[0])
      .split(loops[1], "nb", "nt", tiling.tile[1])
      .threads(tiling.threads);

  if (!isFused) {
    writeBlockProduct(schedule, shape, tiling, {"mt", "nt"},
                      fuseTerms(schedule), blocks, {});
    schedule.bind("block", blocks);
    scheduleWholeStage(schedule, algorithm, target, algorithm.root());
    return schedule.lines();
  }
  writeEpilogue(schedule, algorithm, blocks, {"mt", "nt"}, axes[1].end - 1);
  loops = fuseSides(schedule.stage(stage.name), stage);
  schedule.computeAt(host.name + ".nb");
  // Only a split can say that the tile is much larger than the result.
  auto isSmall = [&](unsigned side) {
    return !isStatic(axes[side]) ||
           2 * shape.sides[side].extent <= tiling.tile[side];
  };
  writeBlockProduct(schedule, shape, tiling, loops, fuseTerms(schedule),
                    batchLoops(stage), {isSmall(0), isSmall(1)});
  return schedule.lines();
}

static std::optional<GemmAxes> findAxes(const Node &stage) {
  auto ignores = [&](unsigned read, unsigned axis) {
    return stage.shape[axis] == 1 ||
           !stage.reads[read].map.isFunctionOfDim(axis);
  };
  auto isGrouped = [&](unsigned read, unsigned axis) {
    return !divisorsOf(stage.reads[read].map, axis).empty();
  };
  // The axes that end at `last` and leave the other operand alone. Only the
  // first can be dynamic, or a run of the fused loop would be no box.
  auto runTo = [&](unsigned last, unsigned read) {
    AxisRun run{last, last + 1, read};
    for (unsigned axis : llvm::reverse(llvm::seq(last))) {
      if (!ignores(1 - read, last) || !ignores(1 - read, axis) ||
          !stage.shape[run.begin].isStatic())
        break;
      if (stage.shape[axis] != 1)
        run.begin = axis;
    }
    return run;
  };

  unsigned column = stage.rank() - 1;
  while (column > 1 && stage.shape[column] == 1)
    --column;
  unsigned read = ignores(0, column) || isGrouped(0, column) ? 1 : 0;
  if (!ignores(1 - read, column) && !isGrouped(1 - read, column))
    return std::nullopt;
  AxisRun columns = runTo(column, read);
  std::optional<unsigned> row;
  for (unsigned axis = 0; axis < columns.begin; ++axis)
    if ((ignores(read, axis) || isGrouped(read, axis)) &&
        (!row || stage.shape[axis] != 1))
      row = axis;
  if (!row)
    return std::nullopt;
  return GemmAxes{runTo(*row, 1 - read), columns};
}

Schedules scheduleContraction(const Algorithm &algorithm, const Target &target,
                              size_t limit) {
  constexpr int kPerTile = 3;
  std::vector<unsigned> reductions = reductionsOf(algorithm);
  if (reductions.size() != 1)
    return {};
  unsigned id = reductions[0];
  const Node &stage = algorithm.nodes[id];
  if (!isProductOfReads(stage) || stage.rank() < 2 ||
      isExtracted(algorithm, id))
    return {};
  std::optional<GemmAxes> axes = findAxes(stage);
  std::optional<GemmShape> shape =
      axes ? describeGemm(algorithm, *target.gpu, id, *axes) : std::nullopt;
  auto isFew = [](Dim extent) {
    return extent.isStatic() && extent.getStatic() < kFew;
  };
  if (!shape ||
      isFew(product(ArrayRef(stage.extents).drop_front(stage.rank()))) ||
      isFew(product(ArrayRef(stage.shape).drop_front((*axes)[1].begin))))
    return {};

  // A computed operand is either computed by each block that reads it, or once.
  std::vector<GemmAxes> variants = {*axes};
  for (unsigned side : {0, 1})
    if (auto computed =
            computedPartOf(algorithm, stage.reads[(*axes)[side].read]))
      for (GemmAxes variant : std::vector(variants)) {
        variant[side].prepared = computed;
        variants.push_back(variant);
      }
  std::deque<ContractionScheduler> schedulers;
  std::multimap<double, std::pair<const ContractionScheduler *, GemmTiling>>
      ranked;
  for (const GemmAxes &variant : variants) {
    const ContractionScheduler &scheduler = schedulers.emplace_back(
        algorithm, target, id, variant,
        *describeGemm(algorithm, *target.gpu, id, variant));
    std::map<std::array<int64_t, 2>, int> taken;
    for (const GemmTiling &tiling : rankTilings(*target.gpu, scheduler.shape))
      if (taken[tiling.tile]++ < kPerTile)
        ranked.insert({tiling.cycles, {&scheduler, tiling}});
  }

  Schedules schedules;
  if (auto streaming = schedulers.front().writeStreaming())
    schedules.push_back(std::move(*streaming));
  for (const auto &[scheduler, tiling] : llvm::make_second_range(ranked))
    if (schedules.size() < limit)
      schedules.push_back(scheduler->write(tiling));
  return schedules;
}

} // namespace ingot::cuda
