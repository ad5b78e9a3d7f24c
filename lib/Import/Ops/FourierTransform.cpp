// A transform takes one of three forms, by its length:
//
//   short               one product with a table
//   of small factors    a product for each, with twiddles between them
//                       (Cooley-Tukey)
//   other, or dynamic   a convolution with a chirp, through transforms of a
//                       length that has such factors (Bluestein)
//
// Angles are reduced as integers, and their cosines are taken in float64.

#include "FourierTransform.h"

#include "../Budget.h"
#include "Families.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <numbers>

using namespace mlir;

namespace ingot::importer {

/// The most entries in a product's table.
static constexpr int64_t kLargestTable = 3 << 16;
/// Factors are gathered into radices of up to this, unless one is larger.
static constexpr int64_t kLargestRadix = 64;
/// So short a product has little arithmetic, and can afford float64.
static constexpr int64_t kLongestInDouble = 16;

/// cos(2π (turns / period + quarters / 4)), which is exact where it is 0.
static Scalar cosine(Scalar turns, Dim period, Scalar quarters) {
  Scalar whole = turns.likeDim(period);
  Scalar phase = abs(turns % whole * 4.0 + quarters * whole);
  ElementType real{Float64Type::get(turns.value().getContext())};
  Scalar angle = phase.to(real) / whole.to(real) * (std::numbers::pi / 2);
  return select(phase % (whole * 2.0) == whole, angle.like(0.0),
                angle.apply<math::CosOp>());
}

/// Splits `length` into radices of like size, if its factors are small enough.
static std::optional<Shape> findRadices(int64_t length) {
  Ints primes;
  for (int64_t factor = 2; length > 1;) {
    if (4 * factor * factor > kLargestTable)
      return std::nullopt;
    if (length % factor != 0) {
      ++factor;
      continue;
    }
    primes.push_back(factor);
    length /= factor;
  }
  for (size_t count = 1;; ++count) {
    Ints radices(count, 1);
    for (int64_t prime : llvm::reverse(primes))
      *llvm::min_element(radices) *= prime;
    if (llvm::all_of(radices, [&](int64_t radix) {
          return radix <= kLargestRadix || llvm::is_contained(primes, radix);
        })) {
      llvm::sort(radices);
      return toShape(radices);
    }
  }
}

/// Radices whose product is at least `length`.
static Shape coveringRadices(Dim length) {
  if (length.isStatic())
    return *findRadices(
        static_cast<int64_t>(llvm::PowerOf2Ceil(length.getStatic())));
  // A Dim has no square root, but every tangent to one lies above it.
  constexpr int64_t kLargestRoot = 1 << 12;
  Dim root = length;
  for (int64_t at = 4; at <= kLargestRoot; at *= 4)
    root = Dim::min(root, (length + at * at).ceilDiv(2 * at));
  return {root, root};
}

namespace {

class Transformer {
public:
  Transformer(const Node &node, TensorBuilder &b, ElementType type)
      : node(node), b(b), type(type) {}

  Tensor directly(Tensor x, const FourierTransform &transform);
  Tensor inStages(Tensor x, ArrayRef<Dim> radices, bool isInverse);
  Tensor byChirp(Tensor x, const FourierTransform &transform);

private:
  Tensor stored(Tensor x);
  Tensor table(ArrayRef<Dim> shape,
               function_ref<Scalar(ArrayRef<Scalar> at)> entry);
  Tensor roots(ArrayRef<Dim> shape, Dim period, bool isInverse);
  Tensor multiply(Tensor x, Tensor y, int64_t partAxis);

  const Node &node;
  TensorBuilder &b;
  ElementType type;
};

} // namespace

/// Folding would leave a large table to each run, as it does a broadcast.
Tensor Transformer::stored(Tensor x) {
  return isStatic(x.shape()) && Budget::of(b).prefersEvaluating(x.value)
             ? b.constant(node.evaluate(x, "a table"))
             : x;
}

Tensor Transformer::table(ArrayRef<Dim> shape,
                          function_ref<Scalar(ArrayRef<Scalar>)> entry) {
  SmallVector<Tensor> positions;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis)
    positions.push_back(b.iota(shape, axis));
  return b.mapAll(positions,
                  [&](ArrayRef<Scalar> at) { return entry(at).to(type); });
}

/// `[n, part of n, k, part of k]`: what each part of the signal's element `n`
/// adds to each part of bin `k`.
Tensor Transformer::roots(ArrayRef<Dim> shape, Dim period, bool isInverse) {
  return table(shape, [&](ArrayRef<Scalar> at) {
    Scalar turns = at[0] * at[2];
    return cosine(isInverse ? turns : -turns, period, at[1] - at[3]);
  });
}

/// The complex product of tensors of one rank. `x` may be real.
Tensor Transformer::multiply(Tensor x, Tensor y, int64_t partAxis) {
  if (x.dim(partAxis) == 1)
    return b.mul(x, y);
  auto part = [&](Tensor z, int64_t i) { return b.slice(z, partAxis, i, 1); };
  return b.mapAll({part(x, 0), part(x, 1), part(y, 0), part(y, 1),
                   b.iota(y.shape(), partAxis)},
                  [](ArrayRef<Scalar> in) {
                    Scalar isReal = in[4] == 0.0;
                    return in[0] * select(isReal, in[2], in[3]) +
                           in[1] * select(isReal, -in[3], in[2]);
                  });
}

Tensor Transformer::directly(Tensor x, const FourierTransform &transform) {
  Dim depth = x.dim(1) * x.dim(2), width = transform.bins * transform.parts;
  Tensor weights = roots({x.dim(1), x.dim(2), transform.bins, transform.parts},
                         transform.length, transform.isInverse);
  Tensor y = b.matmul(b.reshape(x, {x.dim(0), depth}),
                      stored(b.reshape(weights, {depth, width})));
  return b.reshape(y, {x.dim(0), transform.bins, transform.parts});
}

/// A stage takes `[rows, parts, radix * rest]` to `[rows * radix, 2, rest]`,
/// which are the signals of the next. It multiplies from the left, so nothing
/// is transposed until the end, where the bins' digits are in reverse.
Tensor Transformer::inStages(Tensor x, ArrayRef<Dim> radices, bool isInverse) {
  Dim signals = x.dim(0), rows = signals, parts = x.dim(2);
  Dim length = product(radices);
  x = padWith(b, b.transpose(x, {0, 2, 1}), {0, 0, 0},
              {0, 0, length - x.dim(1)}, type.attr(0));
  for (auto [stage, radix] : llvm::enumerate(radices.drop_back())) {
    Dim rest = product(radices.drop_front(stage + 1)), period = radix * rest;
    Tensor weights = b.transpose(
        roots({radix, parts, radix, 2}, radix, isInverse), {2, 3, 1, 0});
    x = b.matmul(stored(b.reshape(weights, {1, radix * 2, parts * radix})),
                 b.reshape(x, {rows, parts * radix, rest}));
    Tensor twiddles = table({1, radix, 2, rest}, [&](ArrayRef<Scalar> at) {
      Scalar turns = at[1] * at[3];
      return cosine(isInverse ? turns : -turns, period, -at[2]);
    });
    x = multiply(b.reshape(x, {rows, radix, 2, rest}), stored(twiddles), 2);
    rows = rows * radix;
    parts = 2;
  }
  Dim last = radices.back();
  Tensor weights =
      b.transpose(roots({last, parts, last, 2}, last, isInverse), {1, 0, 2, 3});
  x = b.matmul(b.reshape(x, {rows, parts * last}),
               stored(b.reshape(weights, {parts * last, last * 2})));

  Ints order = axisRange(0, std::ssize(radices) + 2);
  std::reverse(order.begin() + 1, order.end() - 1);
  x = b.transpose(b.reshape(x, joined({signals, radices, Dim(2)})), order);
  return b.reshape(x, {signals, length, 2});
}

/// Since 2nk = n² + k² - (k - n)², the transform is w · ((x · w) ∗ conj(w)) for
/// the chirp w[n] = exp(∓πi n² / length).
Tensor Transformer::byChirp(Tensor x, const FourierTransform &transform) {
  Dim length = transform.length;
  Shape radices = coveringRadices(length * 2);
  Dim padded = product(radices);
  auto chirp = [&](Scalar n, Scalar part, bool isConjugate) {
    return cosine(transform.isInverse == isConjugate ? -n * n : n * n,
                  length * 2, -part);
  };
  Tensor w = stored(table({1, length, 2}, [&](ArrayRef<Scalar> at) {
    return chirp(at[1], at[2], /*isConjugate=*/false);
  }));
  Tensor filter = table({1, padded, 2}, [&](ArrayRef<Scalar> at) {
    Scalar distance = atMost(at[1], at[1].likeDim(padded) - at[1]);
    Scalar value = chirp(distance, at[2], /*isConjugate=*/true);
    // The middle meets no wanted bin, and would only add rounding errors.
    return select(distance < distance.likeDim(length),
                  value / value.likeDim(padded), value.like(0.0));
  });
  filter = stored(inStages(filter, radices, /*isInverse=*/false));

  x = multiply(x, b.slice(w, 1, 0, x.dim(1)), 2);
  x = multiply(inStages(x, radices, /*isInverse=*/false), filter, 2);
  x = inStages(x, radices, /*isInverse=*/true);
  return multiply(b.slice(x, 1, 0, length), w, 2);
}

static Tensor transformUnscaled(const Node &node, TensorBuilder &b,
                                Tensor signals,
                                const FourierTransform &transform) {
  ElementType given = signals.element(), wide{b.opBuilder().getF64Type()};
  std::optional<Shape> radices;
  if (transform.length.isStatic()) {
    int64_t length = transform.length.getStatic();
    Dim entries = signals.dim(2) * length * transform.bins * transform.parts;
    ElementType type = length <= kLongestInDouble ? wide : given;
    if (entries.getStatic() <= kLargestTable)
      return Transformer(node, b, type)
          .directly(b.cast(signals, type), transform);
    radices = findRadices(length);
  }
  if (radices)
    return Transformer(node, b, given)
        .inStages(signals, *radices, transform.isInverse);
  // Its errors are those of three transforms, and reach bins that should be 0.
  return Transformer(node, b, wide).byChirp(b.cast(signals, wide), transform);
}

Tensor applyTransform(const Node &node, TensorBuilder &b, Tensor signals,
                      const FourierTransform &transform) {
  Tensor y = transformUnscaled(node, b, signals, transform);
  y = b.slice(b.slice(y, 1, 0, transform.bins), 2, 0, transform.parts);
  if (transform.isInverse)
    y = b.map(y, [&](Scalar a) { return a / a.likeDim(transform.length); });
  return b.cast(y, signals.element());
}

} // namespace ingot::importer
