// The random ops. Each node draws a key whenever it runs, and an element is a
// function of that key and of its own position:
//
//   uniform = map(ingot.draw, iota) { threefry }
//
// Only the draw has an effect. The rest fuses, and may be repeated or shared
// among threads without changing a number.

#include "Families.h"
#include "ingot/Import/Routine.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <array>
#include <bit>
#include <cmath>
#include <numbers>

using namespace mlir;

namespace ingot::importer {

using Words = std::array<Scalar, 2>;
using Seed = std::optional<uint32_t>;

static Scalar shiftLeft(Scalar x, double count) {
  return x.apply<arith::ShLIOp>(x.like(count));
}

static Scalar shiftRight(Scalar x, double count) {
  return x.apply<arith::ShRUIOp>(x.like(count));
}

static Words halves(Scalar x) {
  ElementType word{IntegerType::get(x.value().getContext(), 32), true};
  return {x.to(word), shiftRight(x, 32).to(word)};
}

/// Threefry-2x32-20, from Salmon et al., "Parallel random numbers: as easy as
/// 1, 2, 3". It needs no wide product, and so vectorises on every target.
static Words threefry(const Words &key, const Words &counter) {
  constexpr std::array kRotations = {13, 15, 26, 6, 17, 29, 16, 24};
  constexpr int kRounds = 20, kRoundsPerKey = 4;
  constexpr double kParity = 0x1BD11BDA;
  std::array keys = {key[0], key[1], key[0] ^ key[1] ^ key[0].like(kParity)};
  Scalar x = counter[0] + keys[0], y = counter[1] + keys[1];
  for (int round = 1; round <= kRounds; ++round) {
    int rotation = kRotations[(round - 1) % kRotations.size()];
    x = x + y;
    y = x ^ (shiftLeft(y, rotation) | shiftRight(y, 32 - rotation));
    if (round % kRoundsPerKey != 0)
      continue;
    int step = round / kRoundsPerKey;
    x = x + keys[step % 3];
    y = y + keys[(step + 1) % 3] + static_cast<double>(step);
  }
  return {x, y};
}

/// As many of the bits as `type` holds exactly, as a fraction of 1.
static Scalar toFraction(const Words &bits, ElementType type) {
  auto leading = [&](Scalar word, int count) {
    // Targets convert signed integers faster.
    return shiftRight(word, 32 - count).to({word.type().type}).to(type);
  };
  if (!type.type.isF64())
    return leading(bits[0], 24) * 0x1p-24;
  return leading(bits[0], 27) * 0x1p-27 + leading(bits[1], 26) * 0x1p-53;
}

/// Numbers from 0 up to, but without, 1. They have at least 32 bits.
static Tensor drawUniform(TensorBuilder &b, ArrayRef<Dim> shape,
                          ElementType type, Seed seed) {
  OpBuilder &builder = b.opBuilder();
  Type integer = b.int64().type;
  Tensor draw{DrawOp::create(builder, b.location(), tensorType({}, integer),
                             /*repeatable=*/seed.has_value())};
  // `b.iota` would make a table of a static shape.
  Tensor positions{IotaOp::create(builder, b.location(),
                                  tensorType(checkedSize(shape), integer), 0)};
  Tensor flat = b.map(draw, positions, [&](Scalar number, Scalar position) {
    Words key = halves(number);
    key[1] = key[1] + static_cast<double>(seed.value_or(0));
    return toFraction(threefry(key, halves(position)), type.widened());
  });
  return b.reshape(flat, shape);
}

static Seed readSeed(const Node &node) {
  if (!node.has("seed"))
    return std::nullopt;
  return std::bit_cast<uint32_t>(static_cast<float>(node.getFloat("seed")));
}

static ElementType resultType(const Node &node, TensorBuilder &b) {
  if (!node.has("dtype"))
    return node.input(0).element();
  return ElementType::fromOnnx(b.opBuilder().getContext(),
                               node.getInt("dtype"));
}

static ElementType floatResultType(const Node &node, TensorBuilder &b) {
  ElementType type = resultType(node, b);
  if (!type.isFloat())
    refuse("the result would be {0}, but attribute 'dtype' must name a float "
           "type",
           type.name());
  return type;
}

static Shape resultShape(const Node &node) {
  return node.has("shape") ? toShape(node.getInts("shape"))
                           : Shape(node.input(0).shape());
}

static Tensor buildUniform(const Node &node, TensorBuilder &b) {
  ElementType type = floatResultType(node, b);
  double low = node.getFloat("low"), high = node.getFloat("high");
  if (!(low <= high) || std::isinf(high - low))
    refuse("attributes 'low' and 'high' are {0} and {1}, but must be finite "
           "and in order",
           low, high);
  return b.map(drawUniform(b, resultShape(node), type, readSeed(node)),
               [&](Scalar u) {
                 // In halves, since the width itself may overflow.
                 Scalar half = u * ((high - low) / 2);
                 Scalar y = (half + low + half).to(type);
                 // Rounding can reach `high`, which is outside the range.
                 return select(y < high, y, y.like(low));
               });
}

/// The Box-Muller transform.
static Tensor buildNormal(const Node &node, TensorBuilder &b) {
  ElementType type = floatResultType(node, b);
  double mean = node.getFloat("mean"), scale = node.getFloat("scale");
  Tensor first = drawUniform(b, resultShape(node), type, readSeed(node));
  Tensor second = drawUniform(b, first.shape(), type, readSeed(node));
  return b.map(first, second, [&](Scalar u, Scalar v) {
    Scalar radius = sqrt(log(1 - u) * -2.0);
    Scalar cosine = (v * (2 * std::numbers::pi)).apply<math::CosOp>();
    return (radius * cosine * scale + mean).to(type);
  });
}

static Tensor buildBernoulli(const Node &node, TensorBuilder &b) {
  Tensor chances = node.input(0);
  ElementType type = resultType(node, b);
  return b.map(
      drawUniform(b, chances.shape(), chances.element(), readSeed(node)),
      chances,
      [&](Scalar u, Scalar p) { return (u < p.to(u.type())).to(type); });
}

/// For each of `fractions`, the first class at which the running sum of its
/// row's `weights` exceeds that share of their total.
static Tensor pickClasses(TensorBuilder &b, Tensor weights, Tensor fractions,
                          ElementType type) {
  Dim rows = weights.dim(0), classes = weights.dim(1);
  Routine r(b, "multinomial");
  Buffer weight = r.input(weights), fraction = r.input(fractions);
  Buffer picked = r.output(fractions.shape(), type);
  Buffer sums = r.temporary(weights.shape(), fractions.element());
  r.parallel(rows, [&](Scalar row) {
    Variable sum = r.variable(r.constant(sums.element(), 0));
    r.loop(Dim(0), classes, [&](Scalar i) {
      sum.set(*sum + weight.at({row, i}).to(sums.element()));
      sums.set({row, i}, *sum);
    });
    r.check(*sum > 0.0, "a row has NaN, or no class that can be drawn");
  });
  r.parallel(rows, fractions.dim(1), [&](Scalar row, Scalar sample) {
    Scalar last = r.index(classes - 1);
    Scalar goal = fraction.at({row, sample}) * sums.at({row, last});
    Variable low = r.variable(r.index(0)), high = r.variable(last);
    r.loopWhile([&] { return *low < *high; },
                [&] {
                  Scalar middle = shiftRight(*low + *high, 1);
                  r.when(
                      sums.at({row, middle}) > goal, [&] { high.set(middle); },
                      [&] { low.set(middle + 1.0); });
                });
    picked.set({row, sample}, *low);
  });
  return r.finish().front();
}

static Tensor buildMultinomial(const Node &node, TensorBuilder &b) {
  Tensor logits = b.widen(node.input(0));
  if (logits.rank() != 2 || !b.require(logits.dim(1) - 1))
    refuse("{0} has the shape {1}, but must be a matrix with a column",
           node.describeInput(0), listed(logits.shape()));
  ElementType type = resultType(node, b);
  if (type.isFloat() || type.isUnsigned || type.bits() < 32)
    refuse("attribute 'dtype' is {0}, but must be int32 or int64", type.name());
  Tensor weights = b.map(
      logits, b.reduce(logits, Combiner::Max, 1), [](Scalar x, Scalar most) {
        return select((x == most) & (x > 0.0), x.like(1.0), exp(x - most));
      });
  Tensor fractions = drawUniform(b, {logits.dim(0), node.getInt("sample_size")},
                                 {b.opBuilder().getF64Type()}, readSeed(node));
  return pickClasses(b, weights, fractions, type);
}

static Outputs buildDropout(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0);
  Tensor isTraining =
      node.hasInput(2) ? scalarInput(node, b, 2) : b.splat({}, b.boolean(), 0);
  if (isTraining.scalarConstant() == b.boolean().attr(0))
    return {x, b.splat(x.shape(), node.opset() < 10 ? x.element() : b.boolean(),
                       1)};

  ElementType wide = x.element().widened();
  Tensor given =
      node.hasInput(1) ? scalarInput(node, b, 1) : b.splat({}, wide, 0.5);
  Tensor ratio = b.map(isTraining, given, [&](Scalar trains, Scalar r) {
    Scalar share = r.to(wide);
    return select(trains, share, share.like(0.0));
  });
  Seed seed;
  if (node.has("seed"))
    seed = node.getInt("seed") ^ (node.getInt("seed") >> 32);
  Tensor mask = b.map(drawUniform(b, x.shape(), wide, seed), ratio,
                      [](Scalar u, Scalar r) { return u >= r; });
  return {b.map(x, mask, ratio,
                [&](Scalar a, Scalar keeps, Scalar r) {
                  return select(keeps, a.to(wide) / (1 - r), r.like(0.0))
                      .to(x.element());
                }),
          mask};
}

void addRandomOps(OpRegistry &ops) {
  ops.add("Bernoulli", buildBernoulli);
  ops.add("Dropout", buildDropout);
  ops.add("Multinomial", buildMultinomial);
  ops.add("RandomNormal", buildNormal);
  ops.add("RandomNormalLike", buildNormal);
  ops.add("RandomUniform", buildUniform);
  ops.add("RandomUniformLike", buildUniform);
}

} // namespace ingot::importer
