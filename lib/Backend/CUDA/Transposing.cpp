// Schedules a kernel that reads along one axis, x, and stores along another, y.
// A tile passes through shared memory, so that both sides are coalesced:
//
//   block xo, yo
//     thread yi, xi        loads or computes the tile
//     thread xi, yi        reads it, and stores
//
// Either axis may be several that are adjacent in memory, as height and width.

#include "Stages.h"

using namespace mlir;

namespace ingot::cuda {
namespace {

/// Adjacent loops of `out`, which are run as one.
struct Run {
  unsigned first, last;
};

/// An operand that goes into shared memory.
struct Tile {
  const Node *reader;
  unsigned read;
  /// From the loops of `out` to the operand's axes.
  AffineMap map;

  std::optional<unsigned> axisOf(unsigned loop) const {
    return map.getResultPosition(getAffineDimExpr(loop, map.getContext()));
  }
};

/// Finds the largest parts of `out`'s expression that load along x alone.
struct TileFinder {
  const Algorithm &algorithm;
  unsigned x, y;
  std::vector<Access> accesses = accessesOf(algorithm, algorithm.root());
  std::set<unsigned> visited;
  std::vector<Tile> tiles;

  void visit(const Node &reader, AffineMap position);
};

} // namespace

void TileFinder::visit(const Node &reader, AffineMap position) {
  for (auto [i, read] : llvm::enumerate(reader.reads)) {
    if (!read.map)
      continue;
    const Node &operand = algorithm.nodes[read.node];
    Tile tile{&reader, static_cast<unsigned>(i), read.map.compose(position)};
    bool isAlongX = false, isAlongY = false;
    for (const Transfer &load : loadsAmong(
             algorithm, accessesThrough(algorithm, {{read.node, tile.map}}))) {
      isAlongX |= load.isContiguous(x) && load.isScattered(y);
      isAlongY |= load.isContiguous(y) && load.isScattered(x);
    }
    if (!isAlongX || !tile.axisOf(x) || !tile.axisOf(y) ||
        !tile.map.isProjectedPermutation(/*allowZeroInResults=*/true))
      continue;
    // What is read at two positions has no one tile.
    bool isReadOnce = llvm::count_if(accesses, [&](const Access &access) {
                        return access.node == read.node;
                      }) == 1;
    if (!isAlongY)
      tiles.push_back(tile);
    else if (isReadOnce && visited.insert(read.node).second)
      visit(operand, tile.map);
  }
}

/// Extends a run outwards from `last` while `transfer` goes on without a gap.
static Run runEndingAt(const Node &out, unsigned last, unsigned other,
                       const Transfer &transfer, ArrayRef<Tile> tiles) {
  unsigned first = last;
  auto isAdjacent = [&](const Tile &tile) {
    std::optional<unsigned> outer = tile.axisOf(first - 1);
    return outer && tile.axisOf(first) == *outer + 1;
  };
  while (first > 0 && first - 1 != other && out.shape[first].isStatic() &&
         transfer.runsOn(out, first - 1) && llvm::all_of(tiles, isAdjacent))
    --first;
  return {first, last};
}

/// Merges each run of the current stage's `loops` into one, called x or y, and
/// returns the other loops. `axisOf` finds a loop of `out` among them.
static Names mergeRuns(ScheduleBuilder &schedule, Names loops, Run x, Run y,
                       function_ref<unsigned(unsigned)> axisOf,
                       std::string &xLoop, std::string &yLoop) {
  Names others = loops;
  auto merge = [&](Run run, const std::string &name) {
    auto merged =
        ArrayRef(loops).slice(axisOf(run.first), run.last + 1 - run.first);
    llvm::erase_if(others, [&](const std::string &loop) {
      return llvm::is_contained(merged, loop);
    });
    return mergeRun(schedule, merged, name);
  };
  xLoop = merge(x, "x");
  yLoop = merge(y, "y");
  return others;
}

/// The tile's side along a run. A short one is taken whole, since its rows then
/// follow each other in memory.
static int64_t sideOf(const Node &out, Run run, int64_t wanted) {
  Dim extent =
      product(ArrayRef(out.shape).slice(run.first, run.last + 1 - run.first));
  return extent.isStatic() && extent.getStatic() < 2 * wanted
             ? extent.getStatic()
             : wanted;
}

bool scheduleTransposing(ScheduleBuilder &schedule, const Launch &launch,
                         std::optional<unsigned> reduction) {
  const Algorithm &algorithm = launch.algorithm;
  const Node &out = algorithm.nodes.back();
  Transfer store = storesOf(algorithm, algorithm.root())[0];
  std::optional<unsigned> y = densestLoop(out, store);
  if (!y)
    return false;
  std::vector<Transfer> loads =
      loadsOf(algorithm, reduction.value_or(algorithm.root()));
  llvm::erase_if(loads, [&](auto &load) { return !load.isScattered(*y); });
  std::optional<unsigned> x =
      densestLoop(algorithm.nodes[reduction.value_or(algorithm.root())], loads);
  if (loads.empty() || !x || x == y || *x >= out.rank())
    return false;

  AffineMap identity = AffineMap::getMultiDimIdentityMap(
      out.rank(), out.elementType.getContext());
  TileFinder finder{algorithm, *x, *y};
  if (!reduction)
    finder.visit(out, identity);
  ArrayRef<Tile> tiles = finder.tiles;
  if (!reduction && tiles.empty())
    return false;
  Run xRun =
          reduction ? Run{*x, *x} : runEndingAt(out, *x, *y, loads[0], tiles),
      yRun = runEndingAt(out, *y, *x, store, tiles);

  // A thread moves four elements, or computes one reduction.
  int64_t warp = launch.gpu.warpThreads;
  int64_t area = launch.threads * (reduction ? 1 : 4);
  auto across = [&](int64_t side) {
    return static_cast<int64_t>(
        llvm::alignTo(area / side, reduction ? warp / 4 : warp));
  };
  int64_t ySide = sideOf(out, yRun, across(sideOf(out, xRun, warp)));
  int64_t xSide = sideOf(out, xRun, across(ySide));

  std::string site = "out.yo", xLoop, yLoop;
  auto fill = [&](const Names &loops, const Names &reduced, auto axisOf) {
    Names others = mergeRuns(schedule, loops, xRun, yRun, axisOf, xLoop, yLoop);
    schedule.reorder(others + Names{yLoop, xLoop} + reduced)
        .bind("thread", {yLoop, xLoop});
  };
  auto same = [](unsigned loop) { return loop; };
  for (const Tile &tile : tiles)
    fill(cacheOperand(schedule, *tile.reader, tile.read, site), {},
         [&](unsigned loop) { return tile.axisOf(loop).value_or(0); });
  if (reduction) {
    const Node &stage = algorithm.nodes[*reduction];
    schedule.stage(stage.name).computeAt(site);
    fill(parallelLoops(stage), reducedLoops(stage), same);
  }

  schedule.stage(out.name);
  Names blocks =
      mergeRuns(schedule, parallelLoops(out), xRun, yRun, same, xLoop, yLoop) +
      Names{"xo", "yo"};
  schedule.split(xLoop, "xo", "xi", xSide)
      .split(yLoop, "yo", "yi", ySide)
      .reorder(blocks + Names{"xi", "yi"})
      .bind("block", blocks)
      .threads(launch.threads)
      .bind("thread", {"xi", "yi"});
  return true;
}

} // namespace ingot::cuda
