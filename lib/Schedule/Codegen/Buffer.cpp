#include "Buffer.h"

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Schedule/Alignment.h"
#include "ingot/Support/Constant.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numeric>

using namespace mlir;

namespace ingot {

static Type storageType(Type elementType) {
  return elementType.isInteger(1)
             ? IntegerType::get(elementType.getContext(), 8)
             : elementType;
}

Buffer Buffer::ofArgument(Emitter &emitter, const Target &target,
                          const Node &argument) {
  // Nothing checks the size of the view, so a dynamic one states a typical
  // size.
  BufferShape layout = bufferShapeOf(argument.buffer);
  Dim last = 0;
  for (auto [extent, stride] : llvm::zip(layout.shape, layout.strides))
    last = last + Dim::max(extent.typical() - 1, 0) * stride.typical();
  int64_t span = std::clamp<int64_t>(last.getStatic(), 0, int64_t{1} << 48) + 1;

  Buffer buffer;
  buffer.elementType = argument.elementType;
  buffer.origin.resize(argument.rank());
  buffer.strides = argument.strides;
  buffer.panels = argument.panels;
  if (target.gpu)
    buffer.alignment = alignmentOf(argument.buffer);
  buffer.memory = emitter.create<ViewOp>(
      MemRefType::get(span, storageType(argument.elementType)), argument.buffer,
      emitter.materialize(Index(0)));
  return buffer;
}

/// The axes from the contiguous one outwards: in order, but for a vectorized
/// axis, which comes last unless the reader needs the order kept.
static SmallVector<unsigned>
storageOrder(const Node &stage, const LoopNest &nest, bool keepsOrder) {
  SmallVector<unsigned> vectorized, others;
  for (unsigned axis = stage.rank(); axis-- > 0;) {
    unsigned innermost = nest.order.back();
    bool isVectorized = !keepsOrder &&
                        nest.loops[innermost].kind == LoopKind::Vector &&
                        nest.sources(axis).contains(innermost);
    (isVectorized ? vectorized : others).push_back(axis);
  }
  vectorized.append(others);
  return vectorized;
}

/// Whether a reader runs over `axis` and the next one with one fused loop.
static bool isReadFused(const Algorithm &algorithm, unsigned id,
                        unsigned axis) {
  for (const Node &reader : algorithm.nodes)
    for (const Node::Read &read : reader.reads)
      if (read.node == id && read.map && axis + 1 < read.map.getNumResults() &&
          read.map.getResult(axis + 1).getKind() == AffineExprKind::Mod)
        return true;
  return false;
}

namespace {

/// Rows a multiple of `conflictingBytes` apart share too few of a cache's sets,
/// or of the banks of shared memory, so they are moved `bytes` further apart.
struct Gap {
  int64_t conflictingBytes, bytes;
};

} // namespace

static Gap gapFor(const Target &target, const LoopNest &nest,
                  int64_t elementBytes, bool isInBlock) {
  if (!isInBlock)
    return {512, target.lineBytes};
  constexpr int64_t kConflictingBytes = 64;
  // Tensor cores' threads store 32 bytes to each of four rows at once.
  if (nest.isProduct())
    return {kConflictingBytes, 2 * kWidestAccess};
  if (llvm::any_of(nest.loops, [](const Loop &loop) {
        return loop.kind == LoopKind::Vector;
      }))
    return {kConflictingBytes, kWidestAccess};
  // Without vectors to keep aligned, one bank puts a column in all of them.
  return {kConflictingBytes, std::max<int64_t>(elementBytes, sizeof(int32_t))};
}

Buffer Buffer::allocate(Emitter &emitter, const Plan &whole, unsigned id,
                        const Box &box, ThreadBlock *block) {
  const Node &stage = whole.algorithm.nodes[id];
  const StagePlan &plan = whole.stages[id];
  Buffer buffer;
  buffer.elementType = stage.elementType;
  if (whole.holdsLeftFactors(id))
    buffer.form = whole.target->dot.isLeftUnsigned ? Unsigned : Widened;
  if (buffer.form == Widened)
    buffer.elementType = emitter.builder.getI16Type();
  int64_t bytes = elementBytes(buffer.elementType);
  auto [conflictingBytes, gapBytes] =
      gapFor(*whole.target, plan.nest, bytes, block != nullptr);

  buffer.panels = plan.panels;
  buffer.strides.resize(stage.rank(), 1);
  for (const Interval &interval : box)
    buffer.origin.push_back(interval.start);
  auto capacity = [&](unsigned axis) -> Dim {
    std::optional<int64_t> most = emitter.space.bound(box[axis].extent);
    if (most && block && plan.nest.isProduct() && axis + 1 == stage.rank())
      return llvm::divideCeilSigned(*most, kProductRun) * kProductRun;
    Dim count = most ? *most : stage.shape[axis];
    return plan.panels && plan.panels->groupAxis == axis
               ? count.ceilDiv(plan.panels->group)
               : count;
  };
  int64_t line = gapBytes / bytes;
  Dim size = plan.panels ? plan.panels->size * plan.panels->group : 1;
  for (auto [rank, axis] :
       llvm::enumerate(storageOrder(stage, plan.nest, buffer.form != Plain))) {
    if (plan.panels && plan.panels->axis == axis) {
      buffer.strides[axis] = plan.panels->group;
      continue;
    }
    if (!plan.panels && capacity(axis) != 1 &&
        !isReadFused(whole.algorithm, id, axis)) {
      if (size.isStatic() && size.getStatic() * bytes % conflictingBytes == 0)
        size = size + line;
      else if (!size.isStatic() && rank == 1)
        size = size.ceilDiv(2 * line) * (2 * line) + line;
    }
    buffer.strides[axis] = size;
    size = size * capacity(axis);
  }
  if (plan.panels) {
    buffer.panels->stride = size;
    size = size * capacity(plan.panels->axis).ceilDiv(plan.panels->size);
  }

  if (whole.target->gpu)
    buffer.alignment = kWidestAccess;
  buffer.place(emitter, plan, size, block);
  return buffer;
}

/// Chooses the memory that holds `size` elements.
void Buffer::place(Emitter &emitter, const StagePlan &plan, Dim size,
                   ThreadBlock *block) {
  constexpr int64_t kMaxStackBytes = 4096;
  // What a reduction across the block may still need.
  constexpr int64_t kSpareSharedBytes = 256;
  Type type = storageType(elementType);
  int64_t bytes = elementBytes(elementType);
  bool isShared = block && block->team.size > 1 && plan.nest.isDistributed();
  if (size.isStatic() && size.getStatic() * bytes <= kMaxStackBytes &&
      plan.placement == StagePlan::At && !isShared) {
    memory = emitter.create<memref::AllocaOp>(
        MemRefType::get(size.getStatic(), type),
        emitter.builder.getI64IntegerAttr(kBufferAlignment));
    return;
  }
  if (!block) {
    memory = emitter.allocate(type, size);
    return;
  }

  IndexSpace &space = emitter.space;
  int64_t teams = block->threads / block->team.size;
  Index team = space.floorDiv(block->thread, block->team.size);
  size = size.ceilDiv(kWidestAccess / bytes) * (kWidestAccess / bytes);
  if (size.isStatic() &&
      size.getStatic() * teams * bytes <=
          block->freeSharedBytes() -
              std::max(kSpareSharedBytes, block->keptSharedBytes)) {
    memory = block->allocateShared(type, size.getStatic() * teams);
  } else {
    memory = block->allocateGlobal(type, size * teams);
    team = team + block->block * teams;
  }
  start = space.multiply(team, space.of(size));
}

bool Buffer::isPrivate() const {
  return memory.getDefiningOp<memref::AllocaOp>();
}

int64_t Buffer::alignmentAt(const IndexSpace &space,
                            const Index &address) const {
  return std::gcd(alignment.value_or(elementBytes(elementType)),
                  space.divisorOf(address) * elementBytes(elementType));
}

llvm::MaybeAlign Buffer::vectorAlignment(IndexSpace &space,
                                         const Index &address) const {
  if (!alignment)
    return std::nullopt;
  // With more than its size has, LLVM would widen the access.
  return llvm::Align(
      std::gcd(alignmentAt(space, space.atLane(address, 0)),
               space.width(address) * elementBytes(elementType)));
}

Index Buffer::address(IndexSpace &space, const Point &point) const {
  Index sum = start;
  for (auto [axis, stride] : llvm::enumerate(strides)) {
    Index x = space.simplify(point[axis] - origin[axis]);
    if (panels && panels->axis == axis) {
      sum = sum + space.multiply(space.floorDiv(x, panels->size),
                                 space.of(panels->stride));
      x = space.mod(x, panels->size);
    } else if (group() > 1 && panels->groupAxis == axis) {
      sum = sum + space.mod(x, group());
      x = space.floorDiv(x, group());
    }
    sum = sum + space.multiply(x, space.of(stride));
  }
  return space.simplify(sum);
}

Value Buffer::flipSign(Emitter &emitter, Value bytes) const {
  Value bit =
      emitter.constant(emitter.builder.getIntegerAttr(elementType, -kSignBit));
  return emitter.create<arith::XOrIOp>(bytes,
                                       emitter.broadcast(bit, widthOf(bytes)));
}

Value Buffer::load(Emitter &emitter, const Point &point) const {
  IndexSpace &space = emitter.space;
  Index at = address(space, point);
  int64_t width = space.width(at);
  auto position = [&](int64_t lane) {
    return emitter.materialize(space.atLane(at, lane));
  };
  Value value;
  if (space.isContiguous(at))
    value = emitter.create<vector::LoadOp>(
        VectorType::get(width, storageType(elementType)), memory, position(0),
        /*nontemporal=*/false, vectorAlignment(space, at));
  else
    value = emitter.perLane(width, [&](int64_t lane) {
      return emitter.create<memref::LoadOp>(memory, position(lane));
    });
  if (elementType.isInteger(1))
    value =
        emitter.create<arith::TruncIOp>(withWidth(elementType, width), value);
  if (form == Widened)
    return emitter.create<arith::TruncIOp>(
        withWidth(emitter.builder.getI8Type(), width), value);
  return form == Unsigned ? flipSign(emitter, value) : value;
}

void Buffer::store(Emitter &emitter, const Point &point, Value value) const {
  IndexSpace &space = emitter.space;
  Index at = address(space, point);
  int64_t width = space.width(at);
  auto position = [&](int64_t lane) {
    return emitter.materialize(space.atLane(at, lane));
  };
  if (elementType.isInteger(1))
    value = emitter.create<arith::ExtUIOp>(
        withWidth(storageType(elementType), widthOf(value)), value);
  if (form == Widened)
    value = emitter.create<arith::ExtSIOp>(
        withWidth(elementType, widthOf(value)), value);
  if (form == Unsigned)
    value = flipSign(emitter, value);
  if (space.isContiguous(at)) {
    emitter.create<vector::StoreOp>(emitter.broadcast(value, width), memory,
                                    position(0), /*nontemporal=*/false,
                                    vectorAlignment(space, at));
    return;
  }
  for (int64_t lane = 0; lane < width; ++lane)
    emitter.create<memref::StoreOp>(emitter.laneOf(value, lane), memory,
                                    position(lane));
}

void Buffer::prefetch(Emitter &emitter, const Index &address) const {
  // Into L2: what is fetched would push the current operands out of L1.
  emitter.create<memref::PrefetchOp>(memory, emitter.materialize(address),
                                     /*isWrite=*/false, /*localityHint=*/2,
                                     /*isDataCache=*/true);
}

} // namespace ingot
