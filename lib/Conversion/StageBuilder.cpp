#include "ingot/Conversion/StageBuilder.h"

#include "ingot/Dialect/Ingot/IR/Combiner.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace ingot;

/// Sums and products may be fused and reordered, and nothing else: NaN and
/// infinity keep their meaning.
static Value accumulate(ImplicitLocOpBuilder &b, Combiner combiner, Value lhs,
                        Value rhs) {
  Value result = combine(b, b.getLoc(), combiner, lhs, rhs);
  if (Operation *op = result.getDefiningOp();
      isa<arith::AddFOp, arith::MulFOp>(op))
    op->setAttr(
        cast<arith::ArithFastMathInterface>(op).getFastMathAttrName(),
        b.getAttr<arith::FastMathFlagsAttr>(arith::FastMathFlags::contract |
                                            arith::FastMathFlags::reassoc));
  return result;
}

/// Linalg takes an index that is a bare loop to mean that the loop spans that
/// axis. Where it covers only the start, a `mod` that changes nothing says so.
/// Its verifier also evaluates indices in a loop nest that never runs.
static AffineMap indexingMap(const StageAccess &access,
                             ArrayRef<StageLoop> loops) {
  MLIRContext *context = access.tensor.getContext();
  bool neverRuns = llvm::any_of(
      loops, [](const StageLoop &loop) { return loop.extent == 0; });
  SmallVector<AffineExpr> indices = access.indices;
  for (auto [index, extent] : llvm::zip_equal(
           indices, cast<ShapedType>(access.tensor.getType()).getShape())) {
    auto bare = dyn_cast<AffineDimExpr>(index);
    if (bare && loops[bare.getPosition()].extent == extent)
      continue;
    if (neverRuns)
      index = getAffineConstantExpr(0, context);
    else if (bare)
      index = index % extent;
  }
  return AffineMap::get(loops.size(), 0, indices, context);
}

SmallVector<StageLoop> ingot::loopsOver(ArrayRef<int64_t> shape) {
  SmallVector<StageLoop> loops;
  for (auto [axis, extent] : llvm::enumerate(shape))
    loops.push_back({shape.size() == 4 ? std::string(1, "nhwc"[axis])
                                       : "d" + std::to_string(axis),
                     extent});
  return loops;
}

SmallVector<AffineExpr> StageBuilder::loops(unsigned count) {
  return llvm::to_vector(getMultiDimIdentityMap(count).getResults());
}

Value StageBuilder::empty(ArrayRef<StageLoop> loops, Type elementType) {
  auto shape = llvm::map_to_vector(
      loops, [](const StageLoop &loop) { return loop.extent; });
  return tensor::EmptyOp::create(*this, shape, elementType);
}

void StageBuilder::label(Operation *stage, StringRef name,
                         ArrayRef<StageLoop> loops) {
  std::string unique = name.str();
  if (unsigned &count = timesNamed[name]; count++) {
    unique += std::to_string(count - 1);
    // A lowering may have asked for that very name.
    if (timesNamed[unique]++)
      return label(stage, name, loops);
  }
  stage->setAttr(kNameAttr, getStringAttr(unique));
  stage->setAttr(kLoopsAttr, getStrArrayAttr(llvm::map_to_vector(
                                 loops, [](const StageLoop &loop) {
                                   return StringRef(loop.name);
                                 })));
}

ValueRange StageBuilder::generic(StringRef name, ArrayRef<StageLoop> parallel,
                                 ArrayRef<StageLoop> reduction,
                                 ArrayRef<StageAccess> inputs,
                                 ArrayRef<StageAccess> outputs,
                                 RegionBuilder region) {
  SmallVector<StageLoop> nest(parallel);
  llvm::append_range(nest, reduction);
  SmallVector<utils::IteratorType> iterators(parallel.size(),
                                             utils::IteratorType::parallel);
  iterators.resize(nest.size(), utils::IteratorType::reduction);

  SmallVector<Value> ins, outs;
  SmallVector<AffineMap> maps;
  auto add = [&](SmallVector<Value> &operands, const StageAccess &access) {
    operands.push_back(access.tensor);
    maps.push_back(indexingMap(access, nest));
  };
  for (const StageAccess &input : inputs)
    add(ins, input);

  SmallVector<AffineExpr> reduced(
      llvm::drop_begin(loops(nest.size()), parallel.size()));
  auto hasExtent = [&](AffineExpr index) {
    return llvm::any_of(maps, [&](AffineMap map) {
      return llvm::is_contained(map.getResults(), index);
    });
  };
  if (!llvm::all_of(reduced, hasExtent))
    add(ins,
        {empty(reduction, getElementTypeOrSelf(outputs[0].tensor)), reduced});

  for (const StageAccess &output : outputs)
    add(outs, output);
  auto stage = linalg::GenericOp::create(
      *this, ValueRange(outs).getTypes(), ins, outs, maps, iterators,
      [&](OpBuilder &nested, Location loc, ValueRange arguments) {
        ImplicitLocOpBuilder b(loc, nested);
        linalg::YieldOp::create(b, region(b, arguments));
      });
  label(stage, name, nest);
  return stage.getResults();
}

Value StageBuilder::compute(StringRef name, Type elementType,
                            ArrayRef<StageLoop> parallel,
                            ArrayRef<StageAccess> inputs, Body body) {
  StageAccess result{empty(parallel, elementType), loops(parallel.size())};
  return generic(
      name, parallel, {}, inputs, result,
      [&](ImplicitLocOpBuilder &b, ValueRange arguments) -> SmallVector<Value> {
        return {body(b, arguments.drop_back())};
      })[0];
}

Value StageBuilder::copy(StringRef name, ArrayRef<StageLoop> parallel,
                         const StageAccess &input) {
  return compute(
      name, getElementTypeOrSelf(input.tensor), parallel, input,
      [](ImplicitLocOpBuilder &, ValueRange elements) { return elements[0]; });
}

Value StageBuilder::reduce(StringRef name, Type elementType, Combiner combiner,
                           ArrayRef<StageLoop> parallel,
                           ArrayRef<StageLoop> reduction,
                           ArrayRef<StageAccess> inputs, Body body) {
  if (reduction.empty())
    return compute(name, elementType, parallel, inputs, body);

  bool widens = combiner == Combiner::Sum && isa<FloatType>(elementType) &&
                elementType.getIntOrFloatBitWidth() < 32;
  Type accumulator = widens ? getF32Type() : elementType;
  Value start =
      arith::ConstantOp::create(*this, identityOf(combiner, accumulator));
  Value init =
      linalg::FillOp::create(*this, start, empty(parallel, accumulator))
          .getResult(0);
  Value result = generic(
      name, parallel, reduction, inputs, {{init, loops(parallel.size())}},
      [&](ImplicitLocOpBuilder &b, ValueRange arguments) -> SmallVector<Value> {
        auto widen = [&](Value value) -> Value {
          if (widens && value.getType() == elementType)
            return arith::ExtFOp::create(b, accumulator, value);
          return value;
        };
        Value value = body(
            b, llvm::map_to_vector(arguments.take_front(inputs.size()), widen));
        return {accumulate(b, combiner, arguments.back(), widen(value))};
      })[0];
  if (!widens)
    return result;
  return compute("round", elementType, parallel,
                 {{result, loops(parallel.size())}},
                 [&](ImplicitLocOpBuilder &b, ValueRange elements) {
                   return arith::TruncFOp::create(b, elementType, elements[0]);
                 });
}

Value StageBuilder::contract(StringRef name, ArrayRef<StageLoop> parallel,
                             ArrayRef<StageLoop> reduction,
                             ArrayRef<StageAccess> inputs) {
  return reduce(name, getElementTypeOrSelf(inputs[0].tensor), Combiner::Sum,
                parallel, reduction, inputs,
                [](ImplicitLocOpBuilder &b, ValueRange factors) {
                  Value product = factors[0];
                  for (Value factor : factors.drop_front())
                    product = accumulate(b, Combiner::Prod, product, factor);
                  return product;
                });
}

Value StageBuilder::pad(StringRef name, Value input, ArrayRef<int64_t> low,
                        ArrayRef<int64_t> high, TypedAttr value) {
  auto isZero = [](int64_t amount) { return amount == 0; };
  if (llvm::all_of(low, isZero) && llvm::all_of(high, isZero))
    return input;
  Value filler = arith::ConstantOp::create(*this, value);
  auto stage = tensor::PadOp::create(
      *this, Type(), input, getAsIndexOpFoldResult(getContext(), low),
      getAsIndexOpFoldResult(getContext(), high), filler);
  label(stage, name, loopsOver(stage.getType().getShape()));
  return stage;
}

Value StageBuilder::table(DenseElementsAttr coefficients) {
  return arith::ConstantOp::create(*this, coefficients);
}

ValueRange StageBuilder::out(ArrayRef<StageLoop> parallel,
                             ArrayRef<StageAccess> inputs,
                             ArrayRef<SmallVector<int64_t>> permutations) {
  SmallVector<StageAccess> outputs;
  for (auto [input, permutation] : llvm::zip_equal(inputs, permutations))
    outputs.push_back({empty(applyPermutation(parallel, permutation),
                             getElementTypeOrSelf(input.tensor)),
                       applyPermutation(loops(parallel.size()), permutation)});
  return generic("out", parallel, {}, inputs, outputs,
                 [&](ImplicitLocOpBuilder &, ValueRange arguments) {
                   return SmallVector<Value>(
                       arguments.take_front(inputs.size()));
                 });
}
