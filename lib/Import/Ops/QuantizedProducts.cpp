// Matrix products and convolutions of 8-bit integers. Each is an exact int32
// sum, which is then scaled once:
//
//   quantize(float(sums + bias) * (x_scale * w_scale / y_scale))

#include "Families.h"
#include "Matmul.h"
#include "Quantization.h"

using namespace mlir;

namespace ingot::importer {

Tensor integerMatmul(TensorBuilder &b, Tensor lhs, Tensor lhsZero, Tensor rhs,
                     Tensor rhsZero) {
  // This product only checks the shapes and aligns them.
  auto shapes = cast<MatmulOp>(
      b.matmul(toSigned(b, lhs), toSigned(b, rhs)).value.getDefiningOp());
  auto operand = [&](Value values, Tensor zero) {
    return Quantized{
        .values = values,
        .zeroPoint = b.align(toSigned(b, zero), Tensor{values}.shape()).value};
  };
  ImplicitLocOpBuilder ops = opsOf(b);
  return {createIntegerMatmul(ops, operand(shapes.getLhs(), lhsZero),
                              operand(shapes.getRhs(), rhsZero))};
}

namespace {

/// The operands of a product as NumPy's matmul takes them, made matrices.
class Factors {
public:
  Factors(const Node &node, TensorBuilder &b, Tensor left, Tensor right)
      : node(node), b(b), lhs(toSigned(b, left)), rhs(toSigned(b, right)),
        isRow(left.rank() == 1), isColumn(right.rank() == 1), left(left),
        right(right) {
    if (lhs.rank() == 0 || rhs.rank() == 0)
      refuse("cannot multiply {0} by {1}: each needs a dimension",
             listed(lhs.shape()), listed(rhs.shape()));
    if (isColumn)
      rhs = b.reshape(rhs, {rhs.dim(0), 1});
    lhs = b.expandRank(lhs, rhs.rank());
    if (rhs.rank() > 2)
      rhs = b.expandRank(rhs, lhs.rank());
  }

  /// A scale or a zero point of the lhs, or of the rhs, from input `index`.
  Tensor byRow(size_t index) { return shaped(index, node.input(index), true); }
  Tensor byColumn(size_t index) {
    return shaped(index, node.input(index), false);
  }
  Tensor lhsZero(size_t index) {
    return shaped(index, toSigned(b, zeroPointOf(node, b, index, left)), true);
  }

  /// `rhsZero` is the index of an input.
  Tensor sums(Tensor lhsZero, size_t rhsZero) {
    Tensor zero = toSigned(b, zeroPointOf(node, b, rhsZero, right));
    return integerMatmul(b, lhs, lhsZero, rhs, shaped(rhsZero, zero, false));
  }

  /// Drops the axes that vectors were given.
  Tensor finish(Tensor product) {
    Shape shape(product.shape());
    if (isRow)
      shape.erase(shape.end() - 2);
    if (isColumn)
      shape.pop_back();
    return b.reshape(product, shape);
  }

private:
  Tensor shaped(size_t index, Tensor values, bool ofLhs) {
    Tensor matrix = ofLhs ? lhs : rhs;
    if (values.rank() <= 1 || values.size() == 1)
      return alongAxis(node, b, index, values, matrix, ofLhs ? -2 : -1);
    Shape shape(matrix.shape());
    shape[shape.size() - (ofLhs ? 1 : 2)] = 1;
    checkBroadcast(node, b, index, values, shape);
    return values;
  }

  const Node &node;
  TensorBuilder &b;
  Tensor lhs, rhs;
  bool isRow, isColumn;
  /// As the node has them.
  Tensor left, right;
};

} // namespace

/// `float(sums) * scale`.
static Tensor scaled(TensorBuilder &b, Tensor sums, Tensor scale) {
  return b.map(sums, scale, [&](Scalar sum, Scalar s) {
    return sum.to(b.float32()) * s.to(b.float32());
  });
}

/// To the scale in input `index`, and the zero point in the next.
static Tensor requantize(const Node &node, TensorBuilder &b, Tensor sums,
                         Tensor scale, size_t index) {
  Tensor factor =
      b.map(scale, scalarInput(node, b, index),
            [](Scalar from, Scalar to) { return from / to.to(from.type()); });
  return quantize(b, scaled(b, sums, factor), b.splat({}, b.float32(), 1),
                  scalarInput(node, b, index + 1));
}

static Tensor buildMatMulInteger(const Node &node, TensorBuilder &b) {
  Factors factors(node, b, node.input(0), node.input(1));
  return factors.finish(factors.sums(factors.lhsZero(2), 3));
}

static Tensor buildQLinearMatMul(const Node &node, TensorBuilder &b) {
  Factors factors(node, b, node.input(0), node.input(3));
  // A ratio of scales that was rounded to 16 bits would move results by a step.
  Tensor scale = b.mul(b.widen(factors.byRow(1)), b.widen(factors.byColumn(4)));
  Tensor sums = factors.sums(factors.lhsZero(2), 5);
  return factors.finish(requantize(node, b, sums, scale, 6));
}

/// Adds input `index`, if there is one.
static Tensor addBias(const Node &node, TensorBuilder &b, Tensor y,
                      size_t index) {
  if (!node.hasInput(index))
    return y;
  Tensor bias = node.input(index);
  checkBroadcast(node, b, index, bias, y.shape());
  return b.add(y, b.cast(bias, y.element()));
}

/// `float(sums) * (first * second)`, in one map, since a run computes `first`.
static Tensor scaled(TensorBuilder &b, Tensor sums, Tensor first,
                     Tensor second) {
  return b.map(sums, first, second, [&](Scalar sum, Scalar s, Scalar t) {
    ElementType f32 = b.float32();
    return (sum.to(f32) * (s.to(f32) * t.to(f32))).to(s.type());
  });
}

static Tensor buildMatMulIntegerToFloat(const Node &node, TensorBuilder &b) {
  Factors factors(node, b, node.input(0), node.input(1));
  Tensor y = scaled(b, factors.sums(factors.lhsZero(4), 5), factors.byRow(2),
                    factors.byColumn(3));
  return factors.finish(addBias(node, b, y, 6));
}

static Tensor buildDynamicQuantizeMatMul(const Node &node, TensorBuilder &b) {
  auto [values, scale, zero] = quantizeDynamically(b, node.input(0));
  Factors factors(node, b, values, node.input(1));
  Tensor y = scaled(b, factors.sums(zero, 3), scale, factors.byColumn(2));
  return factors.finish(addBias(node, b, y, 4));
}

static Tensor buildQGemm(const Node &node, TensorBuilder &b) {
  Tensor lhs = inputMatrix(node, b, 0, "transA");
  Tensor rhs = inputMatrix(node, b, 3, "transB");
  Factors factors(node, b, lhs, rhs);
  Tensor scale =
      b.map(factors.byRow(1), factors.byColumn(4), [&](Scalar s, Scalar t) {
        return s * node.getFloat("alpha") * t.to(s.type());
      });
  Tensor sums = addBias(node, b, factors.sums(factors.lhsZero(2), 5), 6);
  return node.hasInput(7) ? requantize(node, b, sums, scale, 7)
                          : scaled(b, sums, scale);
}

/// The arguments are the indices of inputs.
static Tensor convolve(const Node &node, TensorBuilder &b, size_t weights,
                       size_t imageZero, size_t weightsZero) {
  auto zeroOf = [&](size_t index, Tensor x, std::optional<int64_t> axis) {
    return alongAxis(node, b, index,
                     toSigned(b, zeroPointOf(node, b, index, x)), x, axis);
  };
  Tensor first = zeroOf(imageZero, node.input(0), std::nullopt);
  return integerConv(node, b, weights, first,
                     zeroOf(weightsZero, node.input(weights), 0));
}

static Tensor buildQLinearConv(const Node &node, TensorBuilder &b) {
  Tensor sums = convolve(node, b, 3, 2, 5);
  if (node.hasInput(8))
    sums = b.add(sums, channelInput(node, b, 8, sums));
  Tensor scale = b.mul(scalarInput(node, b, 1),
                       alongAxis(node, b, 4, node.input(4), sums, 1));
  return requantize(node, b, sums, scale, 6);
}

void addQuantizedProductOps(OpRegistry &ops) {
  ops.add("MatMulInteger", buildMatMulInteger);
  ops.add("QLinearMatMul", buildQLinearMatMul);
  ops.add("ConvInteger", [](const Node &node, TensorBuilder &b) {
    return convolve(node, b, 1, 2, 3);
  });
  ops.add("QLinearConv", buildQLinearConv);
  ops.add("com.microsoft", "MatMulIntegerToFloat",
          quantizedSchema(4, "A:q B:q a_scale:f b_scale:f a_zero_point:q "
                             "b_zero_point:q bias:f"),
          buildMatMulIntegerToFloat);
  ops.add("com.microsoft", "DynamicQuantizeMatMul",
          quantizedSchema(3, "A:f B:q b_scale:f b_zero_point:q bias:f"),
          buildDynamicQuantizeMatMul);
  ops.add("com.microsoft", "QGemm",
          quantizedSchema(
              6,
              "A:q a_scale:f a_zero_point:q B:q b_scale:f "
              "b_zero_point:q C:i y_scale:f y_zero_point:q",
              {floatOr("alpha", 1.0F), intOr("transA", 0), intOr("transB", 0)}),
          buildQGemm);
}

} // namespace ingot::importer
