#include "Operands.h"

#include "ingot/Support/Constant.h"

#include <numeric>
#include <set>

using namespace mlir;

namespace ingot::cpu {

int64_t groupOf(const Algorithm &algorithm, const Target &target,
                const Node &product) {
  if (!isSumOfBytes(product) || target.dot.intrinsic.empty())
    return 1;
  // An artifact's first target decides the layout for the others.
  for (const Node::Read &read : product.reads)
    if (const std::optional<Panels> &panels = algorithm.nodes[read.node].panels;
        panels && panels->group > 1)
      return panels->group;
  return target.dot.terms;
}

void scheduleLeftCopy(ScheduleBuilder &schedule, const std::string &loop,
                      int64_t run, int64_t most) {
  if (run)
    schedule.split(loop, "run", loop, run);
  schedule.split(loop, "v", "l", most).vectorize("l");
}

void packGroupsAtRunTime(ScheduleBuilder &schedule, const Node &product,
                         unsigned read, int64_t width, int64_t lanes,
                         int64_t group, const std::string &site) {
  std::string operand = read == 0 ? "lhs" : "rhs";
  const std::string &column = product.loops[product.rank() - 1];
  const std::string &depth = product.loops.back();
  schedule.pack(operand, column, width, site).interleave(operand, depth, group);
  schedule.stage(product.name + "_" + operand)
      .split(depth, "ko", "kg", group)
      .split(column, "nv", "nl", lanes)
      .reorder({"ko", "nv", "kg", "nl"})
      .group("kg")
      .vectorize("nl");
}

std::optional<QuantisedWeights>
QuantisedWeights::find(const Algorithm &algorithm, const Node &product,
                       unsigned read) {
  if (algorithm.nodes[product.reads[read].node].kind != Node::Stage ||
      !isa<FloatType>(product.elementType))
    return std::nullopt;
  QuantisedWeights weights(algorithm, product, read);
  const Node *largest = nullptr;
  for (const Access &access : weights.accesses) {
    const Node &node = algorithm.nodes[access.node];
    if (node.kind != Node::Argument)
      continue;
    if (!node.isConstant)
      return std::nullopt;
    if (!largest || sizeOf(node.shape) > sizeOf(largest->shape))
      largest = &node;
  }
  if (!largest || !largest->elementType.isInteger())
    return std::nullopt;
  return weights;
}

double QuantisedWeights::bytesPerElement() const {
  int64_t bytes = 0;
  for (const Access &access : accesses)
    if (const Node &node = algorithm.nodes[access.node]; node.isConstant)
      bytes += sizeOf(node.shape) * elementBytes(node.elementType);
  return double(bytes) / double(sizeOf(algorithm.nodes[read.node].shape));
}

int64_t QuantisedWeights::packedWidth() const {
  int64_t width = 0;
  for (const Access &access : accesses)
    width = std::gcd(width, cpu::packedWidth(algorithm.nodes[access.node]));
  return width;
}

SmallVector<int64_t> QuantisedWeights::runsAlong(unsigned loop) const {
  std::set<int64_t, std::greater<>> runs;
  for (const Access &access : accesses)
    if (algorithm.nodes[access.node].isConstant)
      for (int64_t divisor : divisorsOf(simplifyAffineMap(access.map), loop))
        runs.insert(divisor);
  return {runs.begin(), runs.end()};
}

void QuantisedWeights::pack(ScheduleBuilder &schedule, int64_t width) const {
  AffineExpr column =
      getAffineDimExpr(product.rank() - 1, product.elementType.getContext());
  std::set<unsigned> packed;
  for (const Access &access : accesses) {
    const Node &reader = algorithm.nodes[access.node];
    std::optional<unsigned> loop =
        simplifyAffineMap(access.map).getResultPosition(column);
    if (!loop || reader.isReduction())
      continue;
    for (auto [i, operand] : llvm::enumerate(reader.reads)) {
      const Node &constant = algorithm.nodes[operand.node];
      // A single row is read from front to back as it is.
      if (constant.isConstant && !constant.panels && operand.map &&
          operand.map.getResultPosition(
              getAffineDimExpr(*loop, column.getContext())) &&
          ingot::product(constant.shape) != reader.shape[*loop] &&
          packed.insert(operand.node).second)
        schedule.stage(reader.name)
            .pack("in" + std::to_string(i), reader.loops[*loop], width);
    }
  }
}

} // namespace ingot::cpu
