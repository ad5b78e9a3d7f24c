// A warp's part of a product on tensor cores.
//
// The operands are read in fragments of 16 rows or columns by 32 bytes of
// terms. A fragment is four quarters of 8 by 16 bytes, and a quarter is one
// register in each thread: lane `l` holds the 4 bytes at `l % 4` of line
// `l / 4`. Two fragments make a 16×16 block of the result, by two 16×8
// instructions for each of their depths.

#include "RegisterTile.h"
#include "ingot/Schedule/Alignment.h"
#include "ingot/Support/Constant.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace ingot {
namespace {

constexpr int64_t kMmaRows = 16, kMmaColumns = 8, kQuarterLines = 8;

class TensorTile : public RegisterTile {
public:
  TensorTile(const ProductTile &product, Operands operands)
      : emitter(product.emitter), space(emitter.space),
        geometry(product.geometry), operands(operands),
        type(operands[0]->elementType),
        quarterTerms(kWidestAccess / elementBytes(type)),
        rows(geometry.sides[0].part / kMmaRows),
        columns(geometry.sides[1].part / kMmaColumns),
        lane(product.block.lane()) {
    Index warp = product.block.warp();
    int64_t across = geometry.sides[1].workers();
    starts = {space.floorDiv(warp, across) * geometry.sides[0].part,
              space.mod(warp, across) * geometry.sides[1].part};
    // Without ldmatrix, a warp reads 32 bytes of each of four lines.
    for (SharedTile *operand : operands)
      operand->unitBytes = hasMatrixLoad(*operand) ? 16 : 32;
  }

  Values zeros() const override {
    auto sum = VectorType::get({2, 2}, emitter.builder.getF32Type());
    return Values(rows * columns,
                  emitter.constant(emitter.builder.getZeroAttr(sum)));
  }
  Values accumulate(const Index &slot, Values sums) const override;
  std::vector<Row> place(const Values &sums) const override;

private:
  /// ldmatrix transposes only elements of 16 bits.
  bool hasMatrixLoad(const SharedTile &operand) const {
    return operand.isAlongTerms || !type.isF32();
  }
  Values loadFragment(unsigned side, const Index &slot, TilePoint at) const;
  Value roundToTf32(Value element) const;
  Value stack(ValueRange registers) const;
  Value multiplyAdd(ValueRange a, ValueRange b, Value sum) const;
  Value multiplyAddBf16(ValueRange a, ValueRange b, Value sum) const;

  Emitter &emitter;
  IndexSpace &space;
  const ProductGeometry &geometry;
  Operands operands;
  Type type;
  int64_t quarterTerms;
  /// The instructions' results in the part.
  int64_t rows, columns;
  Index lane;
  std::array<Index, 2> starts;
};

} // namespace

Value TensorTile::roundToTf32(Value element) const {
  // The instruction itself would drop the low bits, which biases a sum.
  auto bits = emitter.create<NVVM::ConvertFloatToTF32Op>(
      emitter.builder.getI32Type(), element, NVVM::FPRoundingMode::RNA);
  return emitter.create<vector::BroadcastOp>(
      VectorType::get(1, type), emitter.create<arith::BitcastOp>(type, bits));
}

/// Returns the quarters in the order that the instruction takes them: for the
/// rows' operand the terms change last, and for the columns' first.
Values TensorTile::loadFragment(unsigned side, const Index &slot,
                                TilePoint at) const {
  const SharedTile &operand = *operands[side];
  at.outer = at.outer + starts[side];
  auto corner = [&](const Index &quarter) -> TilePoint {
    Index halves[] = {space.mod(quarter, 2), space.floorDiv(quarter, 2)};
    return {at.outer + halves[side] * kQuarterLines,
            at.term + halves[1 - side] * quarterTerms};
  };
  Values quarters;
  if (!hasMatrixLoad(operand)) {
    for (int64_t quarter = 0; quarter < 4; ++quarter) {
      auto [outer, term] = corner(quarter);
      quarters.push_back(roundToTf32(operand.load(
          emitter, slot,
          {outer + space.floorDiv(lane, 4), term + space.mod(lane, 4)}, 1)));
    }
    return quarters;
  }

  // Each lane points at one line of one quarter.
  TilePoint start = corner(space.floorDiv(lane, kQuarterLines));
  Index &line = operand.isAlongTerms ? start.outer : start.term;
  line = line + space.mod(lane, kQuarterLines);
  Value fragment = emitter.create<nvgpu::LdMatrixOp>(
      VectorType::get({4, quarterTerms / 4}, type), operand.memory,
      operand.address(emitter, slot, start),
      /*transpose=*/!operand.isAlongTerms, /*numTiles=*/4U);
  for (int64_t quarter = 0; quarter < 4; ++quarter)
    if (type.isF32())
      quarters.push_back(roundToTf32(emitter.create<vector::ExtractOp>(
          fragment, ArrayRef<int64_t>{quarter, 0})));
    else
      quarters.push_back(emitter.create<vector::ExtractOp>(fragment, quarter));
  return quarters;
}

Value TensorTile::stack(ValueRange registers) const {
  Emitter::Key key{registers[0].getAsOpaquePointer(), {}};
  if (Value known = emitter.recall(key))
    return known;
  auto stacked = VectorType::get(
      {static_cast<int64_t>(registers.size()), widthOf(registers[0])},
      getElementTypeOrSelf(registers[0]));
  Value result = emitter.constant(emitter.builder.getZeroAttr(stacked));
  for (auto [i, each] : llvm::enumerate(registers))
    result =
        emitter.create<vector::InsertOp>(each, result, static_cast<int64_t>(i));
  return emitter.remember(std::move(key), result);
}

Value TensorTile::multiplyAdd(ValueRange a, ValueRange b, Value sum) const {
  if (type.isBF16())
    return multiplyAddBf16(a, b, sum);
  Value lhs = stack(a);
  return emitter.create<nvgpu::MmaSyncOp>(
      lhs, stack(b), sum,
      ArrayRef<int64_t>{kMmaRows, kMmaColumns, geometry.mmaDepth},
      /*tf32Enabled=*/type.isF32());
}

/// Upstream cannot lower an `nvgpu.mma.sync` of bf16.
Value TensorTile::multiplyAddBf16(ValueRange a, ValueRange b, Value sum) const {
  OpBuilder &builder = emitter.builder;
  auto words = [&](ValueRange registers) {
    return llvm::map_to_vector(registers, [&](Value pair) -> Value {
      return emitter.create<LLVM::BitcastOp>(builder.getI32Type(), pair);
    });
  };
  Values lhs = words(a), rhs = words(b), sums;
  for (int64_t i = 0; i < 4; ++i)
    sums.push_back(emitter.create<vector::ExtractOp>(
        sum, ArrayRef<int64_t>{i / 2, i % 2}));
  Value results = emitter.create<NVVM::MmaOp>(
      LLVM::LLVMStructType::getLiteral(
          builder.getContext(), SmallVector<Type>(4, builder.getF32Type())),
      lhs, rhs, sums,
      ArrayRef<int64_t>{kMmaRows, kMmaColumns, geometry.mmaDepth}, std::nullopt,
      std::nullopt, std::array{NVVM::MMATypes::bf16, NVVM::MMATypes::bf16},
      std::array{NVVM::MMALayout::row, NVVM::MMALayout::col});
  for (int64_t i = 0; i < 4; ++i)
    sum = emitter.create<vector::InsertOp>(
        emitter.create<LLVM::ExtractValueOp>(results, i), sum,
        ArrayRef<int64_t>{i / 2, i % 2});
  return sum;
}

Values TensorTile::accumulate(const Index &slot, Values sums) const {
  // The quarters along the terms that one instruction takes.
  int64_t deep = geometry.mmaDepth / quarterTerms;
  for (int64_t term = 0; term < geometry.step; term += 2 * quarterTerms) {
    std::array<Values, 2> quarters;
    for (unsigned side : {0, 1})
      for (int64_t outer = 0; outer < geometry.sides[side].part; outer += 16)
        quarters[side].append(loadFragment(side, slot, {outer, term}));
    for (int64_t half = 0; half < 2; half += deep)
      for (int64_t i = 0; i < rows; ++i)
        for (int64_t j = 0; j < columns; ++j) {
          Value &sum = sums[i * columns + j];
          sum = multiplyAdd(
              ArrayRef(quarters[0]).slice(4 * i + 2 * half, 2 * deep),
              ArrayRef(quarters[1]).slice(2 * j + half, deep), sum);
        }
  }
  return sums;
}

std::vector<RegisterTile::Row> TensorTile::place(const Values &sums) const {
  std::vector<Row> placed;
  for (int64_t half = 0; half < 2 * rows; ++half) {
    placed.push_back(
        {starts[0] + space.floorDiv(lane, 4) + half * kQuarterLines, {}});
    for (int64_t j = 0; j < columns; ++j)
      placed.back().runs.push_back(
          {starts[1] + space.mod(lane, 4) * 2 + j * kMmaColumns,
           emitter.create<vector::ExtractOp>(sums[half / 2 * columns + j],
                                             half % 2)});
  }
  return placed;
}

std::unique_ptr<RegisterTile>
RegisterTile::onTensorCores(const ProductTile &product, Operands operands) {
  return std::make_unique<TensorTile>(product, operands);
}

} // namespace ingot
