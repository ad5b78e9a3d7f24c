#include "Gemm.h"

#include "Traffic.h"
#include "ingot/Schedule/Alignment.h"
#include "ingot/Support/Constant.h"

#include <numeric>

using namespace mlir;

namespace ingot::cuda {

/// How many elements of `source` one aligned load can take.
static int64_t widthOf(const Algorithm &algorithm, const Node &stage,
                       const Access &source, int64_t limit) {
  bool isContiguous = false;
  for (unsigned loop = stage.loops.size(); loop-- > 0;) {
    if (stage.extents[loop] == 1)
      continue;
    Dim stride = strideOf(algorithm, source, loop);
    if (stride != 1 || std::exchange(isContiguous, true)) {
      limit = commonFactor(limit, stride);
      continue;
    }
    limit = commonFactor(limit, stage.extents[loop]);
    for (int64_t divisor : divisorsOf(source.map, loop))
      limit = std::gcd(limit, divisor);
  }
  return isContiguous ? limit : 1;
}

static bool computes(const Node &node) {
  return node.body && !node.isReindexing();
}

std::optional<unsigned> computedPartOf(const Algorithm &algorithm,
                                       const Node::Read &read) {
  for (const Access &access : accessesThrough(algorithm, read))
    if (computes(algorithm.nodes[access.node]))
      return access.node;
  return std::nullopt;
}

static GemmSide describeSide(const Algorithm &algorithm, const Node &stage,
                             const AxisRun &run) {
  const Node::Read &read = stage.reads[run.read];
  GemmSide side;
  side.extent =
      sizeOf(ArrayRef(stage.shape).slice(run.begin, run.end - run.begin));
  for (int64_t group : divisorsOf(stage.reads[1 - run.read].map, run.begin))
    side.group = std::gcd(side.group, group);
  side.bytes = side.sourceBytes =
      elementBytes(algorithm.nodes[read.node].elementType);

  int64_t largest = 0, loaded = 0;
  for (const Access &access : accessesThrough(algorithm, read)) {
    const Node &node = algorithm.nodes[access.node];
    if (access.node == run.prepared) {
      side.width =
          widthOf(algorithm, stage, access, kWidestAccess / side.bytes);
      side.preparedBytes = sizeOf(node.shape) * (side.bytes + 4);
      return side;
    }
    if (node.kind == Node::Stage && !node.isReduction()) {
      side.isPadded |= !node.guards.empty();
      side.isComputed |= computes(node);
      continue;
    }
    int64_t bytes = elementBytes(node.elementType);
    side.isComputed |= node.kind != Node::Argument;
    loaded += bytes;
    if (sizeOf(node.shape) <= largest)
      continue;
    largest = sizeOf(node.shape);
    side.width = widthOf(algorithm, stage, access,
                         kWidestAccess / std::max(bytes, side.bytes));
  }
  side.sourceBytes = std::max(loaded, side.bytes);
  return side;
}

std::optional<GemmShape> describeGemm(const Algorithm &algorithm,
                                      const Gpu &gpu, unsigned id,
                                      const GemmAxes &axes) {
  const Node &stage = algorithm.nodes[id];
  if (!isProductOfReads(stage) || stage.loops.size() == stage.rank() ||
      elementBytes(stage.elementType) < 4)
    return std::nullopt;
  GemmShape shape{.terms = termsOf(stage),
                  .sides = {describeSide(algorithm, stage, axes[0]),
                            describeSide(algorithm, stage, axes[1])},
                  .sumBytes = elementBytes(stage.elementType),
                  .isTensor = tensorDepthOf(algorithm, stage, gpu) > 0};
  for (auto [axis, extent] : llvm::enumerate(stage.shape))
    if (!axes[0].contains(axis) && !axes[1].contains(axis))
      shape.batch *= sizeOf(extent);
  return shape;
}

void writeBlockProduct(ScheduleBuilder &schedule, const GemmShape &shape,
                       const GemmTiling &tiling, Names loops,
                       const std::string &terms, Names outside,
                       std::array<bool, 2> serial) {
  for (unsigned side : {0, 1}) {
    std::string name = side == 0 ? "m" : "n";
    if (serial[side]) {
      schedule.split(loops[side], name + "o", name + "t", tiling.tile[side]);
      loops[side] = name + "t";
      outside.push_back(name + "o");
    }
    schedule.split(loops[side], name + "w", name + "i", tiling.part[side]);
  }
  schedule.split(terms, "ko", "ki", tiling.step)
      .reorder(std::move(outside) + Names{"mw", "nw", "ko", "mi", "ni", "ki"})
      .bind(shape.isTensor ? "warp" : "thread", {"mw", "nw"})
      .pipeline("ko", tiling.depth);
  if (shape.isTensor)
    schedule.tensorize("mi", "ni", "ki");
}

void writeEpilogue(ScheduleBuilder &schedule, const Algorithm &algorithm,
                   const Names &blocks, const Names &loops, unsigned column) {
  const Algorithm::Output &output = algorithm.outputs[0];
  SmallVector<int64_t> position(output.map.getNumDims());
  position[column] = 1;
  Dim stride;
  for (auto [moved, each] :
       llvm::zip(output.map.compose(position), output.argument.strides))
    stride = stride + each * moved;
  int64_t lanes = commonFactor(
      std::min<int64_t>(
          kWidestAccess / elementBytes(output.argument.elementType), 8),
      algorithm.nodes.back().shape[column]);

  Names threads = loops, vector;
  if (stride != 1) {
    std::swap(threads[0], threads[1]);
  } else if (lanes > 1) {
    schedule.split(loops[1], "nv", "nl", lanes);
    threads[1] = "nv";
    vector = {"nl"};
  }
  schedule.reorder(blocks + threads + vector)
      .bind("block", blocks)
      .bind("thread", threads);
  if (!vector.empty())
    schedule.vectorize("nl");
}

} // namespace ingot::cuda
