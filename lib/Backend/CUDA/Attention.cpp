// Schedules attention as one launch, in which the scores never leave the block.
//
//   bind(block, heads, mb)     some query rows of one head
//     scores                   a block product, a tile of keys at a time
//     maxima, powers, sums     a warp for each row
//     the second product       which normalises the powers as it stages them
//     the epilogue
//
// Scores that outgrow shared memory, as a dynamic number of keys may, lie in
// the block's slice of the arena instead.

#include "Gemm.h"
#include "ingot/Support/Constant.h"

using namespace mlir;

namespace ingot::cuda {
namespace {

struct AttentionTiling {
  /// Of the two products. They agree in their rows and their threads.
  std::array<GemmTiling, 2> tilings;
  /// The stages between the products that are stored, besides the reductions.
  std::vector<unsigned> stored;
  double cycles;
};

class AttentionScheduler {
public:
  AttentionScheduler(const Algorithm &algorithm, const Gpu &gpu,
                     ArrayRef<unsigned> reductions,
                     const std::array<GemmShape, 2> &shapes)
      : algorithm(algorithm), gpu(gpu), reductions(reductions),
        scores(algorithm.nodes[reductions.front()]), shapes(shapes) {}

  std::vector<AttentionTiling> rank() const;
  std::vector<std::string> write(const AttentionTiling &choice) const;

private:
  std::optional<AttentionTiling>
  tile(int64_t rows, int64_t threads,
       const std::vector<unsigned> &stored) const;
  void writeRows(ScheduleBuilder &schedule, const Node &stage,
                 const std::string &site) const;

  const Algorithm &algorithm;
  const Gpu &gpu;
  ArrayRef<unsigned> reductions;
  const Node &scores;
  std::array<GemmShape, 2> shapes;
};

} // namespace

std::optional<AttentionTiling>
AttentionScheduler::tile(int64_t rows, int64_t threads,
                         const std::vector<unsigned> &stored) const {
  // What a pass over the scores costs for each, and how much more in the arena.
  constexpr double kPassCycles = 0.1, kArenaFactor = 4;
  constexpr int64_t kGap = 16;
  int64_t keys = shapes[0].sides[1].extent;
  int64_t kept = rows * (keys + kGap) * shapes[0].sumBytes *
                 (1 + static_cast<int64_t>(stored.size()));
  bool isShared =
      scores.shape.back().isStatic() && kept <= gpu.maxSharedBytes * 3 / 4;

  AttentionTiling choice{.stored = stored, .cycles = 0};
  for (auto [i, best] : llvm::enumerate(choice.tilings)) {
    GemmShape shape = shapes[i];
    shape.sharesResult = i == 1;
    shape.otherSharedBytes = isShared ? kept : 0;
    // One block runs through all the tiles of its rows.
    std::optional<double> least;
    for (const GemmTiling &tiling : rankTilings(gpu, shape)) {
      // With a shorter step, a warp would stage the powers of two rows at once,
      // which meet in the banks.
      bool isShort = i == 1 && shape.isTensor && tiling.step < gpu.warpThreads;
      if (tiling.tile[0] != rows || tiling.threads != threads || isShort)
        continue;
      GemmShape one = shape;
      one.sides[1].extent = std::min(one.sides[1].extent, tiling.tile[1]);
      double cycles =
          *estimateCycles(gpu, one, tiling) *
          double(llvm::divideCeilSigned(shape.sides[1].extent, tiling.tile[1]));
      if (!least || cycles < *least) {
        least = cycles;
        best = tiling;
      }
    }
    if (!least)
      return std::nullopt;
    choice.cycles += *least;
  }
  int64_t blocks =
      shapes[0].batch * llvm::divideCeilSigned(shapes[0].sides[0].extent, rows);
  // Powers that are not stored are computed twice.
  double passes = stored.empty() ? 6 : 4;
  choice.cycles += double(llvm::divideCeilSigned(blocks, gpu.multiprocessors) *
                          rows * keys) *
                   passes * kPassCycles * (isShared ? 1 : kArenaFactor);
  return choice;
}

std::vector<AttentionTiling> AttentionScheduler::rank() const {
  std::vector<unsigned> powers;
  for (unsigned id : worthStoring(algorithm))
    if (id > reductions.front() && id < reductions.back() &&
        algorithm.nodes[id].shape == scores.shape)
      powers.push_back(id);
  std::vector<AttentionTiling> choices;
  for (const auto &stored : std::set<std::vector<unsigned>>{powers, {}})
    for (int64_t rows : {16, 32, 64})
      for (int64_t threads : {128, 256})
        if (std::optional<AttentionTiling> choice = tile(rows, threads, stored))
          choices.push_back(std::move(*choice));
  llvm::sort(choices, [](const auto &a, const auto &b) {
    return std::tie(a.cycles, a.tilings[0].tile, a.tilings[0].threads,
                    a.stored) < std::tie(b.cycles, b.tilings[0].tile,
                                         b.tilings[0].threads, b.stored);
  });
  return choices;
}

/// Gives each row of a stage to a warp, whose lanes run along the keys.
void AttentionScheduler::writeRows(ScheduleBuilder &schedule, const Node &stage,
                                   const std::string &site) const {
  schedule.stage(stage.name)
      .computeAt(site)
      .bind("warp", {stage.loops[scores.rank() - 2]});
  Dim keys = stage.extents.back();
  int64_t lanes = 4;
  while (lanes > 1 && (!keys.isStatic() || keys.getStatic() % lanes != 0 ||
                       keys.getStatic() < lanes * gpu.warpThreads))
    lanes /= 2;
  if (lanes == 1)
    schedule.bind("thread", {stage.loops.back()});
  else
    schedule.split(stage.loops.back(), "t", "l", lanes)
        .bind("thread", {"t"})
        .vectorize("l");
}

std::vector<std::string>
AttentionScheduler::write(const AttentionTiling &choice) const {
  const Node &out = algorithm.nodes.back();
  unsigned row = out.rank() - 2;
  std::string site = out.name + ".mb";
  auto heads = [&](const Node &of) {
    return Names(of.loops.begin(), of.loops.begin() + row);
  };

  ScheduleBuilder schedule;
  schedule.stage(out.name)
      .split(out.loops[row], "mb", "mt", choice.tilings[0].tile[0])
      .threads(choice.tilings[0].threads);
  writeEpilogue(schedule, algorithm, heads(out) + Names{"mb"},
                {"mt", out.loops.back()}, row + 1);
  for (unsigned i : {0, 1}) {
    const Node &product =
        algorithm.nodes[i == 0 ? reductions.front() : reductions.back()];
    schedule.stage(product.name).computeAt(site);
    writeBlockProduct(schedule, shapes[i], choice.tilings[i],
                      {product.loops[row], product.loops[row + 1]},
                      product.loops.back(), heads(product), {true, true});
  }
  for (unsigned id : llvm::concat<const unsigned>(
           reductions.drop_front().drop_back(), choice.stored))
    writeRows(schedule, algorithm.nodes[id], site);
  return schedule.lines();
}

Schedules scheduleAttention(const Algorithm &algorithm, const Target &target,
                            size_t limit) {
  std::vector<unsigned> reductions = reductionsOf(algorithm);
  unsigned rank = algorithm.nodes.back().rank();
  if (reductions.size() < 3 || rank < 2 ||
      llvm::any_of(
          reductions,
          [&](unsigned id) {
            const Node &stage = algorithm.nodes[id];
            return stage.rank() != rank || stage.loops.size() != rank + 1;
          }) ||
      !isAlignedWithOutput(algorithm, reductions.back()))
    return {};
  GemmAxes axes = {AxisRun{rank - 2, rank - 1, 0}, AxisRun{rank - 1, rank, 1}};
  std::optional<GemmShape> first =
      describeGemm(algorithm, *target.gpu, reductions.front(), axes);
  std::optional<GemmShape> second =
      describeGemm(algorithm, *target.gpu, reductions.back(), axes);
  if (!first || !second)
    return {};

  AttentionScheduler scheduler(algorithm, *target.gpu, reductions,
                               {*first, *second});
  Schedules schedules;
  for (const AttentionTiling &choice : scheduler.rank())
    if (schedules.size() < limit)
      schedules.push_back(scheduler.write(choice));
  return schedules;
}

} // namespace ingot::cuda
