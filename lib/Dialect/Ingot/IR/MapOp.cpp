#include "Folding.h"
#include "Inference.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace ingot {

using BodyBuilder = function_ref<Value(OpBuilder &, Location, ValueRange)>;

void MapOp::build(OpBuilder &builder, OperationState &state, ValueRange inputs,
                  BodyBuilder bodyBuilder) {
  // Inputs that do not broadcast are left for the verifier to report.
  Shape shape(inputs.empty() ? 0 : typeOf(inputs[0]).getRank(), 1);
  for (Value input : inputs)
    for (auto [extent, other] : llvm::zip(shape, shapeOf(input)))
      extent = broadcastExtent(extent, other).value_or(extent);
  build(builder, state, shape, inputs, bodyBuilder);
}

void MapOp::build(OpBuilder &builder, OperationState &state,
                  ArrayRef<Dim> shape, ValueRange inputs,
                  BodyBuilder bodyBuilder) {
  state.addOperands(inputs);
  OpBuilder::InsertionGuard guard(builder);
  Block *body = builder.createBlock(state.addRegion());
  for (Value input : inputs)
    body->addArgument(typeOf(input).getElementType(), state.location);
  Value result = bodyBuilder(builder, state.location, body->getArguments());
  YieldOp::create(builder, state.location, result);
  state.addTypes(tensorType(shape, result.getType()));
}

LogicalResult MapOp::verifyRegions() {
  SmallVector<Type> scalars;
  for (Value input : getInputs()) {
    if (failed(checkBroadcast(getLoc(), typeOf(input), getType())))
      return failure();
    scalars.push_back(typeOf(input).getElementType());
  }
  Block &body = getBody().front();
  if (!llvm::equal(body.getArgumentTypes(), scalars))
    return emitOpError() << "expected body arguments (" << scalars
                         << "), but got (" << body.getArgumentTypes() << ")";
  auto yield = dyn_cast<YieldOp>(body.back());
  if (!yield)
    return emitOpError("expected the body to end in 'ingot.yield'");
  Type element = getType().getElementType();
  if (!llvm::equal(yield.getOperandTypes(), ArrayRef(element)))
    return emitOpError() << "expected the body to yield " << element
                         << ", but got (" << yield.getOperandTypes() << ")";
  return success();
}

OpFoldResult MapOp::fold(FoldAdaptor adaptor) {
  Block &body = getBody().front();
  Value yielded = body.back().getOperand(0);
  if (auto argument = dyn_cast<BlockArgument>(yielded)) {
    Value input = getInputs()[argument.getArgNumber()];
    if (input.getType() == getType() && isMemoryEffectFree(*this))
      return input;
  }

  // A kernel takes its constant tensors as inputs, and holds none.
  if (!isSmall(getType()) || isa_and_present<KernelOp>((*this)->getParentOp()))
    return {};
  std::optional<std::vector<Elements>> inputs =
      Elements::ofAll(adaptor.getInputs());
  if (!inputs)
    return {};
  return tabulate(getType(), [&](Index index) {
    auto arguments = llvm::map_to_vector(
        *inputs, [&](const Elements &input) { return input.at(index); });
    return evaluateScalars(body, arguments, yielded);
  });
}

/// map(broadcast(x)) -> map(x), since a map broadcasts by itself.
static LogicalResult absorbBroadcasts(MapOp map, PatternRewriter &rewriter) {
  bool changed = false;
  for (OpOperand &input : map.getInputsMutable()) {
    if (auto broadcast = input.get().getDefiningOp<BroadcastOp>()) {
      rewriter.modifyOpInPlace(map, [&] { input.set(broadcast.getInput()); });
      changed = true;
    }
  }
  return success(changed);
}

/// Moves splat constants into the body, and drops the inputs that it reads
/// twice or not at all.
static LogicalResult dropInputs(MapOp map, PatternRewriter &rewriter) {
  Block &body = map.getBody().front();
  DenseMap<Value, Value> argumentOf;
  BitVector dropped(map.getNumOperands());
  rewriter.setInsertionPointToStart(&body);
  for (auto [i, input, argument] :
       llvm::enumerate(map.getInputs(), body.getArguments())) {
    SplatElementsAttr splat;
    if (argument.use_empty()) {
      dropped.set(i);
    } else if (matchPattern(input, m_Constant(&splat))) {
      rewriter.replaceAllUsesWith(
          argument,
          arith::ConstantOp::create(rewriter, map.getLoc(),
                                    splat.getSplatValue<TypedAttr>()));
      dropped.set(i);
    } else if (auto [first, fresh] = argumentOf.try_emplace(input, argument);
               !fresh) {
      rewriter.replaceAllUsesWith(argument, first->second);
      dropped.set(i);
    }
  }
  if (dropped.none())
    return failure();

  rewriter.modifyOpInPlace(map, [&] {
    body.eraseArguments(dropped);
    map->eraseOperands(dropped);
  });
  return success();
}

void MapOp::getCanonicalizationPatterns(RewritePatternSet &patterns,
                                        MLIRContext *) {
  patterns.add(absorbBroadcasts);
  patterns.add(dropInputs);
}

} // namespace ingot
