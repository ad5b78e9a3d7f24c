#include "Geometry.h"

#include "../Index.h"
#include "Product.h"
#include "ingot/Schedule/Analysis.h"
#include "ingot/Support/Constant.h"
#include "ingot/Target/Target.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using llvm::Error;
using llvm::Expected;

namespace ingot {

int64_t ProductGeometry::sharedBytes() const {
  int64_t bytes = 0;
  for (const ProductSide &side : sides)
    bytes += static_cast<int64_t>(llvm::alignTo(
        depth * step * side.tile * elementBytes(side.elementType), 128));
  return bytes;
}

namespace {

class GeometryReader {
public:
  GeometryReader(const Plan &plan, const LoopNest &nest, unsigned id)
      : plan(plan), stage(plan.algorithm.nodes[id]), nest(nest), id(id),
        gpu(*plan.target->gpu) {}

  Expected<ProductGeometry> read() {
    for (auto check :
         {&GeometryReader::readLoops, &GeometryReader::readTerms,
          &GeometryReader::readOperands, &GeometryReader::readInstruction,
          &GeometryReader::checkResources})
      if (Error error = (this->*check)())
        return error;
    return geometry;
  }

private:
  Error refuse(const Twine &why) const {
    return llvm::make_error<ScheduleError>(
        nest.at(pipelined).line, "block product '" + stage.name + "' " + why);
  }

  /// The relation that made `loop`, or null for one of the stage's own.
  const LoopRelation *originOf(unsigned loop) const {
    for (const LoopRelation &r : nest.relations)
      if (r.isSplit() ? r.outer == loop || r.inner == loop : r.whole == loop)
        return &r;
    return nullptr;
  }

  /// How many iterations the code for `loop` is built for.
  int64_t sizeOf(unsigned loop) const {
    if (const LoopRelation *r = originOf(loop); r && r->inner == loop)
      return r->factor;
    constexpr int64_t kTooMany = 1 << 30;
    return static_cast<int64_t>(llvm::bit_ceil<uint64_t>(
        std::min(nest.loops[loop].maxExtent.value_or(kTooMany), kTooMany)));
  }

  Error readLoops();
  Error readSide(unsigned part, ProductSide &side);
  Error readTerms();
  bool varies(unsigned read, const ProductSide &side, bool withinTile) const;
  Error readOperands();
  Error readInstruction();
  Error checkResources();

  const Plan &plan;
  const Node &stage;
  const LoopNest &nest;
  unsigned id;
  const Gpu &gpu;

  ProductGeometry geometry;
  /// The position of `ko`, and the loop `ki`.
  unsigned pipelined = 0, terms = 0;
  bool isTensor = false;
  /// The loops that deal out the parts of a tile.
  std::set<unsigned> workerLoops;
};

} // namespace

Error GeometryReader::readLoops() {
  while (nest.at(pipelined).depth == 0)
    ++pipelined;
  geometry.depth = nest.at(pipelined).depth;
  SmallVector<unsigned> parts;
  for (unsigned loop : llvm::drop_begin(nest.order, pipelined + 1)) {
    isTensor |= nest.loops[loop].kind == LoopKind::Tensor;
    if (nest.loops[loop].isReduced)
      terms = loop;
    else
      parts.push_back(loop);
  }
  if (parts.size() != 2 || nest.order.size() != pipelined + 4)
    return refuse("needs three loops inside '" + nest.at(pipelined).name +
                  "': rows, columns and terms");
  for (auto [part, side] : llvm::zip(parts, geometry.sides))
    if (Error error = readSide(part, side))
      return error;
  auto &[rows, columns] = geometry.sides;
  if (rows.axis == columns.axis)
    return refuse("needs rows and columns from two axes of its result");
  if (rows.axis > columns.axis)
    std::swap(rows, columns);

  LoopKind level = isTensor ? LoopKind::Warp : LoopKind::Thread;
  for (unsigned outer : ArrayRef(nest.order).take_front(pipelined)) {
    const Loop &loop = nest.loops[outer];
    if (loop.isReduced)
      return refuse("cannot have the reduced loop '" + loop.name +
                    "' outside its pipeline; fuse it, or use rfactor");
    if (workerLoops.contains(outer) && loop.kind != level)
      return refuse("needs loop '" + loop.name + "' bound to " +
                    (isTensor ? "warps" : "threads, or else tensorize"));
    if (!workerLoops.contains(outer) && loop.kind != LoopKind::Serial &&
        loop.kind != LoopKind::Block)
      return refuse("can only bind loop '" + loop.name + "' to blocks");
  }
  return Error::success();
}

Error GeometryReader::readSide(unsigned part, ProductSide &side) {
  side.tile = side.part = sizeOf(part);
  const LoopRelation *origin = originOf(part);
  if (origin && origin->inner == part &&
      (nest.loops[origin->outer].kind == LoopKind::Warp ||
       nest.loops[origin->outer].kind == LoopKind::Thread)) {
    workerLoops.insert(origin->outer);
    side.tile = std::max(sizeOf(origin->whole), side.part);
  }
  for (side.axis = part; (origin = originOf(side.axis));
       side.axis = origin->whole)
    if (origin->inner != side.axis)
      return refuse("needs loop '" + nest.loops[part].name +
                    "' to run over consecutive elements of one axis");
  if (!llvm::isPowerOf2_64(side.tile) || !llvm::isPowerOf2_64(side.part))
    return refuse(llvm::formatv(
        "cuts '{0}' into tiles of {1} and parts of {2}; use powers of two",
        stage.loops[side.axis], side.tile, side.part));
  return Error::success();
}

Error GeometryReader::readTerms() {
  const LoopRelation *split = originOf(terms);
  if (!split || split->inner != terms ||
      split->outer != nest.order[pipelined] ||
      !llvm::isPowerOf2_64(split->factor))
    return refuse("needs '" + nest.at(pipelined).name + "' and '" +
                  nest.loops[terms].name +
                  "' to be the two sides of one split by a power of two");
  geometry.step = split->factor;
  for (SmallVector<unsigned> open = {split->whole}; !open.empty();) {
    unsigned loop = open.pop_back_val();
    const LoopRelation *origin = originOf(loop);
    if (!origin)
      geometry.reduced.push_back(loop);
    else if (origin->isSplit())
      return refuse("can split its terms only once");
    else
      open.append({origin->inner, origin->outer});
  }
  // There is nothing to fetch ahead beyond the last step.
  if (std::optional<int64_t> steps = nest.at(pipelined).maxExtent)
    geometry.depth = std::clamp<int64_t>(*steps, 1, geometry.depth);
  return Error::success();
}

/// Whether an operand changes along a side's axis, or within one tile of it.
bool GeometryReader::varies(unsigned read, const ProductSide &side,
                            bool withinTile) const {
  IndexSpace space;
  Point loops;
  for (Dim extent : stage.extents)
    loops.push_back(space.variable({0, space.range(space.of(extent)).max - 1}));
  Index &x = loops[side.axis];
  x = withinTile ? x * side.tile + space.free(side.tile)
                 : space.free(space.of(stage.extents[side.axis]));
  return llvm::any_of(space.apply(stage.reads[read].map, loops),
                      [&](const Index &index) { return space.isFree(index); });
}

Error GeometryReader::readOperands() {
  if (!isProductOfReads(stage))
    return refuse("must be a sum of products of its two operands");
  auto &[rows, columns] = geometry.sides;
  auto isShared = [&](unsigned read, const ProductSide &along) {
    return !varies(read, along, false) || !varies(read, along, true);
  };
  rows.read = isShared(0, columns) && isShared(1, rows) ? 0 : 1;
  columns.read = 1 - rows.read;
  if (!isShared(rows.read, columns) || !isShared(columns.read, rows))
    return refuse("needs one operand that a tile's '" + stage.loops[rows.axis] +
                  "' leaves alone, and one that its '" +
                  stage.loops[columns.axis] + "' does");
  for (ProductSide &side : geometry.sides) {
    side.isGrouped = varies(1 - side.read, side, false);
    side.elementType =
        plan.algorithm.nodes[stage.reads[side.read].node].elementType;
  }
  return Error::success();
}

Error GeometryReader::readInstruction() {
  constexpr int64_t kSide = 16;
  if (!isTensor)
    return Error::success();
  auto &[rows, columns] = geometry.sides;
  geometry.mmaDepth = tensorDepthOf(plan.algorithm, stage, gpu);
  if (geometry.mmaDepth == 0)
    return refuse(llvm::formatv(
        "multiplies {0} by {1}, for which {2} has no tensor cores{3}",
        rows.elementType, columns.elementType, plan.target->instructionSet,
        rows.elementType.isF32() && gpu.tf32Depth ? " unless tf32 is allowed"
                                                  : ""));
  int64_t least = 32 / elementBytes(rows.elementType);
  if (rows.part < kSide || columns.part < kSide || geometry.step < least)
    return refuse(llvm::formatv(
        "tensorizes {0}x{1}x{2}, and needs multiples of {3}x{3}x{4}", rows.part,
        columns.part, geometry.step, kSide, least));
  return Error::success();
}

Error GeometryReader::checkResources() {
  // A thread has 255 registers, and these limits keep the code's size in
  // bounds.
  constexpr int64_t kMaxAccumulators = 256, kMaxDepth = 8, kMaxStep = 256;
  auto &[rows, columns] = geometry.sides;
  int64_t members = isTensor ? gpu.warpThreads : 1;
  int64_t workers = rows.workers() * columns.workers();
  if (int64_t threads = plan.threadsOf(id); workers != threads / members)
    return refuse(llvm::formatv(
        "has parts for {0}x{1} {2}, but its block has {3}", rows.workers(),
        columns.workers(), isTensor ? "warps" : "threads", threads / members));
  if (int64_t sums = rows.part * columns.part / members;
      sums > kMaxAccumulators)
    return refuse(
        llvm::formatv("keeps {0} sums in each thread; the limit is {1}", sums,
                      kMaxAccumulators));
  if (geometry.depth > kMaxDepth || geometry.step > kMaxStep)
    return refuse(llvm::formatv(
        "stages {0} steps of {1} terms; the limits are {2} and {3}",
        geometry.depth, geometry.step, kMaxDepth, kMaxStep));
  if (geometry.sharedBytes() > gpu.maxSharedBytes)
    return refuse(llvm::formatv(
        "needs {0} bytes of shared memory, and a block on {1} has {2}",
        geometry.sharedBytes(), plan.target->instructionSet,
        gpu.maxSharedBytes));
  return Error::success();
}

Expected<ProductGeometry>
ProductGeometry::read(const Plan &plan, const LoopNest &nest, unsigned id) {
  return GeometryReader(plan, nest, id).read();
}

Error checkProduct(const Plan &plan, const LoopNest &nest, unsigned id) {
  return ProductGeometry::read(plan, nest, id).takeError();
}

} // namespace ingot
