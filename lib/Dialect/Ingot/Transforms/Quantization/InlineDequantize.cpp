// Lets each map dequantise the activations that it reads.
//
//   add(dequantize(a), dequantize(b))   ->   map(a, b) { dequantize both, add }
//
// The sum can then join the kernel that makes `a`, and read `b` in 8 bits. A
// map of its own would join the kernel that makes `b`, and store floats.

#include "Rewriting.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace ingot::quantization;

namespace ingot {

#define GEN_PASS_DEF_INLINEDEQUANTIZEPASS
#include "ingot/Dialect/Ingot/Transforms/Quantization/Passes.h.inc"

static Value cloneBody(OpBuilder &b, Operation *map, ValueRange scalars) {
  Block &body = map->getRegion(0).front();
  IRMapping mapping;
  mapping.map(body.getArguments(), scalars);
  for (Operation &scalar : body.without_terminator())
    b.clone(scalar, mapping);
  return mapping.lookup(body.getTerminator()->getOperand(0));
}

static Value inlineInto(ImplicitLocOpBuilder &b, MapOp map,
                        const ConstantValues &constants) {
  // A weight keeps its own map, which is what stops it from being folded.
  auto sourceOf = [&](Value input) -> Operation * {
    Operation *op = input.getDefiningOp();
    return conversionOf(op) == Conversion::Dequantize &&
                   op->getNumOperands() != 0 &&
                   !constants.contains(op->getOperand(0))
               ? op
               : nullptr;
  };
  if (llvm::none_of(map.getInputs(), sourceOf))
    return {};
  SmallVector<Value> inputs;
  SmallVector<Location> locations = {map.getLoc()};
  for (Value input : map.getInputs()) {
    Operation *source = sourceOf(input);
    llvm::append_range(inputs, source ? ValueRange(source->getOperands())
                                      : ValueRange(input));
    if (source)
      locations.push_back(source->getLoc());
  }
  auto buildBody = [&](OpBuilder &body, Location, ValueRange scalars) {
    SmallVector<Value> arguments;
    for (Value input : map.getInputs()) {
      Operation *source = sourceOf(input);
      size_t count = source ? source->getNumOperands() : 1;
      arguments.push_back(
          source ? cloneBody(body, source, scalars.take_front(count))
                 : scalars.front());
      scalars = scalars.drop_front(count);
    }
    return cloneBody(body, map, arguments);
  };
  return MapOp::create(b, b.getFusedLoc(locations), shapeOf(map.getResult()),
                       inputs, buildBody);
}

namespace {

struct InlineDequantizePass
    : impl::InlineDequantizePassBase<InlineDequantizePass> {
  void runOnOperation() override {
    ConstantValues constants;
    rewriteOps(getOperation(), [&](ImplicitLocOpBuilder &b, Operation *op) {
      constants.visit(op);
      auto map = dyn_cast<MapOp>(op);
      return map ? inlineInto(b, map, constants) : Value();
    });
  }
};

} // namespace
} // namespace ingot
