// Arithmetic, comparisons, logic and casts, each as one map.

#include "Families.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <functional>
#include <limits>

using namespace mlir;

namespace ingot::importer {

static BuildFunction unary(Scalar (*body)(Scalar)) {
  return [body](const Node &node, TensorBuilder &b) {
    return b.map(node.input(0), body);
  };
}

template <typename Op>
static Tensor buildMath(const Node &node, TensorBuilder &b) {
  return mapInFloat(b, node.input(0), [](Scalar x) { return x.apply<Op>(); });
}

/// Combines any number of inputs from left to right, a few to each map, since
/// a kernel with thousands of arguments takes minutes to compile.
static Tensor foldInputs(const Node &node, TensorBuilder &b,
                         function_ref<Scalar(Scalar, Scalar)> combine,
                         function_ref<Scalar(Scalar)> finish = {}) {
  constexpr size_t kMostOperands = 8;
  SmallVector<Tensor> operands;
  auto build = [&](bool isLast) {
    return b.mapAll(operands, [&](ArrayRef<Scalar> in) {
      Scalar all = std::accumulate(in.begin() + 1, in.end(), in[0], combine);
      return isLast && finish ? finish(all) : all;
    });
  };
  for (const Tensor &input : node.inputs()) {
    if (operands.size() == kMostOperands)
      operands = {build(/*isLast=*/false)};
    operands.push_back(input);
  }
  return build(/*isLast=*/true);
}

static BuildFunction folding(std::function<Scalar(Scalar, Scalar)> combine) {
  return [combine = std::move(combine)](const Node &node, TensorBuilder &b) {
    return foldInputs(node, b, combine);
  };
}

template <typename Float, typename Signed, typename Unsigned>
static Scalar byType(Scalar x, Scalar y) {
  if (x.type().isFloat())
    return x.apply<Float>(y);
  return x.type().isUnsigned ? x.apply<Unsigned>(y) : x.apply<Signed>(y);
}

static Tensor buildMean(const Node &node, TensorBuilder &b) {
  ElementType type = node.input(0).element(), wide = type.widened();
  auto count = static_cast<double>(node.inputs().size());
  return foldInputs(
      node, b, [&](Scalar x, Scalar y) { return x.to(wide) + y.to(wide); },
      [&](Scalar sum) { return (sum.to(wide) / count).to(type); });
}

/// Dims divide only by constants, but for the quotients that are exact.
static Outputs buildDiv(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0), y = node.input(1);
  std::optional<Shape> dividend = b.knownDims(x), divisor = b.knownDims(y);
  if (dividend && divisor && x.size() == 1 && y.size() == 1 &&
      !x.element().isFloat())
    if (auto quotient = dividend->front().exactDiv(divisor->front());
        quotient && b.require(divisor->front() - 1))
      return b.dims(b.broadcastShape(x.shape(), y.shape()), *quotient,
                    x.element());
  return folding(std::divides())(node, b);
}

static Tensor buildMod(const Node &node, TensorBuilder &b) {
  bool followsDividend = node.getInt("fmod");
  ElementType type = node.input(0).element();
  if (type.isFloat() && !followsDividend)
    refuse("attribute 'fmod' is 0, but must be 1 for {0}", type.name());
  std::optional<Shape> extents = b.knownDims(node.input(0));
  if (extents && !followsDividend && node.input(1).scalarConstant() &&
      node.constantInt(1) > 0) {
    for (Dim &extent : *extents)
      extent = extent.mod(node.constantInt(1));
    return b.dims(
        b.broadcastShape(node.input(0).shape(), node.input(1).shape()),
        *extents, type);
  }
  return b.map(node.input(0), node.input(1), [&](Scalar x, Scalar y) {
    Scalar rest = (x.to(type.widened()) % y.to(type.widened())).to(type);
    if (followsDividend || type.isUnsigned)
      return rest;
    return select((rest != 0.0) & ((rest ^ y) < 0.0), rest + y, rest);
  });
}

/// Exact, by squaring. An exponent of 64 or more overflows unless the base is
/// -1, 0 or 1, and then only its parity counts.
static Scalar integerPower(Scalar base, Scalar exponent) {
  auto hasBit = [](Scalar x, int bit) {
    return (x & x.like(1.0 * bit)) != 0.0;
  };
  Scalar bits = select((exponent < 0.0) | (exponent > 63.0),
                       (exponent & exponent.like(1.0)) + 62.0, exponent);
  Scalar one = base.like(1.0), product = one, square = base;
  for (int bit = 1; bit < 64; bit *= 2) {
    if (bit > 1)
      square = square * square;
    product = product * select(hasBit(bits, bit), square, one);
  }
  return select((exponent < 0.0) & (abs(base) != one), base.like(0.0), product);
}

static Tensor buildPow(const Node &node, TensorBuilder &b) {
  Tensor base = node.input(0), exponent = node.input(1);
  ElementType type = base.element();
  if (type.isFloat() && exponent.scalarConstant()) {
    double power = node.constantFloat(1);
    return mapInFloat(b, b.expandRank(base, exponent.rank()),
                      [&](Scalar x) { return pow(x, power); });
  }
  if (!type.isFloat() && !exponent.element().isFloat())
    return b.map(base, exponent, integerPower);
  ElementType wide =
      type.isFloat() ? type.widened() : ElementType{b.opBuilder().getF64Type()};
  return b.map(base, exponent, [&](Scalar x, Scalar y) {
    return x.to(wide).apply<math::PowFOp>(y.to(wide)).to(type);
  });
}

static Tensor buildBitShift(const Node &node, TensorBuilder &b) {
  bool isLeft = node.getChoice("direction", {"LEFT", "RIGHT"}) == "LEFT";
  return b.map(node.input(0), node.input(1), [&](Scalar x, Scalar amount) {
    Scalar shifted = isLeft ? x.apply<arith::ShLIOp>(amount)
                            : x.apply<arith::ShRUIOp>(amount);
    return select(amount < 1.0 * x.type().bits(), shifted, x.like(0.0));
  });
}

static Tensor buildIsInf(const Node &node, TensorBuilder &b) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  bool above = node.getInt("detect_positive");
  bool below = node.getInt("detect_negative");
  Tensor input = node.input(0);
  if (!above && !below)
    return b.splat(input.shape(), b.boolean(), 0);
  return b.map(input, [&](Scalar x) {
    return (above && below ? abs(x) : x) == (above ? kInfinity : -kInfinity);
  });
}

static Scalar sign(Scalar x) {
  Scalar positive = select(x > 0.0, x.like(1.0), x);
  return x.type().isUnsigned ? positive
                             : select(x < 0.0, x.like(-1.0), positive);
}

static ElementType castTarget(const Node &node, TensorBuilder &b) {
  return ElementType::fromOnnx(b.opBuilder().getContext(), node.getInt("to"));
}

static Tensor buildBitCast(const Node &node, TensorBuilder &b) {
  ElementType from = node.input(0).element(), to = castTarget(node, b);
  if (llvm::divideCeil(from.bits(), 8) != llvm::divideCeil(to.bits(), 8))
    refuse("attribute 'to' is {0}, which is not as wide as {1}", to.name(),
           from.name());
  return b.map(node.input(0), [&](Scalar x) {
    return from.isBool() || to.isBool() ? x.to(to) : x.reinterpret(to);
  });
}

static void addFunctions(OpRegistry &ops) {
  ops.add("Acos", buildMath<math::AcosOp>);
  ops.add("Acosh", buildMath<math::AcoshOp>);
  ops.add("Asin", buildMath<math::AsinOp>);
  ops.add("Asinh", buildMath<math::AsinhOp>);
  ops.add("Atan", buildMath<math::AtanOp>);
  ops.add("Atanh", buildMath<math::AtanhOp>);
  ops.add("Ceil", buildMath<math::CeilOp>);
  ops.add("Cos", buildMath<math::CosOp>);
  ops.add("Cosh", buildMath<math::CoshOp>);
  ops.add("Erf", buildMath<math::ErfOp>);
  ops.add("Exp", buildMath<math::ExpOp>);
  ops.add("Floor", buildMath<math::FloorOp>);
  ops.add("Log", buildMath<math::LogOp>);
  ops.add("Round", buildMath<math::RoundEvenOp>);
  ops.add("Sin", buildMath<math::SinOp>);
  ops.add("Sinh", buildMath<math::SinhOp>);
  ops.add("Sqrt", buildMath<math::SqrtOp>);
  ops.add("Tan", buildMath<math::TanOp>);
  ops.add("Tanh", buildMath<math::TanhOp>);
}

static void addArithmetic(OpRegistry &ops) {
  ops.add("Abs", unary(abs));
  ops.add("Neg", unary([](Scalar x) { return -x; }));
  ops.add("Reciprocal", unary([](Scalar x) { return 1 / x; }));
  ops.add("Sign", unary(sign));
  ops.add("Add", folding(std::plus()));
  ops.add("Sum", folding(std::plus()));
  ops.add("Sub", folding(std::minus()));
  ops.add("Mul", folding(std::multiplies()));
  ops.add("Div", buildDiv);
  ops.add("Max",
          folding(byType<arith::MaximumFOp, arith::MaxSIOp, arith::MaxUIOp>));
  ops.add("Min",
          folding(byType<arith::MinimumFOp, arith::MinSIOp, arith::MinUIOp>));
  ops.add("Mean", buildMean);
  ops.add("Mod", buildMod);
  ops.add("Pow", buildPow);
}

static void addLogic(OpRegistry &ops) {
  ops.add("Equal", folding(std::equal_to()));
  ops.add("Greater", folding(std::greater()));
  ops.add("GreaterOrEqual", folding(std::greater_equal()));
  ops.add("Less", folding(std::less()));
  ops.add("LessOrEqual", folding(std::less_equal()));
  ops.add("IsInf", buildIsInf);
  ops.add("IsNaN", unary([](Scalar x) { return x != x; }));
  for (std::string prefix : {"", "Bitwise"}) {
    ops.add(prefix + "And", folding(std::bit_and()));
    ops.add(prefix + "Or", folding(std::bit_or()));
    ops.add(prefix + "Xor", folding(std::bit_xor()));
    ops.add(prefix + "Not", unary([](Scalar x) { return ~x; }));
  }
  ops.add("BitShift", buildBitShift);
  ops.add("Where", [](const Node &node, TensorBuilder &b) {
    return b.map(node.input(0), node.input(1), node.input(2), select);
  });
}

void addElementwiseOps(OpRegistry &ops) {
  addFunctions(ops);
  addArithmetic(ops);
  addLogic(ops);
  ops.add("BitCast", buildBitCast);
  ops.add("Cast", [](const Node &node, TensorBuilder &b) {
    return b.cast(node.input(0), castTarget(node, b));
  });
  ops.add("CastLike", [](const Node &node, TensorBuilder &b) {
    return b.cast(node.input(0), node.input(1).element());
  });
}

} // namespace ingot::importer
