#include "ThreadBlock.h"

#include "ingot/Support/Constant.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace ingot {

ThreadBlock::ThreadBlock(Emitter &emitter, const Gpu &gpu, Dim blocks,
                         int64_t threads)
    : gpu(gpu), blocks(blocks), threads(threads), emitter(emitter) {
  Index count = emitter.space.of(blocks);
  Value one = emitter.materialize(Index(1)), grid = emitter.materialize(count);
  auto op = emitter.create<gpu::LaunchOp>(
      grid, one, one, emitter.materialize(Index(threads)), one, one);
  launch = op;
  scope.emplace(emitter, &op.getBody().front());
  int64_t most = std::min<int64_t>(emitter.space.range(count).max,
                                   std::numeric_limits<int32_t>::max());
  block = emitter.variable(op.getBlockIds().x, {0, most - 1});
  thread = emitter.variable(op.getThreadIds().x, {0, threads - 1});
  team = {threads, thread};
}

ThreadBlock::~ThreadBlock() {
  emitter.create<gpu::TerminatorOp>();
  if (sharedBytes > 0)
    cast<gpu::LaunchOp>(launch).getDynamicSharedMemorySizeMutable().assign(
        emitter.constant(emitter.builder.getI32IntegerAttr(
            static_cast<int32_t>(sharedBytes))));
}

Index ThreadBlock::warp() const {
  return emitter.space.floorDiv(thread, gpu.warpThreads);
}

Index ThreadBlock::lane() const {
  return emitter.space.mod(thread, gpu.warpThreads);
}

Value ThreadBlock::allocateShared(Type elementType, int64_t count) {
  // One word in each bank.
  constexpr int64_t kRowBytes = 128;
  if (count > freeSharedBytes() / elementBytes(elementType))
    return nullptr;
  OpBuilder &b = emitter.builder;
  auto space = b.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup);
  if (!sharedMemory) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(&launch->getRegion(0).front());
    sharedMemory = emitter.create<gpu::DynamicSharedMemoryOp>(MemRefType::get(
        ShapedType::kDynamic, b.getI8Type(), AffineMap(), space));
  }
  Value start = emitter.materialize(Index(sharedTop));
  sharedTop += static_cast<int64_t>(
      llvm::alignTo(count * elementBytes(elementType), kRowBytes));
  sharedBytes = std::max(sharedBytes, sharedTop);
  return emitter.create<memref::ViewOp>(
      MemRefType::get(count, elementType, AffineMap(), space), sharedMemory,
      start, ValueRange());
}

Value ThreadBlock::allocateGlobal(Type elementType, Dim count) {
  OpBuilder::InsertionGuard guard(emitter.builder);
  emitter.builder.setInsertionPoint(launch);
  return emitter.allocate(elementType, count * blocks);
}

void ThreadBlock::synchronize() {
  if (team.size == threads)
    emitter.create<gpu::BarrierOp>();
  else if (team.size > 1)
    emitter.create<NVVM::SyncWarpOp>(
        emitter.constant(emitter.builder.getI32IntegerAttr(-1)));
}

/// The value of the lane whose number differs from this one's in `mask`.
Value ThreadBlock::shuffle(Value value, int64_t mask) {
  constexpr unsigned kWordBits = 32;
  OpBuilder &b = emitter.builder;
  Type type = value.getType();
  if (type.isF32() || type.isInteger(kWordBits))
    return emitter
        .create<gpu::ShuffleOp>(value, mask, gpu.warpThreads,
                                gpu::ShuffleMode::XOR)
        .getShuffleResult();
  if (type.isIndex())
    return emitter.create<arith::IndexCastOp>(
        type, shuffle(emitter.create<arith::IndexCastOp>(b.getI64Type(), value),
                      mask));
  unsigned bits = type.getIntOrFloatBitWidth();
  if (!type.isInteger())
    return emitter.create<arith::BitcastOp>(
        type,
        shuffle(emitter.create<arith::BitcastOp>(b.getIntegerType(bits), value),
                mask));
  if (bits < kWordBits)
    return emitter.create<arith::TruncIOp>(
        type,
        shuffle(emitter.create<arith::ExtUIOp>(b.getI32Type(), value), mask));
  auto lowWord = [&](Value x) -> Value {
    return emitter.create<arith::ExtUIOp>(
        type,
        shuffle(emitter.create<arith::TruncIOp>(b.getI32Type(), x), mask));
  };
  Value shift = emitter.constant(b.getIntegerAttr(type, kWordBits));
  Value low = lowWord(value);
  Value high = lowWord(emitter.create<arith::ShRUIOp>(value, shift));
  return emitter.create<arith::OrIOp>(
      low, emitter.create<arith::ShLIOp>(high, shift));
}

Value ThreadBlock::allReduce(Value value,
                             function_ref<Value(Value, Value)> combine) {
  if (widthOf(value) > 1)
    return emitter.perLane(widthOf(value), [&](int64_t position) {
      return allReduce(emitter.laneOf(value, position), combine);
    });
  for (int64_t mask = std::min(team.size, gpu.warpThreads) / 2; mask > 0;
       mask /= 2)
    value = combine(value, shuffle(value, mask));
  int64_t warps = team.size / gpu.warpThreads;
  if (warps < 2)
    return value;

  Frame frame(*this);
  Value parts = allocateShared(value.getType(), warps);
  emitter.branch(
      emitter.isWithin(lane(), 1),
      [&] {
        emitter.create<memref::StoreOp>(value, parts,
                                        emitter.materialize(warp()));
        return Values();
      },
      [] { return Values(); });
  synchronize();
  for (int64_t i = 0; i < warps; ++i) {
    Value part =
        emitter.create<memref::LoadOp>(parts, emitter.materialize(Index(i)));
    value = i == 0 ? part : combine(value, part);
  }
  synchronize();
  return value;
}

} // namespace ingot
