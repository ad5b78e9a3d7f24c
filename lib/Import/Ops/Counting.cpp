// A long axis is cut into chunks. Each is totalled by a thread, one thread adds
// the totals up, and then each chunk is walked again from its own start.

#include "Counting.h"

#include "../Budget.h"
#include "Families.h"
#include "ingot/Support/Constant.h"

using namespace mlir;

namespace ingot::importer {

static constexpr int64_t kChunk = 256;

/// Doubles the reach of every element, a logarithmic number of times.
static Tensor accumulateByDoubling(TensorBuilder &b, Tensor x, int64_t axis,
                                   Accumulation how) {
  int64_t length = x.dim(axis).getStatic();
  auto delayed = [&](int64_t distance) {
    Shape low(x.rank(), 0), high = low;
    (how.isReversed ? high : low)[axis] = distance;
    Tensor kept =
        b.slice(x, axis, how.isReversed ? distance : 0, length - distance);
    return padWith(b, kept, low, high, x.element().attr(how.isProduct));
  };
  if (how.isExclusive && length > 0)
    x = delayed(1);
  for (int64_t distance = 1; distance < length; distance *= 2)
    x = how.isProduct ? b.mul(x, delayed(distance))
                      : b.add(x, delayed(distance));
  return x;
}

/// Along the middle one of three axes.
static Tensor accumulateInChunks(TensorBuilder &b, Tensor x, Accumulation how) {
  Dim outer = x.dim(0), length = x.dim(1), inner = x.dim(2);
  ElementType type = x.element();
  // A chunk's product could overflow where the running one has reached zero.
  bool isWhole = (how.isProduct && type.isFloat()) || b.shows(kChunk - length);
  Dim chunks = isWhole ? 1 : length.ceilDiv(kChunk);

  Routine r(b, how.isProduct ? "cumprod" : "cumsum");
  Buffer in = r.input(x), out = r.output(x.shape(), type);
  auto identity = [&] { return r.constant(type, how.isProduct); };
  auto add = [&](Variable total, Scalar term) {
    total.set(how.isProduct ? *total * term : *total + term);
  };
  auto place = [&](ArrayRef<Scalar> at, Scalar step) {
    return std::array{at[0], how.isReversed ? r.index(length - 1) - step : step,
                      at[2]};
  };

  std::optional<Buffer> starts;
  if (!isWhole) {
    starts = r.temporary({outer, chunks, inner}, type);
    r.parallel({outer, Dim::max(chunks - 1, 0), inner},
               [&](ArrayRef<Scalar> at) {
                 Variable total = r.variable(identity());
                 r.loopOverChunk(at[1], kChunk, length, [&](Scalar step) {
                   add(total, in.at(place(at, step)));
                 });
                 starts->set({at[0], at[1] + 1.0, at[2]}, *total);
               });
    r.parallel(outer, inner, [&](Scalar i, Scalar j) {
      Variable total = r.variable(identity());
      r.loop(Dim(0), chunks, [&](Scalar chunk) {
        r.when(chunk > 0.0, [&] { add(total, starts->at({i, chunk, j})); });
        starts->set({i, chunk, j}, *total);
      });
    });
  }
  r.parallel({outer, chunks, inner}, [&](ArrayRef<Scalar> at) {
    Variable total = r.variable(starts ? starts->at(at) : identity());
    auto advance = [&](Scalar step) {
      Scalar before = *total;
      add(total, in.at(place(at, step)));
      out.set(place(at, step), how.isExclusive ? before : *total);
    };
    if (isWhole)
      r.loop(Dim(0), length, advance);
    else
      r.loopOverChunk(at[1], kChunk, length, advance);
  });
  return r.finish().front();
}

Tensor accumulate(TensorBuilder &b, Tensor x, int64_t axis, Accumulation how) {
  // Up to here the few maps of doubling fuse with their neighbours.
  constexpr int64_t kLongestDoubled = 16;
  Dim length = x.dim(axis);
  if (length.isStatic() && length.getStatic() <= kLongestDoubled)
    return accumulateByDoubling(b, x, axis, how);
  Tensor lines = b.restate(x, {product(x.shape().take_front(axis)), length,
                               product(x.shape().drop_front(axis + 1))});
  return b.restate(accumulateInChunks(b, lines, how), x.shape());
}

Scalar countsToOffsets(Routine &r, Buffer counts, Dim parts) {
  Variable total = r.variable(r.index(0));
  r.loop(Dim(0), parts, [&](Scalar part) {
    Scalar count = counts.at(part);
    counts.set(part, *total);
    total.set(*total + count);
  });
  return *total;
}

Tensor nonzeroPositions(const Node &node, TensorBuilder &b, Tensor vector,
                        StringRef name, bool isConstant) {
  Dim length = vector.dim(0), chunks = length.ceilDiv(kChunk);
  if (length == 0)
    return b.splat(length, b.int64(), 0);
  vector = b.cast(vector, b.boolean());

  Routine count(b, "count");
  Buffer flags = count.input(vector), offsets = count.output(chunks, b.int64());
  count.parallel(chunks, [&](Scalar chunk) {
    Variable found = count.variable(count.index(0));
    count.loopOverChunk(chunk, kChunk, length, [&](Scalar i) {
      found.set(*found + flags.at(i).to(b.int64()));
    });
    offsets.set(chunk, *found);
  });
  count.output(Dim(1), b.int64())
      .set(count.index(0), countsToOffsets(count, offsets, chunks));
  SmallVector<Tensor> counted = count.finish();
  int64_t typical = std::max<int64_t>(length.typical() / 2, 1);
  Dim total = isConstant && Budget::of(b).prefersEvaluating(counted[1].value)
                  ? cast<IntegerAttr>(
                        ConstantData(node.evaluate(counted[1], name)).at(0))
                        .getInt()
                  : b.bindExtents(counted[1], name, typical).front();

  Routine r(b, "compact");
  flags = r.input(vector);
  offsets = r.input(counted[0]);
  Buffer positions = r.output(total, b.int64());
  r.parallel(chunks, [&](Scalar chunk) {
    Variable next = r.variable(offsets.at(chunk));
    r.loopOverChunk(chunk, kChunk, length, [&](Scalar i) {
      r.when(flags.at(i), [&] {
        positions.set(*next, i);
        next.set(*next + 1.0);
      });
    });
  });
  return r.finish().front();
}

template <bool IsProduct>
static Tensor buildCumulative(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0);
  Accumulation how{.isProduct = IsProduct,
                   .isExclusive = node.getInt("exclusive") != 0,
                   .isReversed = node.getInt("reverse") != 0};
  int64_t axis = normalizeAxis(node.constantInt(1), x.rank());
  return b.cast(accumulate(b, b.widen(x), axis, how), x.element());
}

void addCountingOps(OpRegistry &ops) {
  ops.add("CumProd", buildCumulative<true>);
  ops.add("CumSum", buildCumulative<false>);
}

} // namespace ingot::importer
