#include "Groups.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace ingot {

constexpr int64_t kByteBits = 8, kLaneBits = 32;

static int64_t bitsOf(Value vector) {
  return getElementTypeOrSelf(vector).getIntOrFloatBitWidth();
}

/// Unlike `withWidth`, a vector even for one lane, so that it can be recast.
static VectorType integers(Emitter &emitter, int64_t count, int64_t bits) {
  return VectorType::get(count, emitter.builder.getIntegerType(bits));
}

/// Cuts each lane off, or fills it up with zeros.
static Value withBits(Emitter &emitter, Value vector, int64_t bits) {
  VectorType type = integers(emitter, widthOf(vector), bits);
  if (bits < bitsOf(vector))
    return emitter.create<arith::TruncIOp>(type, vector);
  if (bits > bitsOf(vector))
    return emitter.create<arith::ExtUIOp>(type, vector);
  return vector;
}

Groups::Groups(Emitter &emitter, Evaluator &evaluator, const Plan &plan,
               unsigned id)
    : emitter(emitter), space(emitter.space), evaluator(evaluator), plan(plan),
      dot(plan.target->dot), node(plan.algorithm.nodes[id]),
      stage(plan.stages[id]), loop(*stage.nest.grouped()),
      ownLoop(*stage.nest.steppedBy(loop)) {}

int64_t Groups::countOf(const LoopState &state) const {
  return state.extents[loop]->constant;
}

Point Groups::step(Point loops, int64_t terms) const {
  loops[ownLoop] = loops[ownLoop] + terms;
  return loops;
}

Value Groups::splat(int64_t value, Type type) {
  Type element = getElementTypeOrSelf(type);
  auto scalar = IntegerAttr::get(
      element, APInt(64, value).trunc(element.getIntOrFloatBitWidth()));
  if (auto vector = dyn_cast<VectorType>(type))
    return emitter.constant(
        cast<TypedAttr>(DenseElementsAttr::get(vector, scalar)));
  return emitter.constant(scalar);
}

Value Groups::reinterpret(Value vector, int64_t bits) {
  if (bits == bitsOf(vector))
    return vector;
  return emitter.create<vector::BitCastOp>(
      integers(emitter, widthOf(vector) * bitsOf(vector) / bits, bits), vector);
}

/// Reads each lane's terms as one integer, in the form in which `source` stores
/// them. Returns null unless they are neighbours in memory.
Value Groups::load(const Terms &terms, unsigned &source) {
  const std::vector<Node> &nodes = plan.algorithm.nodes;
  source = terms.read.node;
  AffineMap map = terms.read.map;
  for (; !evaluator.buffers[source]; source = nodes[source].reads[0].node) {
    if (!nodes[source].isReindexing())
      return nullptr;
    map = nodes[source].reads[0].map.compose(map);
  }
  const Buffer &buffer = *evaluator.buffers[source];
  auto address = [&](int64_t term) {
    return buffer.address(space, space.apply(map, step(terms.loops, term)));
  };
  Index at = address(0), first = space.atLane(at, 0);
  for (int64_t term = 1; term < terms.count; ++term)
    if (address(term) - at != term)
      return nullptr;

  int64_t width = space.width(at), group = buffer.group();
  int64_t bits = getElementTypeOrSelf(buffer.flat()).getIntOrFloatBitWidth();
  auto read = [&](const Index &start, int64_t words, int64_t size) {
    return reinterpret(emitter.create<vector::LoadOp>(
                           integers(emitter, words * size, bits), buffer.flat(),
                           emitter.materialize(start)),
                       size * bits);
  };
  Index skipped = space.mod(first, group);
  if (group > 1 && at - first == space.lane(width) * group &&
      skipped.isConstant() && skipped.constant + terms.count <= group) {
    Value words = read(first - skipped, width, group);
    if (skipped != 0)
      words = emitter.create<arith::ShRUIOp>(
          words, splat(skipped.constant * bits, words.getType()));
    if (terms.count < group)
      words = emitter.create<arith::AndIOp>(
          words, splat((1 << terms.count * bits) - 1, words.getType()));
    return words;
  }
  if (terms.count == 1 || !llvm::isPowerOf2_64(terms.count))
    return nullptr;
  if (width == 1)
    return read(at, 1, terms.count);
  return emitter.perLane(width, [&](int64_t lane) -> Value {
    return emitter.create<vector::ExtractOp>(
        read(space.atLane(at, lane), 1, terms.count), 0);
  });
}

/// Computes the terms one by one, and joins each lane's bytes into an integer.
Value Groups::gather(const Terms &terms) {
  Values parts;
  int64_t width = 1;
  for (int64_t term = 0; term < terms.count; ++term) {
    parts.push_back(evaluator.element(
        terms.read.node, space.apply(terms.read.map, step(terms.loops, term))));
    width = std::max(width, widthOf(parts.back()));
  }
  auto bits = static_cast<int64_t>(llvm::PowerOf2Ceil(terms.count)) * kByteBits;
  Value words;
  for (auto [term, part] : llvm::enumerate(parts)) {
    Value wide = withBits(emitter,
                          emitter.create<vector::BroadcastOp>(
                              integers(emitter, width, kByteBits), part),
                          bits);
    if (!words) {
      words = wide;
      continue;
    }
    Value shift = splat(static_cast<int64_t>(term) * kByteBits, wide.getType());
    words = emitter.create<arith::OrIOp>(
        words, emitter.create<arith::ShLIOp>(wide, shift));
  }
  return words;
}

/// One operand of the instruction. Missing right factors are zeros.
Value Groups::factors(const Terms &terms, bool isLeft) {
  Emitter::Key key{&terms.read, space.apply(terms.read.map, terms.loops)};
  for (int64_t term = 1; term < terms.count; ++term)
    llvm::append_range(key.second,
                       space.apply(terms.read.map, step(terms.loops, term)));
  if (Value known = emitter.recall(key))
    return known;

  unsigned source = 0;
  Value words = load(terms, source);
  bool isReady = words && plan.holdsLeftFactors(source);
  // The other side may read the same copy.
  if (!words || (isReady && !isLeft)) {
    words = gather(terms);
    isReady = false;
  }
  int64_t factorBits = kLaneBits / dot.terms;
  if (!isReady && factorBits > kByteBits) {
    Value bytes =
        reinterpret(withBits(emitter, words, dot.terms * kByteBits), kByteBits);
    words =
        reinterpret(emitter.create<arith::ExtSIOp>(
                        integers(emitter, widthOf(bytes), factorBits), bytes),
                    kLaneBits);
  }
  words = withBits(emitter, words, kLaneBits);
  if (widthOf(words) == 1)
    words = emitter.create<vector::ExtractOp>(words, 0);
  Value result = reinterpret(emitter.broadcast(words, lanes()), factorBits);
  if (isLeft && !isReady && dot.isLeftUnsigned)
    result = emitter.create<arith::XOrIOp>(
        result, splat(Buffer::kSignBit, result.getType()));
  return emitter.remember(std::move(key), result);
}

Value Groups::addUp(const LoopState &state, const Point &loops, Value sum,
                    bool usesLeft) {
  const Node::Read &right = node.reads[node.isContraction() ? 1 : 0];
  for (int64_t done = 0; done < countOf(state); done += dot.terms) {
    Point start = step(loops, done);
    int64_t count = std::min(dot.terms, countOf(state) - done);
    Value b = factors({right, start, count}, /*isLeft=*/false);
    Value a = usesLeft ? factors({node.reads[0], start, count}, /*isLeft=*/true)
                       : splat(1, b.getType());
    Values operands = {a, b};
    if (dot.accumulates)
      operands.insert(operands.begin(), sum);
    Value result =
        emitter
            .create<LLVM::CallIntrinsicOp>(
                sum.getType(), emitter.builder.getStringAttr(dot.intrinsic),
                operands)
            ->getResult(0);
    sum = dot.accumulates ? result : evaluator.combine(node, sum, result);
  }
  return sum;
}

Value Groups::accumulate(const LoopState &state, const Point &loops,
                         Value sum) {
  return addUp(state, loops, sum, node.isContraction());
}

Value Groups::accumulateRight(const LoopState &state, const Point &loops,
                              Value sum) {
  return addUp(state, loops, sum, /*usesLeft=*/false);
}

Value Groups::correct(Value sum, Value rightSum) {
  rightSum = emitter.broadcast(rightSum, widthOf(sum));
  return emitter.create<arith::SubIOp>(
      sum, emitter.create<arith::MulIOp>(
               rightSum, splat(Buffer::kSignBit, sum.getType())));
}

Value Groups::correctAt(const Point &point, Value sum) {
  if (!isFlipped() || !stage.sumsRead)
    return sum;
  const Node::Read &sums = node.reads[*stage.sumsRead];
  Point loops = point;
  loops.resize(node.loops.size());
  return correct(sum,
                 evaluator.element(sums.node, space.apply(sums.map, loops)));
}

void Groups::copy(const LoopState &state, const Point &loops) {
  const Buffer &buffer = *evaluator.buffers[&stage - plan.stages.data()];
  Terms terms{node.reads[0], loops, countOf(state)};
  Index at = buffer.address(space, loops), first = space.atLane(at, 0);
  int64_t width = space.width(at);
  if (terms.count != buffer.group() || width == 1 ||
      at - first != space.lane(width) * terms.count ||
      space.mod(first, terms.count) != 0) {
    for (int64_t term = 0; term < terms.count; ++term)
      buffer.store(emitter, step(loops, term),
                   evaluator.evaluate(node, step(loops, term))[0]);
    return;
  }
  unsigned source = 0;
  Value words = load(terms, source);
  if (!words || plan.holdsLeftFactors(source))
    words = gather(terms);
  words = withBits(emitter, words, terms.count * kByteBits);
  if (widthOf(words) == 1)
    words = emitter.create<vector::ExtractOp>(words, 0);
  emitter.create<vector::StoreOp>(
      reinterpret(emitter.broadcast(words, width), kByteBits), buffer.flat(),
      emitter.materialize(first));
}

} // namespace ingot
