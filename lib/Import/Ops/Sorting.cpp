// A merge sort. Short runs are sorted by insertion, and then merged in passes.
// In each pass a thread makes one piece of a merged run, after a binary search
// for where that piece starts in the two halves.

#include "Sorting.h"

#include "Families.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <bit>
#include <cmath>

using namespace mlir;

namespace ingot::importer {

/// The items that one thread sorts or merges.
static constexpr int64_t kPiece = 32;

static ElementType signedType(Scalar x, unsigned bits) {
  return {IntegerType::get(x.value().getContext(), bits)};
}

Scalar sortKey(Scalar x) {
  ElementType source = x.type();
  ElementType type = signedType(x, std::max(source.bits(), 32U));
  if (!source.isFloat() && (!source.isUnsigned || source.bits() < 32))
    return x.to(type);
  Scalar bits = x.to(source.widened()).reinterpret(type);
  Scalar sign = bits.like(-std::ldexp(1, static_cast<int>(type.bits()) - 1));
  if (!source.isFloat())
    return bits ^ sign;
  return select(x != x, ~sign, select(bits < 0.0, sign - bits, bits));
}

Scalar packKey(Scalar key, Scalar position) {
  return key.to(position.type()) * 0x1p32 + position;
}

Scalar packedPosition(Scalar packed) {
  return packed & packed.like(0x1p32 - 1);
}

static void sortPieces(Routine &r, const Sort &sort, Buffer runs) {
  r.parallel(sort.rows, sort.length.ceilDiv(kPiece), [&](Scalar row, Scalar n) {
    Scalar side = r.index(0), first = n * r.index(kPiece);
    Scalar end = atMost(first + r.index(kPiece), r.index(sort.length));
    r.loop(first, end, [&](Scalar position) {
      Scalar item = sort.item(row, position);
      // What is not among the kept drops into the slot after them.
      Variable slot = r.variable(atMost(position, first + r.index(sort.keep)));
      auto before = [&] { return runs.at({side, row, *slot - 1.0}); };
      r.loopWhile(
          [&] {
            return r.both(*slot > first,
                          [&] { return sort.precedes(row, item, before()); });
          },
          [&] {
            runs.set({side, row, *slot}, before());
            slot.set(*slot - 1.0);
          });
      runs.set({side, row, *slot}, item);
    });
  });
}

/// Makes piece `n` of `row` in the pass that merges runs of `kPiece << pass`.
static void mergePiece(Routine &r, const Sort &sort, Buffer runs, Scalar pass,
                       Scalar row, Scalar n) {
  Scalar from = pass & r.index(1), to = 1 - from;
  Scalar width = r.index(kPiece).apply<arith::ShLIOp>(pass);
  Scalar length = r.index(sort.length), keep = r.index(sort.keep);
  Scalar start = n * r.index(kPiece);
  Scalar left = start & (width * -2.0), right = left + width;
  Scalar lefts = atMost(length - left, atMost(width, keep));
  Scalar rights = atMost(atLeast(length - right, 0.0), atMost(width, keep));
  Scalar first = start - left;
  Scalar end = atMost(first + r.index(kPiece), atMost(lefts + rights, keep));
  auto read = [&](Scalar position) { return runs.at({from, row, position}); };

  r.when(first < end, [&] {
    // How many of the `first` items before this piece the left run gives.
    Variable taken = r.variable(atLeast(first - rights, 0.0));
    Variable most = r.variable(atMost(first, lefts));
    r.loopWhile([&] { return *taken < *most; },
                [&] {
                  Scalar mid =
                      (*taken + *most).apply<arith::ShRUIOp>(r.index(1));
                  Scalar isTaken = sort.precedes(
                      row, read(left + mid), read(right + first - 1.0 - mid));
                  taken.set(select(isTaken, mid + 1.0, *taken));
                  most.set(select(isTaken, *most, mid));
                });
    r.loop(first, end, [&](Scalar rank) {
      Scalar i = *taken, j = rank - i;
      Scalar x = read(select(i < lefts, left + i, left));
      Scalar y = read(select(j < rights, right + j, left));
      Scalar isLeft = (j >= rights) | ((i < lefts) & sort.precedes(row, x, y));
      runs.set({to, row, left + rank}, select(isLeft, x, y));
      taken.set(i + isLeft.to(i.type()));
    });
  });
}

std::function<Scalar(Scalar, Scalar)> sortRows(Routine &r, const Sort &sort) {
  Dim pieces = sort.length.ceilDiv(kPiece);
  Scalar last = atLeast(r.index(pieces - 1), 0.0);
  Scalar passes = 64 - last.apply<math::CountLeadingZerosOp>();
  // The passes go back and forth between two sides.
  Buffer runs = r.temporary({2, sort.rows, sort.length}, last.type());
  sortPieces(r, sort, runs);
  if (pieces != 1)
    r.loop(Dim(0), passes, [&](Scalar pass) {
      r.parallel(sort.rows, pieces, [&](Scalar row, Scalar n) {
        mergePiece(r, sort, runs, pass, row, n);
      });
    });
  return [runs, side = passes & r.index(1)](Scalar row, Scalar rank) {
    return runs.at({side, row, rank});
  };
}

/// `lowestPositions`, looking only at the `groups` of each row, which have
/// `size` keys each, and at the keys after the last whole group.
static Tensor sortCandidates(TensorBuilder &b, Tensor matrix, Dim keep,
                             Tensor groups = {}, int64_t size = 1) {
  Dim rows = matrix.dim(0), length = matrix.dim(1);
  Dim chosen = groups ? groups.dim(1) * size : 0;
  Dim rest = groups ? length.mod(size) : length;
  bool packs = matrix.element().bits() == 32 && b.require(UINT32_MAX - length);

  Routine r(b, "sort");
  Buffer keys = r.input(matrix), result = r.output({rows, keep}, b.int64());
  std::optional<Buffer> numbers;
  if (groups)
    numbers = r.input(groups);
  auto item = [&](Scalar row, Scalar i) {
    Variable at = r.variable(i + r.index(length - rest - chosen));
    if (numbers)
      r.when(i < r.index(chosen), [&] {
        Scalar each = r.index(size);
        at.set(numbers->at({row, i / each}) * each + i % each);
      });
    return packs ? packKey(keys.at({row, *at}), *at) : *at;
  };
  auto precedes = [&](Scalar row, Scalar i, Scalar j) {
    if (packs)
      return i < j;
    Scalar x = keys.at({row, i}), y = keys.at({row, j});
    return (x < y) | ((x == y) & (i < j));
  };
  auto sorted = sortRows(r, {rows, chosen + rest, keep, item, precedes});
  r.parallel(rows, keep, [&](Scalar row, Scalar rank) {
    Scalar found = sorted(row, rank);
    result.set({row, rank}, packs ? packedPosition(found) : found);
  });
  return r.finish().front();
}

/// The `keep` lowest keys lie in the `keep` groups with the lowest minima, and
/// minima vectorise. With groups of √(n / keep) both sorts are √(n * keep)
/// long.
Tensor lowestPositions(TensorBuilder &b, Tensor keys, Dim keep) {
  constexpr int64_t kLeastGroup = 4, kDynamicGroup = 32;
  Dim rows = keys.dim(0), length = keys.dim(1);
  double ratio = static_cast<double>(std::max<int64_t>(length.typical(), 0)) /
                 static_cast<double>(std::max<int64_t>(keep.typical(), 1));
  auto size = static_cast<int64_t>(
      std::bit_floor(static_cast<uint64_t>(std::sqrt(2 * ratio))));
  // A typical extent may be far from the real one.
  if (!length.isStatic() && keep != length)
    size = std::max(size, kDynamicGroup);
  if (size < kLeastGroup || (length.isStatic() && length.getStatic() <= kPiece))
    return sortCandidates(b, keys, keep);
  Dim count = length.floorDiv(size);
  Tensor grouped =
      b.restate(b.slice(keys, 1, 0, count * size), {rows, count, size});
  Tensor minima = b.restate(b.reduce(grouped, Combiner::Min, 2), {rows, count});
  return sortCandidates(b, keys, keep,
                        sortCandidates(b, minima, Dim::min(keep, count)), size);
}

} // namespace ingot::importer
