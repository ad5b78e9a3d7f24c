#include "ingot/Conversion/StageBuilder.h"

#include "ingot/Dialect/Ingot/IR/Combiner.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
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

/// The type in which elements of `type` are added up.
static Type sumType(Type type) {
  bool isNarrow = isa<FloatType>(type) && type.getIntOrFloatBitWidth() < 32;
  return isNarrow ? Float32Type::get(type.getContext()) : type;
}

static Value widen(ImplicitLocOpBuilder &b, Value value, Type type) {
  if (value.getType() == type)
    return value;
  if (isa<FloatType>(type))
    return arith::ExtFOp::create(b, type, value);
  return arith::ExtSIOp::create(b, type, value);
}

static bool hasSymbol(AffineExpr index) {
  bool found = false;
  index.walk([&](AffineExpr part) { found |= isa<AffineSymbolExpr>(part); });
  return found;
}

/// Linalg takes an index that is a bare loop to mean that the loop spans that
/// axis. Where it covers only the start, a `mod` that changes nothing says so.
/// Its verifier also evaluates indices in a loop nest that never runs. Returns
/// null where a map would need a dynamic extent.
static AffineMap indexingMap(const StageAccess &access,
                             ArrayRef<StageLoop> loops) {
  MLIRContext *context = access.tensor.getContext();
  bool neverRuns = llvm::any_of(
      loops, [](const StageLoop &loop) { return loop.extent == 0; });
  SmallVector<AffineExpr> indices = access.indices;
  for (auto [index, extent] :
       llvm::zip_equal(indices, shapeOf(access.tensor))) {
    auto bare = dyn_cast<AffineDimExpr>(index);
    if (bare && loops[bare.getPosition()].extent == extent)
      continue;
    if (neverRuns)
      index = getAffineConstantExpr(0, context);
    else if (hasSymbol(index) ||
             (bare && !isStatic({extent, loops[bare.getPosition()].extent})))
      return {};
    else if (bare)
      index = index % extent.getStatic();
  }
  return AffineMap::get(loops.size(), 0, indices, context);
}

static Shape extentsOf(ArrayRef<StageLoop> loops) {
  return llvm::map_to_vector<4>(
      loops, [](const StageLoop &loop) { return loop.extent; });
}

SmallVector<StageLoop> ingot::loopsOver(ArrayRef<int64_t> shape) {
  if (ShapedType::isDynamicShape(shape))
    llvm::reportFatalUsageError("loopsOver needs the shapeOf a dynamic tensor");
  return loopsOver(toShape(shape));
}

SmallVector<StageLoop> ingot::loopsOver(ArrayRef<Dim> shape) {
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

AffineExpr StageBuilder::dim(Dim value) {
  if (value.isStatic())
    return getAffineConstantExpr(value.getStatic());
  if (!llvm::is_contained(symbols, value))
    symbols.push_back(value);
  return getAffineSymbolExpr(llvm::find(symbols, value) - symbols.begin());
}

Value StageBuilder::evaluate(ImplicitLocOpBuilder &body, AffineExpr index) {
  if (auto constant = dyn_cast<AffineConstantExpr>(index))
    return arith::ConstantIndexOp::create(body, constant.getValue());
  SmallVector<Value> positions, extents;
  DenseMap<AffineExpr, AffineExpr> renumbered;
  index.walk([&](AffineExpr part) {
    if (renumbered.contains(part))
      return;
    if (auto position = dyn_cast<AffineDimExpr>(part)) {
      renumbered[part] = getAffineDimExpr(positions.size());
      positions.push_back(
          linalg::IndexOp::create(body, position.getPosition()));
    } else if (auto symbol = dyn_cast<AffineSymbolExpr>(part)) {
      renumbered[part] = getAffineSymbolExpr(extents.size());
      extents.push_back(
          materializeDim(body, body.getLoc(), symbols[symbol.getPosition()]));
    }
  });
  auto map = AffineMap::get(positions.size(), extents.size(),
                            index.replace(renumbered));
  positions.append(extents);
  if (!isa<AffineBinaryOpExpr>(index))
    return positions.front();
  return affine::AffineApplyOp::create(body, map, positions);
}

void StageBuilder::require(Dim dim, StringRef message) {
  if (!dim.isNonNegative())
    required.push_back(
        getDictionaryAttr({{"nonnegative", DimsAttr::get(getContext(), dim)},
                           {"message", getStringAttr(message)}}));
}

Value StageBuilder::empty(ArrayRef<StageLoop> loops, Type elementType) {
  Shape shape = extentsOf(loops);
  SmallVector<Value> dynamic;
  for (Dim extent : shape)
    if (!extent.isStatic())
      dynamic.push_back(materializeDim(*this, getLoc(), extent));
  return tensor::EmptyOp::create(*this, tensorType(shape, elementType),
                                 dynamic);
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
  if (Shape extents = extentsOf(loops); !isStatic(extents))
    stage->setAttr(kExtentsAttr, DimsAttr::get(getContext(), extents));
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
  auto isMapped = [&](const StageAccess &input) {
    return static_cast<bool>(indexingMap(input, nest));
  };
  for (const StageAccess &input : llvm::make_filter_range(inputs, isMapped))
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
        SmallVector<Value> elements(arguments);
        for (auto [position, input] : llvm::enumerate(inputs)) {
          if (isMapped(input))
            continue;
          auto indices =
              llvm::map_to_vector(input.indices, [&](AffineExpr index) {
                return evaluate(b, index);
              });
          elements.insert(elements.begin() + position,
                          tensor::ExtractOp::create(b, input.tensor, indices));
        }
        linalg::YieldOp::create(b, region(b, elements));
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

  Type accumulator =
      combiner == Combiner::Sum ? sumType(elementType) : elementType;
  Value start =
      arith::ConstantOp::create(*this, identityOf(combiner, accumulator));
  Value init =
      linalg::FillOp::create(*this, start, empty(parallel, accumulator))
          .getResult(0);
  Value result = generic(
      name, parallel, reduction, inputs, {{init, loops(parallel.size())}},
      [&](ImplicitLocOpBuilder &b, ValueRange arguments) -> SmallVector<Value> {
        auto term = [&](Value value) {
          return value.getType() == elementType ? widen(b, value, accumulator)
                                                : value;
        };
        Value value = body(
            b, llvm::map_to_vector(arguments.take_front(inputs.size()), term));
        return {accumulate(b, combiner, arguments.back(), term(value))};
      })[0];
  if (accumulator == elementType)
    return result;
  return compute("round", elementType, parallel,
                 {{result, loops(parallel.size())}},
                 [&](ImplicitLocOpBuilder &b, ValueRange elements) {
                   return arith::TruncFOp::create(b, elementType, elements[0]);
                 });
}

Value StageBuilder::contract(StringRef name, ArrayRef<StageLoop> parallel,
                             ArrayRef<StageLoop> reduction,
                             ArrayRef<StageAccess> inputs, Type elementType) {
  if (!elementType)
    elementType = getElementTypeOrSelf(inputs[0].tensor);
  Type sum = reduction.empty() ? elementType : sumType(elementType);
  return reduce(name, elementType, Combiner::Sum, parallel, reduction, inputs,
                [&](ImplicitLocOpBuilder &b, ValueRange factors) {
                  Value product = widen(b, factors[0], sum);
                  for (Value factor : factors.drop_front())
                    product = accumulate(b, Combiner::Prod, product,
                                         widen(b, factor, sum));
                  return product;
                });
}

Value StageBuilder::pad(StringRef name, Value input, ArrayRef<int64_t> low,
                        ArrayRef<Dim> high, TypedAttr value) {
  auto isZero = [](Dim amount) { return amount == 0; };
  if (llvm::all_of(low, isZero) && llvm::all_of(high, isZero))
    return input;
  Shape shape = shapeOf(input);
  SmallVector<OpFoldResult> after;
  for (auto [extent, start, end] : llvm::zip_equal(shape, low, high)) {
    extent = start + extent + end;
    if (end.isStatic())
      after.push_back(getIndexAttr(end.getStatic()));
    else
      after.push_back(materializeDim(*this, getLoc(), end));
  }
  Value filler = arith::ConstantOp::create(*this, value);
  auto stage = tensor::PadOp::create(
      *this, tensorType(shape, value.getType()), input,
      getAsIndexOpFoldResult(getContext(), low), after, filler);
  label(stage, name, loopsOver(shape));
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
