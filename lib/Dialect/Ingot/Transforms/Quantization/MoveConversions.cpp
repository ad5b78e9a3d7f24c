// Keeps quantised tensors in integers while ops only move or pick elements, and
// drops the conversions that then undo each other.
//
//   quantize(maxpool(dequantize(q, s, z)), s, z)   ->   maxpool(q)
//   gather(dequantize(table), i)   ->   dequantize(gather(table, i))
//   quantize(concat(a, b))         ->   concat(quantize(a), quantize(b))
//
// The flip between unsigned and signed integers moves down in the same way.
// Every rewrite is exact.

#include "Rewriting.h"
#include "ingot/Support/Reshape.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace ingot::quantization;

namespace ingot {

#define GEN_PASS_DEF_MOVECONVERSIONSPASS
#include "ingot/Dialect/Ingot/Transforms/Quantization/Passes.h.inc"

static bool isFlip(Operation *op) {
  return conversionOf(op) == Conversion::FlipSign;
}

/// The map that gives `tensor`, if it should move down.
static Operation *movable(Value tensor) {
  Operation *op = tensor.getDefiningOp();
  bool widens = conversionOf(op) == Conversion::Dequantize && expands(op);
  bool isWhole =
      (widens || isFlip(op)) &&
      llvm::is_contained(llvm::map_range(op->getOperands(),
                                         [](Value v) { return shapeOf(v); }),
                         shapeOf(tensor));
  return isWhole ? op : nullptr;
}

/// `map`, on what `move` makes of each of its inputs.
static Value moveInputs(ImplicitLocOpBuilder &b, Operation *map,
                        function_ref<Value(Value)> move) {
  return remap(b, map, llvm::map_to_vector(map->getOperands(), move));
}

/// The shape in which `input` broadcasts to the result of `reshape` as it does
/// to its operand. There is none if an axis would be part repeated.
static std::optional<Shape> reshapedLike(Value input, ReshapeOp reshape) {
  Shape own = shapeOf(input), from = shapeOf(reshape.getInput());
  Shape to = shapeOf(reshape.getResult()), shape(to.size(), 1);
  if (own == from)
    return to;
  if (product(own) == 1)
    return shape;
  auto runs = reshapeRuns(from, to);
  if (!runs)
    return std::nullopt;
  for (const ReshapeRun &run : *runs) {
    auto repeats = [&](int64_t axis) { return own[axis] == 1; };
    if (llvm::all_of(run.from, repeats))
      continue;
    if (llvm::any_of(run.from, repeats))
      return std::nullopt;
    for (int64_t axis : run.to)
      shape[axis] = to[axis];
  }
  return shape;
}

static Value sink(ImplicitLocOpBuilder &b, ReshapeOp reshape, Operation *map) {
  if (!llvm::all_of(map->getOperands(), [&](Value input) {
        return reshapedLike(input, reshape).has_value();
      }))
    return {};
  return moveInputs(b, map, [&](Value input) {
    return createReshape(b, input, *reshapedLike(input, reshape));
  });
}

static Value sink(ImplicitLocOpBuilder &b, TransposeOp transpose,
                  Operation *map) {
  return moveInputs(b, map, [&](Value input) {
    return b.createOrFold<TransposeOp>(input, transpose.getPermutation());
  });
}

static Value sink(ImplicitLocOpBuilder &b, SliceOp slice, Operation *map) {
  Shape whole = shapeOf(slice.getInput());
  return moveInputs(b, map, [&](Value input) {
    Shape starts(slice.getStarts()), sizes(slice.getSizes());
    SmallVector<int64_t> steps(slice.getSteps());
    for (auto [axis, extent] : llvm::enumerate(shapeOf(input))) {
      if (extent != whole[axis]) {
        starts[axis] = 0;
        sizes[axis] = steps[axis] = 1;
      }
    }
    return b.createOrFold<SliceOp>(input, starts, sizes, steps);
  });
}

static Value sink(ImplicitLocOpBuilder &b, GatherOp gather, Operation *map) {
  uint64_t axis = gather.getAxis();
  Dim extent = shapeOf(map->getResult(0))[axis];
  return moveInputs(b, map, [&](Value input) -> Value {
    Shape shape = shapeOf(input);
    if (shape[axis] == extent)
      return GatherOp::create(b, input, gather.getIndices(), axis);
    shape.erase(shape.begin() + axis);
    shape.insert(shape.begin() + axis, shapeOf(gather.getIndices()).size(), 1);
    return createReshape(b, input, shape);
  });
}

/// The rows of a table in blocks lie behind the reshape that joins the blocks.
static Value sinkBlocks(ImplicitLocOpBuilder &b, GatherOp gather) {
  auto reshape = gather.getInput().getDefiningOp<ReshapeOp>();
  Operation *map = reshape ? movable(reshape.getInput()) : nullptr;
  size_t leading = gather.getAxis() + 1;
  if (!map || ArrayRef<Dim>(shapeOf(reshape.getInput())).take_front(leading) !=
                  ArrayRef<Dim>(shapeOf(gather.getInput())).take_front(leading))
    return {};
  return createReshape(b, sink(b, gather, map), shapeOf(gather.getResult()));
}

/// `map`, which treats all elements alike, on `values` in place of its own.
static Value onValues(ImplicitLocOpBuilder &b, Operation *map, Value values) {
  SmallVector<Value> inputs(map->getOperands());
  inputs.front() = values;
  return remap(b, map, inputs);
}

/// The operands of `map`, if it dequantises with one positive scale.
static std::optional<Quantized> uniformly(Operation *map) {
  auto operands = Quantized::match(map->getResult(0), Conversion::Dequantize);
  if (operands && operands->isPerTensor() && ordinaryScale(operands->scale) &&
      isa_and_present<IntegerAttr>(uniformValue(operands->zeroPoint)))
    return operands;
  return std::nullopt;
}

static Value sink(ImplicitLocOpBuilder &b, PadOp pad, Operation *map) {
  TypedAttr value = pad.getValueAttr();
  if (!isFlip(map)) {
    std::optional<Quantized> operands = uniformly(map);
    if (!operands || (value && !cast<FloatAttr>(value).getValue().isPosZero()))
      return {};
    if (value)
      value = uniformValue(operands->zeroPoint);
  } else if (value) {
    APInt bits = cast<IntegerAttr>(value).getValue();
    bits.flipBit(bits.getBitWidth() - 1);
    value = IntegerAttr::get(value.getType(), bits);
  }
  return onValues(b, map,
                  PadOp::create(b, map->getOperand(0), pad.getMode(),
                                pad.getLow(), pad.getHigh(), value));
}

static Value sink(ImplicitLocOpBuilder &b, PoolOp pool, Operation *map) {
  if (isFlip(map) ? pool.getCombiner() != Combiner::Umax
                  : pool.getCombiner() != Combiner::Max || !uniformly(map))
    return {};
  return onValues(b, map,
                  PoolOp::create(b, map->getOperand(0), Combiner::Max,
                                 pool.getWindow(), pool.getStrides(),
                                 pool.getDilations(), pool.getLow(),
                                 pool.getHigh()));
}

/// Whether two conversions have the same constant scale and zero point.
static bool agree(const Quantized &a, const Quantized &b) {
  return ordinaryScale(a.scale) && uniformValue(a.zeroPoint) &&
         ordinaryScale(a.scale) == ordinaryScale(b.scale) &&
         uniformValue(a.zeroPoint) == uniformValue(b.zeroPoint);
}

static Value sink(ImplicitLocOpBuilder &b, ConcatOp concat, Operation *first) {
  SmallVector<Value> pieces;
  std::optional<Quantized> like = uniformly(first);
  for (Value input : concat.getInputs()) {
    Operation *map = movable(input);
    std::optional<Quantized> own = map ? uniformly(map) : std::nullopt;
    if (isFlip(first) ? !isFlip(map) : !like || !own || !agree(*like, *own))
      return {};
    pieces.push_back(map->getOperand(0));
  }
  return onValues(b, first, ConcatOp::create(b, pieces, concat.getAxis()));
}

/// Something simpler than the map `quantize` on `values`, if there is one.
static Value simplify(ImplicitLocOpBuilder &b, Operation *quantize,
                      Quantized operands) {
  auto source = Quantized::match(operands.values, Conversion::Dequantize);
  // A narrower float would not hold every multiple of the scale.
  if (source && agree(*source, operands) &&
      getElementTypeOrSelf(operands.values).isF32())
    return source->values;

  auto concat = operands.values.getDefiningOp<ConcatOp>();
  if (!concat || !concat->hasOneUse() || !operands.isPerTensor())
    return {};
  auto pieces = llvm::map_to_vector(concat.getInputs(), [&](Value piece) {
    operands.values = piece;
    Value simpler = simplify(b, quantize, operands);
    return simpler ? simpler : onValues(b, quantize, piece);
  });
  return ConcatOp::create(b, concat.getLoc(), pieces, concat.getAxis());
}

static Value rewrite(ImplicitLocOpBuilder &b, Operation *op) {
  if (auto operands = Quantized::match(op->getResult(0), Conversion::Quantize))
    return simplify(b, op, *operands);
  Operation *map = op->getNumOperands() ? movable(op->getOperand(0)) : nullptr;
  if (!map) {
    auto gather = dyn_cast<GatherOp>(op);
    return gather ? sinkBlocks(b, gather) : Value();
  }
  if (isFlip(op) && isFlip(map) &&
      op->getResult(0).getType() == map->getResult(0).getType())
    return map->getOperand(0);
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case<ConcatOp, GatherOp, PadOp, PoolOp, ReshapeOp, SliceOp, TransposeOp>(
          [&](auto moving) { return sink(b, moving, map); })
      .Default([](Operation *) { return Value(); });
}

namespace {

struct MoveConversionsPass
    : impl::MoveConversionsPassBase<MoveConversionsPass> {
  void runOnOperation() override { rewriteOps(getOperation(), rewrite); }
};

} // namespace
} // namespace ingot
