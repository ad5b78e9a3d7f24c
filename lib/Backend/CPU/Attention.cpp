// Schedules attention by blocks of query rows, so that the scores of one block
// are all that is ever stored.
//
//   parallel heads, mb     a task: up to a few hundred rows of one head
//     (pack the keys, transposed, and the values)
//     for mo               a block of rows, whose scores stay in L1 or L2
//       scores, row maxima, exponentials, row sums, probabilities
//       for np, mt         a register tile of the second product
//         the epilogue, on the registers

#include "Schedulers.h"
#include "Tiling.h"
#include "ingot/Support/Constant.h"

using namespace mlir;

namespace ingot::cpu {

/// The best register tile of a product over one block of rows.
static GemmTiling tileOf(const Node &product, const Target &target,
                         int64_t rows, int64_t lanes) {
  // There are heads enough to share out, whatever the tile.
  constexpr int64_t kManyHeads = 256;
  ArrayRef<Dim> shape = product.shape;
  return rankTilings(
      target, GemmShape{.batch = kManyHeads,
                        .m = rows,
                        .n = sizeOf(shape.back()),
                        .k = termsOf(product),
                        .elementBytes = elementBytes(product.elementType),
                        .lanes = lanes,
                        .isDynamic = !shape[shape.size() - 2].isStatic(),
                        .isRhsCold = false})[0];
}

/// Cuts the last two of a stage's loops into register tiles.
static void splitIntoTiles(ScheduleBuilder &schedule, const std::string &rows,
                           const std::string &columns, const GemmTiling &tiling,
                           int64_t lanes) {
  schedule.split(rows, "mt", "mi", tiling.rows)
      .split(columns, "np", "nr", tiling.vectors * lanes)
      .split("nr", "nv", "nl", lanes)
      .unroll({"mi", "nv"})
      .vectorize("nl");
}

static std::vector<std::string> write(const Algorithm &algorithm,
                                      const Target &target,
                                      ArrayRef<unsigned> reductions,
                                      int64_t blockRows) {
  constexpr int64_t kBlocksPerTask = 11, kEnoughTasks = 8;
  const Node &scores = algorithm.nodes[reductions.front()];
  const Node &mixed = algorithm.nodes[reductions.back()];
  const Node &out = algorithm.nodes.back();
  unsigned row = out.rank() - 2;
  int64_t lanes = lanesOf(algorithm, target), rows = sizeOf(out.shape[row]);
  bool isDynamic = !out.shape[row].isStatic();
  if (!isDynamic)
    blockRows = std::min(blockRows, rows);
  int64_t blocks = llvm::divideCeilSigned(rows, blockRows);
  int64_t heads = sizeOf(ArrayRef(out.shape).take_front(row));
  int64_t taskBlocks = std::min(
      kBlocksPerTask, llvm::divideCeilSigned(blocks * heads, kEnoughTasks));
  if (!isDynamic)
    taskBlocks = evenBlock(blocks, taskBlocks);
  GemmTiling first = tileOf(scores, target, blockRows, lanes);
  GemmTiling second = tileOf(mixed, target, blockRows, lanes);
  Names tile = {"mi", "nv", "nl"};

  ScheduleBuilder schedule;
  Names tasks = Names(out.loops.begin(), out.loops.begin() + row) + Names{"mb"};
  schedule.stage(out.name)
      .split(out.loops[row], "mb", "mr", taskBlocks * blockRows)
      .split("mr", "mo", "mr", blockRows);
  splitIntoTiles(schedule, "mr", out.loops.back(), second, lanes);
  schedule.reorder(Names{"np", "mt"} + tile).parallel(tasks);

  schedule.stage(mixed.name)
      .computeAt("out.mt")
      .split(mixed.loops[row + 1], "nv", "nl", lanes)
      .reorder({mixed.loops.back(), mixed.loops[row], "nv", "nl"})
      .unroll({mixed.loops[row], "nv"})
      .vectorize("nl");
  // Rows of one head lie far apart, and are worth gathering if they are reread.
  if (isDynamic || rows > blockRows)
    packAtRunTime(schedule, algorithm, mixed, 1, second.vectors * lanes, lanes,
                  "out.mb");

  schedule.stage(scores.name).computeAt("out.mo");
  splitIntoTiles(schedule, scores.loops[scores.rank() - 2],
                 scores.loops[scores.rank() - 1], first, lanes);
  schedule.reorder(Names{"np", "mt", scores.loops.back()} + tile);
  packAtRunTime(schedule, algorithm, scores, 1, first.vectors * lanes, lanes,
                "out.mb");

  // Each of these takes the block's rows in turn, so that one row's sums
  // overlap the next one's.
  std::set<unsigned> stored(reductions.begin() + 1, reductions.end() - 1);
  // Queries that are also the keys or the values are read outside the block.
  std::vector<Access> packed =
      accessesThrough(algorithm, {scores.reads[1], mixed.reads[1]});
  for (const Node *product : {&scores, &mixed})
    if (unsigned lhs = sourceOf(algorithm, product->reads[0]).node;
        algorithm.nodes[lhs].kind == Node::Stage &&
        llvm::none_of(packed, [&](const Access &a) { return a.node == lhs; }))
      stored.insert(lhs);
  for (unsigned id : worthStoring(algorithm))
    if (id > reductions.front() && id < reductions.back() &&
        algorithm.nodes[id].shape == scores.shape)
      stored.insert(id);
  for (unsigned id : stored) {
    const Node &stage = algorithm.nodes[id];
    schedule.stage(stage.name)
        .computeAt("out.mo")
        .split(stage.loops.back(), "v", "l", lanes)
        .vectorize("l");
  }
  return schedule.lines();
}

Schedules scheduleAttention(const Algorithm &algorithm, const Target &target,
                            size_t limit) {
  std::vector<unsigned> reductions = reductionsOf(algorithm);
  auto isProduct = [&](unsigned id) {
    const Node &stage = algorithm.nodes[id];
    return stage.isContraction() && stage.reads.size() == 2 &&
           stage.rank() >= 2 && stage.loops.size() == stage.rank() + 1 &&
           stage.reads[1].map.isFunctionOfDim(stage.rank() - 1);
  };
  if (reductions.size() < 3 || !isProduct(reductions.front()) ||
      !isProduct(reductions.back()) ||
      !isAlignedWithOutput(algorithm, reductions.back()))
    return {};
  // Most heights of a register tile divide these.
  Schedules schedules;
  for (int64_t blockRows : {24, 48, 12})
    if (schedules.size() < limit)
      schedules.push_back(write(algorithm, target, reductions, blockRows));
  return schedules;
}

} // namespace ingot::cpu
