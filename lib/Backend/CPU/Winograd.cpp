// Schedules Winograd's three steps so that a block of tiles is transformed,
// multiplied and transformed back while it is in cache.
//
//   parallel hb, wb        a block of tiles
//     input                Bᵀ d B of each tile, in registers
//     for cp               a panel of output channels
//       matmul             one product for each point of a tile
//       for th, tw, cv     Aᵀ m A and the epilogue, in registers
//
// Where the weights dwarf the image, `input` runs first for all tiles and the
// panels are shared out instead, so that each weight is read once.
//
// A lean kernel gets 3×3 filters, and `matmul` transforms them in registers.

#include "Schedulers.h"
#include "Tiling.h"

using namespace mlir;

namespace ingot::cpu {

static void scheduleOutput(ScheduleBuilder &schedule, const Node &host,
                           const WinogradShape &shape,
                           const WinogradTiling &tiling, int64_t lanes) {
  Names tasks = {host.loops[0], "hb", "wb"};
  schedule.stage(host.name)
      .split(host.loops[1], "hb", "hr", tiling.blockRows * shape.tile)
      .split("hr", "th", "hi", shape.tile)
      .split(host.loops[2], "wb", "wr", tiling.blockColumns * shape.tile)
      .split("wr", "tw", "wi", shape.tile)
      .split(host.loops[3], "cp", "cr", tiling.vectors * lanes)
      .split("cr", "cv", "cl", lanes)
      .reorder(tasks + Names{"cp", "th", "tw", "cv", "hi", "wi", "cl"})
      .parallel(tiling.sharesInput ? tasks + Names{"cp"} : tasks)
      .unroll({"hi", "wi"})
      .vectorize("cl");
}

static void scheduleProducts(ScheduleBuilder &schedule, const Node &matmul,
                             const Node &weights, const std::string &site,
                             const WinogradTiling &tiling, int64_t lanes) {
  // The loops are p, q, the batch, a tile's row and column, o and c.
  ArrayRef<std::string> loops = matmul.loops;
  schedule.stage(matmul.name).computeAt(site);
  // Rows of tiles whose length is dynamic are multiplied one by one.
  ArrayRef<std::string> tiles =
      matmul.extents[4].isStatic() ? loops.slice(3, 2) : loops.slice(4, 1);
  schedule.split(fuseAll(schedule, tiles, "t"), "mt", "mi", tiling.rows)
      .split(loops[5], "nv", "nl", lanes)
      .reorder({"mt", loops[6], "mi", "nv", "nl"})
      .unroll({"mi", "nv"})
      .vectorize("nl");
  if (tiling.prefetchesInput)
    schedule.prefetch("lhs", matmul.name + "." + loops[1]);
  if (!weights.isConstant || weights.shape.back() == 1)
    return;
  if (!weights.panels)
    schedule.pack("rhs", loops[5], tiling.vectors * lanes);
  schedule.prefetch("rhs", matmul.name + "." + loops[1]);
}

/// A register tile takes several points of a row, for which it transforms each
/// filter as it loads it. Unrolled points have constant coefficients.
static void scheduleLeanProducts(ScheduleBuilder &schedule, const Node &matmul,
                                 const Node &weights, const std::string &site,
                                 const WinogradTiling &tiling, int64_t lanes) {
  ArrayRef<std::string> loops = matmul.loops;
  schedule.stage("filter").makeInline();
  schedule.stage("filter_rows").makeInline();
  if (weights.isConstant && !weights.panels && weights.shape.back() != 1)
    schedule.pack("rhs", "o", lanes);

  schedule.stage(matmul.name).computeAt(site);
  bool isFused = matmul.extents[4].isStatic();
  Names outer = {loops[2]};
  if (!isFused)
    outer.push_back(loops[3]);
  ArrayRef<std::string> tiles = isFused ? loops.slice(3, 2) : loops.slice(4, 1);
  schedule.split(fuseAll(schedule, tiles, "t"), "mt", "mi", tiling.rows)
      .split(loops[1], "qt", "qi", tiling.points)
      .split(loops[6], "kb", loops[6], kLeanChannels)
      .reorder(Names{"kb", loops[0], "qt"} + outer +
               Names{"mt", loops[6], "qi", "mi", loops[5]})
      .unroll({loops[0], "qt", "qi", "mi"})
      .vectorize(loops[5])
      .prefetch("weights", matmul.name + ".kb");
}

static void scheduleInput(ScheduleBuilder &schedule, const std::string &site,
                          const WinogradShape &shape,
                          const WinogradTiling &tiling, int64_t lanes) {
  schedule.stage("input_rows").makeInline();
  schedule.stage("input")
      .computeAt(tiling.sharesInput ? "root" : site)
      .split("c", "cv", "cl", lanes)
      .reorder({"n", "th", "tw", "cv", "p", "q", "j", "cl"})
      .unroll({"p", "q", "j"})
      .vectorize("cl");
  if (tiling.sharesInput)
    schedule.parallel({"n", "th"});
  else if (shape.hasDynamicRows)
    schedule.peel("th");
  // Only the first and the last tile of a row meet the padding at its ends.
  if (tiling.blockColumns == shape.tileColumns || tiling.sharesInput ||
      shape.hasDynamicColumns)
    schedule.peel("tw");
}

Schedules scheduleWinograd(const Algorithm &algorithm, const Target &target,
                           size_t limit) {
  std::optional<unsigned> input = algorithm.findStage("input"),
                          product = algorithm.findStage("matmul"),
                          output = algorithm.findStage("output");
  if (!input || !product || !output)
    return {};
  const Node &matmul = algorithm.nodes[*product];
  std::optional<unsigned> filter = algorithm.findStage("filter_rows");
  const Node &weights =
      algorithm.nodes[algorithm.nodes[filter.value_or(*product)].reads[1].node];
  WinogradShape shape{.tile = sizeOf(matmul.extents[0]) - 2,
                      .batch = sizeOf(matmul.extents[2]),
                      .tileRows = sizeOf(matmul.extents[3]),
                      .tileColumns = sizeOf(matmul.extents[4]),
                      .inputChannels = sizeOf(matmul.extents[6]),
                      .outputChannels = sizeOf(matmul.extents[5]),
                      .panelDivides = packedWidth(weights),
                      .hasDynamicColumns = !matmul.extents[4].isStatic(),
                      .hasDynamicRows = !matmul.extents[3].isStatic(),
                      .isLean = filter.has_value()};
  int64_t lanes = target.lanes(sizeof(float));
  bool isAligned = isAlignedWithOutput(algorithm, *output);
  const Node &host = algorithm.nodes[isAligned ? algorithm.root() : *output];

  Schedules schedules;
  for (const WinogradTiling &tiling :
       varied(rankTilings(target, shape), limit)) {
    ScheduleBuilder schedule;
    scheduleOutput(schedule, host, shape, tiling, lanes);
    if (isAligned)
      schedule.stage("output").makeInline();
    else
      schedule.reorder({"q", "cl"}).unroll({"q"});
    schedule.stage("output_rows").makeInline();
    (shape.isLean ? scheduleLeanProducts : scheduleProducts)(
        schedule, matmul, weights, host.name + ".cp", tiling, lanes);
    if (tiling.streams)
      schedule.prefetch("activations", host.name + ".wb");
    scheduleInput(schedule, host.name + ".wb", shape, tiling, lanes);
    if (!isAligned)
      scheduleWholeStage(schedule, algorithm, target, algorithm.root());
    schedules.push_back(schedule.lines());
  }
  return schedules;
}

} // namespace ingot::cpu
