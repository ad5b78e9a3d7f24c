#include "ingot/Schedule/Analysis.h"

#include "ingot/Support/Constant.h"
#include "ingot/Support/Limits.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace ingot {

Access sourceOf(const Algorithm &algorithm, const Node::Read &read) {
  Access access{read.node, read.map};
  while (algorithm.nodes[access.node].isReindexing()) {
    const Node::Read &next = algorithm.nodes[access.node].reads[0];
    access = {next.node, next.map.compose(access.map)};
  }
  return access;
}

std::vector<Access> accessesThrough(const Algorithm &algorithm,
                                    ArrayRef<Node::Read> reads) {
  std::vector<Access> accesses;
  DenseSet<std::pair<unsigned, AffineMap>> seen;
  auto add = [&](ArrayRef<Node::Read> operands, AffineMap position) {
    for (const Node::Read &read : operands) {
      if (!read.map)
        continue;
      AffineMap map = position ? read.map.compose(position) : read.map;
      if (seen.insert({read.node, map}).second)
        accesses.push_back({read.node, map});
    }
  };
  add(reads, {});
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
  for (size_t i = 0; i < accesses.size(); ++i)
    if (const Node &node = algorithm.nodes[accesses[i].node];
        !node.isReduction())
      add(node.reads, accesses[i].map);
  return accesses;
}

std::vector<Access> accessesOf(const Algorithm &algorithm, unsigned stage) {
  return accessesThrough(algorithm, algorithm.nodes[stage].reads);
}

bool isAlignedWithOutput(const Algorithm &algorithm, unsigned stage) {
  ArrayRef<Dim> shape = algorithm.nodes[stage].shape;
  if (shape != ArrayRef(algorithm.nodes.back().shape))
    return false;
  bool isRead = false;
  for (auto [node, map] : accessesOf(algorithm, algorithm.root())) {
    if (node != stage)
      continue;
    isRead = true;
    for (auto [axis, expr] : llvm::enumerate(map.getResults()))
      if (shape[axis] != 1 && expr != getAffineDimExpr(axis, map.getContext()))
        return false;
  }
  return isRead;
}

Dim strideOf(const Algorithm &algorithm, const Access &access, unsigned loop) {
  const Node &node = algorithm.nodes[access.node];
  if (node.rank() == 0)
    return 0;
  SmallVector<int64_t> loops(access.map.getNumDims());
  SmallVector<int64_t> before = access.map.compose(loops);
  loops[loop] = 1;
  Shape strides = node.buffer ? node.strides : contiguousStrides(node.shape);
  Dim distance;
  for (auto [from, to, stride] :
       llvm::zip(before, access.map.compose(loops), strides))
    distance = distance + stride * (to - from);
  return distance;
}

int64_t sizeOf(ArrayRef<Dim> extents) {
  // Such as x[1:] at a typical batch of 1, which is not empty when it matters.
  auto atLeastOne = [](Dim extent) {
    return extent.isStatic() ? extent
                             : Dim(std::max<int64_t>(extent.typical(), 1));
  };
  return std::clamp<int64_t>(
      product(llvm::map_to_vector(extents, atLeastOne)).typical(), 1,
      limits::kElements);
}

int64_t termsOf(const Node &stage) {
  return sizeOf(ArrayRef(stage.extents).drop_front(stage.rank()));
}

SmallVector<int64_t> divisorsOf(AffineMap map, unsigned loop) {
  std::set<int64_t, std::greater<>> divisors;
  map.walkExprs([&](AffineExpr expr) {
    auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
    if (expr.getKind() == AffineExprKind::FloorDiv &&
        binary.getLHS().isFunctionOfDim(loop))
      divisors.insert(cast<AffineConstantExpr>(binary.getRHS()).getValue());
  });
  return {divisors.begin(), divisors.end()};
}

std::optional<unsigned> contiguousLoop(const Algorithm &algorithm,
                                       unsigned stage) {
  const Node &node = algorithm.nodes[stage];
  SmallVector<int64_t> elements(node.loops.size());
  for (const Access &access : accessesOf(algorithm, stage)) {
    const Node &source = algorithm.nodes[access.node];
    if (source.kind != Node::Argument)
      continue;
    for (auto [loop, extent] : llvm::enumerate(node.extents))
      if (extent != 1 && strideOf(algorithm, access, loop) == 1)
        elements[loop] +=
            sizeOf(source.shape) * std::min<int64_t>(sizeOf(extent), 16);
  }
  // Of equals, the innermost.
  auto best = std::max_element(elements.rbegin(), elements.rend());
  if (best == elements.rend() || *best == 0)
    return std::nullopt;
  return elements.rend() - best - 1;
}

bool meetsPadding(const Algorithm &algorithm, unsigned stage, unsigned loop) {
  for (const Node::Guard &guard : algorithm.nodes[stage].guards)
    if (guard.expr.isFunctionOfDim(loop))
      return true;
  for (auto [node, map] : accessesOf(algorithm, stage))
    for (const Node::Guard &guard : algorithm.nodes[node].guards)
      if (guard.expr.compose(map).isFunctionOfDim(loop))
        return true;
  return false;
}

static Value unwidened(Value value) {
  Operation *op = value.getDefiningOp();
  return isa_and_nonnull<arith::ExtFOp, arith::ExtSIOp>(op) ? op->getOperand(0)
                                                            : value;
}

bool isSumOfBytes(const Node &stage) {
  if (!isa_and_nonnull<arith::AddIOp>(stage.combiner) || !stage.body ||
      !stage.elementType.isInteger(32) || !stage.guards.empty())
    return false;
  SmallVector<Value> factors = stage.values;
  if (stage.isContraction())
    factors = llvm::to_vector(factors[0].getDefiningOp()->getOperands());
  return factors.size() <= stage.reads.size() &&
         llvm::all_of(llvm::zip(factors, stage.reads), [](const auto &pair) {
           const auto &[factor, read] = pair;
           return read.map && unwidened(factor) == read.value &&
                  read.value.getType().isInteger(8) && read.value.hasOneUse();
         });
}

bool isProductOfReads(const Node &stage) {
  if (!stage.isContraction() || stage.reads.size() != 2)
    return false;
  auto isFactor = [&](const Node::Read &read) {
    return read.map &&
           llvm::any_of(
               stage.values[0].getDefiningOp()->getOperands(),
               [&](Value factor) { return unwidened(factor) == read.value; });
  };
  return llvm::all_of(stage.reads, isFactor);
}

int64_t tensorDepthOf(const Algorithm &algorithm, const Node &stage,
                      const Gpu &gpu) {
  Type type = algorithm.nodes[stage.reads[0].node].elementType;
  if (!stage.elementType.isF32() ||
      algorithm.nodes[stage.reads[1].node].elementType != type)
    return 0;
  if (type.isF32())
    return stage.allowsTf32 ? gpu.tf32Depth : 0;
  if (type.isF16())
    return gpu.f16Depth;
  return type.isBF16() ? gpu.bf16Depth : 0;
}

bool isExtracted(const Algorithm &algorithm, unsigned node) {
  return llvm::any_of(algorithm.nodes, [&](const Node &reader) {
    return llvm::any_of(reader.reads, [&](const Node::Read &read) {
      return read.node == node && !read.map;
    });
  });
}

std::vector<unsigned> reductionsOf(const Algorithm &algorithm) {
  std::vector<unsigned> stages;
  for (auto [id, node] : llvm::enumerate(algorithm.nodes))
    if (node.isReduction())
      stages.push_back(id);
  return stages;
}

std::optional<SmallVector<unsigned>> keptAxes(const Algorithm &algorithm,
                                              ArrayRef<unsigned> reductions) {
  const Node &out = algorithm.nodes.back();
  ArrayRef<Dim> shape = algorithm.nodes[reductions[0]].shape;
  for (unsigned id : reductions)
    if (ArrayRef(algorithm.nodes[id].shape) != shape ||
        shape.size() != out.rank())
      return std::nullopt;
  SmallVector<unsigned> kept;
  for (auto [axis, extent] : llvm::enumerate(shape)) {
    if (extent != 1 && extent != out.shape[axis])
      return std::nullopt;
    if (extent != 1)
      kept.push_back(axis);
  }
  for (auto [node, map] : accessesOf(algorithm, algorithm.root()))
    for (unsigned axis : kept)
      if (algorithm.nodes[node].isReduction() &&
          map.getResult(axis) != getAffineDimExpr(axis, map.getContext()))
        return std::nullopt;
  return kept;
}

unsigned firstMergeableAxis(const Algorithm &algorithm, unsigned id,
                            unsigned last) {
  const Node &stage = algorithm.nodes[id];
  std::vector<Access> accesses = accessesOf(algorithm, id);
  SmallVector<Shape> strides;
  for (const Access &access : accesses) {
    const Node &source = algorithm.nodes[access.node];
    bool usesIndices = llvm::any_of(
        source.reads, [](const Node::Read &read) { return !read.map; });
    if (!source.guards.empty() || usesIndices)
      return last;
    if (source.kind != Node::Argument)
      continue;
    strides.emplace_back();
    for (unsigned axis = 0; axis <= last; ++axis) {
      if (!divisorsOf(access.map, axis).empty())
        return last;
      strides.back().push_back(strideOf(algorithm, access, axis));
    }
  }
  if (id == algorithm.root())
    for (const auto &[argument, map] : algorithm.outputs) {
      strides.emplace_back(stage.rank());
      for (auto [axis, stride] : llvm::enumerate(argument.strides))
        strides.back()[map.getDimPosition(axis)] = stride;
    }

  // Only the outermost of fused axes may be dynamic.
  unsigned first = last;
  for (Dim run = stage.shape[last]; first > 0 && run.isStatic();
       run = run * stage.shape[--first])
    if (stage.shape[first - 1] != 1 &&
        llvm::any_of(strides, [&](ArrayRef<Dim> stride) {
          return stride[first - 1] != stride[last] * run;
        }))
      break;
  return first;
}

int64_t evenBlock(int64_t extent, int64_t limit) {
  return llvm::divideCeilSigned(
      extent, llvm::divideCeilSigned(extent, std::max<int64_t>(limit, 1)));
}

std::vector<std::string> loopsOfCopy(const Node &reader, unsigned read) {
  std::vector<std::string> loops;
  for (auto [axis, expr] :
       llvm::enumerate(reader.reads[read].map.getResults())) {
    auto dim = dyn_cast<AffineDimExpr>(expr);
    std::string loop = dim ? reader.loops[dim.getPosition()] : "";
    if (!dim || llvm::is_contained(loops, loop))
      loop = "a" + std::to_string(axis);
    loops.push_back(loop);
  }
  return loops;
}

int64_t lanesOf(const Algorithm &algorithm, const Target &target) {
  // Narrower types are computed on in 32 bits.
  int64_t widest = 4;
  for (const Node &node : algorithm.nodes)
    if (node.kind == Node::Stage)
      widest = std::max(widest, elementBytes(node.elementType));
  return target.lanes(widest);
}

/// About how many instructions an element of a stage's own body takes.
static int64_t bodyCost(const Node &stage) {
  constexpr int64_t kFunctionCost = 12, kDivisionCost = 6;
  if (!stage.body)
    return 0;
  int64_t cost = 0;
  for (Operation &op : stage.body->without_terminator()) {
    if (isa<math::MathDialect>(op.getDialect()))
      cost += kFunctionCost;
    else if (isa<arith::DivFOp>(op))
      cost += kDivisionCost;
    else if (!op.hasTrait<OpTrait::ConstantLike>())
      ++cost;
  }
  return cost;
}

std::vector<unsigned> worthStoring(const Algorithm &algorithm) {
  constexpr int64_t kStoreCost = 6;
  std::vector<std::set<unsigned>> readers(algorithm.nodes.size());
  std::vector<unsigned> stored;
  for (unsigned id = algorithm.nodes.size(); id-- > 0;) {
    const Node &node = algorithm.nodes[id];
    bool isShared = !node.isReduction() && readers[id].size() > 1 &&
                    bodyCost(node) > kStoreCost;
    // So is one that a loop further in would repeat, such as a row's scale.
    bool isRepeated = !node.isReduction() && bodyCost(node) > kStoreCost &&
                      node.rank() == algorithm.nodes.back().rank() &&
                      sizeOf(node.shape) < sizeOf(algorithm.nodes.back().shape);
    if (isShared || isRepeated)
      stored.push_back(id);
    if (isShared || isRepeated || node.isReduction() || id == algorithm.root())
      readers[id] = {id};
    for (const Node::Read &read : node.reads)
      readers[read.node].insert(readers[id].begin(), readers[id].end());
  }
  return stored;
}

} // namespace ingot
