// Products of 8-bit integers with zero points. The product itself reads the
// stored integers, and its epilogue corrects for the zero points:
//
//   Σ (x - a)(w - b)  =  Σ x w  -  a Σ (w - b)  -  b Σ x
//
// With constant weights the second sum is a constant, and with symmetric ones
// the third is absent.

#include "ingot/Dialect/Ingot/IR/Quantized.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace ingot {

static bool isZero(Value tensor) {
  TypedAttr value = uniformValue(tensor);
  return value && matchPattern(value, m_Zero());
}

/// A map whose body sees all its inputs as i32.
static Value mapInI32(ImplicitLocOpBuilder &b, ValueRange inputs,
                      function_ref<Value(ArrayRef<Value>)> body) {
  return MapOp::create(
      b, b.getLoc(), inputs, [&](OpBuilder &, Location, ValueRange scalars) {
        return body(llvm::map_to_vector(scalars, [&](Value x) -> Value {
          return x.getType().isInteger(32)
                     ? x
                     : arith::ExtSIOp::create(b, b.getI32Type(), x);
        }));
      });
}

static Value difference(ImplicitLocOpBuilder &b, Value x, Value y) {
  return mapInI32(b, {x, y}, [&](ArrayRef<Value> in) -> Value {
    return arith::SubIOp::create(b, in[0], in[1]);
  });
}

/// `total - zeroPoint * sums`.
static Value corrected(ImplicitLocOpBuilder &b, Value total, Value zeroPoint,
                       Value sums) {
  // On its own, the product folds if the sums do.
  if (matchPattern(zeroPoint, m_Constant()) && product(shapeOf(zeroPoint)) == 1)
    return difference(
        b, total,
        mapInI32(b, {zeroPoint, sums}, [&](ArrayRef<Value> in) -> Value {
          return arith::MulIOp::create(b, in[0], in[1]);
        }));
  return mapInI32(b, {total, zeroPoint, sums},
                  [&](ArrayRef<Value> in) -> Value {
                    return arith::SubIOp::create(
                        b, in[0], arith::MulIOp::create(b, in[1], in[2]));
                  });
}

static Value sumOver(ImplicitLocOpBuilder &b, Value tensor,
                     ArrayRef<int64_t> axes) {
  return ReduceOp::create(b, tensor, Combiner::Sum, axes);
}

Value createIntegerMatmul(ImplicitLocOpBuilder &b, const Quantized &lhs,
                          const Quantized &rhs) {
  auto rank = std::ssize(shapeOf(lhs.values));
  auto lifted = [&](Value tensor) {
    Shape shape = shapeOf(tensor);
    shape.insert(shape.begin(), rank - shape.size(), 1);
    return createReshape(b, tensor, shape);
  };
  // The sums go first, so that the corrections can join the product's kernel.
  Value columns, rows;
  if (!isZero(lhs.zeroPoint))
    columns = lifted(sumOver(b, difference(b, rhs.values, rhs.zeroPoint),
                             std::ssize(shapeOf(rhs.values)) - 2));
  if (!isZero(rhs.zeroPoint))
    rows = sumOver(
        b, mapInI32(b, lhs.values, [](ArrayRef<Value> in) { return in[0]; }),
        rank - 1);
  Value total = MatmulOp::create(b, lhs.values, rhs.values,
                                 TypeAttr::get(b.getI32Type()), false);
  if (columns)
    total = corrected(b, total, lhs.zeroPoint, columns);
  return rows ? corrected(b, total, lifted(rhs.zeroPoint), rows) : total;
}

Value createIntegerConv(ImplicitLocOpBuilder &b, ConvOp like,
                        const Quantized &image, const Quantized &weights) {
  assert(like.getLayout() == Layout::Nchw);
  Shape filter = shapeOf(weights.values), low(2, 0), high(2, 0);
  llvm::append_range(low, like.getLow());
  llvm::append_range(high, like.getHigh());
  Value padded = createPadWith(b, image.values, low, high, image.zeroPoint);
  SmallVector<int64_t> none(filter.size() - 2, 0);
  auto convolve = [&](Value with) -> Value {
    return ConvOp::create(b, padded, with, Layout::Nchw, like.getStrides(),
                          like.getDilations(), none, none, like.getGroups(),
                          TypeAttr::get(b.getI32Type()), false);
  };
  auto byChannel = [&](Value tensor) {
    Shape shape = shapeOf(tensor);
    std::swap(shape[0], shape[1]);
    return createReshape(b, tensor, shape);
  };

  Value filters, windows;
  if (!isZero(image.zeroPoint))
    filters = byChannel(
        sumOver(b, difference(b, weights.values, weights.zeroPoint),
                llvm::to_vector(llvm::seq<int64_t>(1, std::ssize(filter)))));
  if (!isZero(weights.zeroPoint)) {
    // The outputs of one group all see the same window.
    if (like.getGroups() == 1)
      filter[0] = 1;
    windows = convolve(ConstantOp::create(
        b, DenseElementsAttr::get(tensorType(filter, b.getI8Type()),
                                  static_cast<int8_t>(1))));
  }
  Value total = convolve(weights.values);
  if (filters)
    total = corrected(b, total, image.zeroPoint, filters);
  return windows ? corrected(b, total, byChannel(weights.zeroPoint), windows)
                 : total;
}

} // namespace ingot
