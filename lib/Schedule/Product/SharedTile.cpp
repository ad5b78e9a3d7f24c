#include "SharedTile.h"

#include "ingot/Support/Constant.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace ingot {

TilePoint SharedTile::advance(TilePoint point, const Index &by) const {
  Index &x = isAlongTerms ? point.term : point.outer;
  x = x + by;
  return point;
}

Value SharedTile::address(Emitter &emitter, const Index &slot,
                          const TilePoint &point) const {
  constexpr int64_t kBankRowBytes = 128;
  IndexSpace &space = emitter.space;
  const Index &line = isAlongTerms ? point.outer : point.term;
  const Index &column = isAlongTerms ? point.term : point.outer;
  Index plain = line * lineSize() + column;
  int64_t bytes = elementBytes(elementType), lineBytes = lineSize() * bytes;
  if (unitBytes == 0 || lineBytes <= unitBytes)
    return emitter.materialize(plain + slot * size());

  // Short lines that lie in one row of the banks share a key.
  int64_t unit = unitBytes / bytes;
  int64_t units = std::min(lineBytes, kBankRowBytes) / unitBytes;
  Index key = space.mod(
      space.floorDiv(line, std::max<int64_t>(kBankRowBytes / lineBytes, 1)),
      units);
  Index position = space.mod(space.floorDiv(column, unit), units);
  Index rest = space.floorDiv(column, unit * units) * (unit * units) +
               space.mod(column, unit) + line * lineSize();

  // What differs between a thread's accesses is mostly the constant. It is
  // added last, so that it ends up in the instruction and they share a
  // register.
  constexpr auto kNoWrap = arith::IntegerOverflowFlags::nsw;
  int64_t offset = std::exchange(rest.constant, 0);
  Emitter::Key name{memory.getAsOpaquePointer(), {slot, rest, position, key}};
  Value base = emitter.recall(name);
  if (!base) {
    Value start = emitter.materialize(position * unit);
    base =
        emitter.create<arith::XOrIOp>(start, emitter.materialize(key * unit));
    for (const Index &term : {rest, slot * size()})
      if (term != 0)
        base = emitter.create<arith::AddIOp>(base, emitter.materialize(term),
                                             kNoWrap);
    emitter.remember(std::move(name), base);
  }
  if (offset == 0)
    return base;
  return emitter.create<arith::AddIOp>(base, emitter.materialize(Index(offset)),
                                       kNoWrap);
}

Value SharedTile::load(Emitter &emitter, const Index &slot,
                       const TilePoint &point, int64_t width) const {
  Value at = address(emitter, slot, point);
  if (width == 1)
    return emitter.create<memref::LoadOp>(memory, at);
  auto load = emitter.create<vector::LoadOp>(
      VectorType::get(width, elementType), memory, at);
  load.setAlignment(width * elementBytes(elementType));
  return load;
}

void SharedTile::store(Emitter &emitter, const Index &slot,
                       const TilePoint &point, Value value) const {
  Value at = address(emitter, slot, point);
  if (widthOf(value) == 1)
    emitter.create<memref::StoreOp>(value, memory, at);
  else
    emitter.create<vector::StoreOp>(value, memory, at)
        .setAlignment(widthOf(value) * elementBytes(elementType));
}

} // namespace ingot
