#include "Traffic.h"

#include "ingot/Schedule/Alignment.h"
#include "ingot/Support/Constant.h"

#include <numeric>

using namespace mlir;

namespace ingot::cuda {

Transfer transferOf(const Node &tensor, AffineMap map) {
  Shape strides =
      tensor.buffer ? tensor.strides : contiguousStrides(tensor.shape);
  SmallVector<int64_t> loops(map.getNumDims());
  auto address = [&] {
    Dim sum;
    if (tensor.rank() > 0)
      for (auto [x, stride] : llvm::zip(map.compose(loops), strides))
        sum = sum + stride * x;
    return sum;
  };
  Transfer transfer{&tensor, map, address()};
  for (int64_t &loop : loops) {
    loop = 1;
    transfer.strides.push_back(address() - transfer.start);
    loop = 0;
  }
  return transfer;
}

std::vector<Transfer> loadsAmong(const Algorithm &algorithm,
                                 ArrayRef<Access> accesses) {
  std::vector<Transfer> loads;
  for (auto [id, map] : accesses)
    if (const Node &node = algorithm.nodes[id];
        node.kind == Node::Argument || node.isReduction())
      loads.push_back(transferOf(node, map));
  return loads;
}

std::vector<Transfer> loadsOf(const Algorithm &algorithm, unsigned stage) {
  return loadsAmong(algorithm, accessesOf(algorithm, stage));
}

std::vector<Transfer> storesOf(const Algorithm &algorithm, unsigned stage) {
  const Node &node = algorithm.nodes[stage];
  if (stage != algorithm.root())
    return {transferOf(node, AffineMap::getMultiDimMapWithTargets(
                                 node.loops.size(),
                                 llvm::to_vector(llvm::seq(node.rank())),
                                 node.elementType.getContext()))};
  std::vector<Transfer> stores;
  stores.reserve(algorithm.outputs.size());
  for (const auto &[argument, map] : algorithm.outputs)
    stores.push_back(transferOf(argument, map));
  return stores;
}

std::optional<unsigned> densestLoop(const Node &stage,
                                    ArrayRef<Transfer> transfers) {
  constexpr double kSectorBytes = 32, kWarpThreads = 32;
  std::optional<unsigned> best;
  double fewest = 0;
  for (auto [loop, extent] : llvm::enumerate(stage.extents)) {
    if (extent == 1)
      continue;
    double threads = std::min<double>(sizeOf(extent), kWarpThreads);
    double sectors = 0;
    for (const Transfer &transfer : transfers) {
      double step = std::abs(transfer.strides[loop].typical()) *
                    elementBytes(transfer.tensor->elementType);
      sectors += std::clamp(step / kSectorBytes, 1 / threads, 1.0);
    }
    // Of equals, the innermost.
    if (!best || sectors <= fewest) {
      best = loop;
      fewest = sectors;
    }
  }
  return best;
}

int64_t widestLanes(ArrayRef<Transfer> transfers, unsigned loop) {
  int64_t widest = 1;
  for (const Transfer &transfer : transfers)
    if (transfer.strides[loop] != 0)
      widest = std::max(widest, elementBytes(transfer.tensor->elementType));
  return kWidestAccess / widest;
}

int64_t commonFactor(int64_t lanes, Dim x) {
  lanes = std::gcd(lanes, x.constant());
  for (const Dim::Term &term : x.terms())
    lanes = std::gcd(lanes, term.coefficient);
  return lanes;
}

/// A gather's indices are unknown, but one that takes rows as long as `run`
/// probably takes them whole.
static int64_t gatheredLanes(const Algorithm &algorithm, const Node &stage,
                             Dim run, int64_t lanes) {
  for (const Node::Read &read : stage.reads) {
    const Node &source = algorithm.nodes[read.node];
    if (!read.map && (source.rank() == 0 || source.shape.back() != run))
      return 1;
    if (!read.map)
      lanes = std::min(commonFactor(lanes, run),
                       kWidestAccess / elementBytes(source.elementType));
  }
  return lanes;
}

int64_t alignedLanes(const Algorithm &algorithm, unsigned id, unsigned first,
                     unsigned last) {
  const Node &stage = algorithm.nodes[id];
  std::vector<Transfer> transfers = loadsOf(algorithm, id);
  llvm::append_range(transfers, storesOf(algorithm, id));
  int64_t lanes = widestLanes(transfers, last);
  for (const Transfer &transfer : transfers) {
    if (transfer.isScattered(last))
      return 1;
    for (int64_t divisor : divisorsOf(transfer.map, last))
      lanes = std::gcd(lanes, divisor);
    if (!transfer.isContiguous(last))
      continue;
    lanes = commonFactor(lanes, transfer.start);
    for (auto [loop, stride] : llvm::enumerate(transfer.strides))
      if ((loop < first || loop > last) && stage.extents[loop] != 1)
        lanes = commonFactor(lanes, stride);
  }
  lanes = gatheredLanes(algorithm, stage, stage.extents[last], lanes);
  for (const Access &access : accessesOf(algorithm, id))
    if (const Node &source = algorithm.nodes[access.node];
        !source.isReduction())
      lanes = gatheredLanes(algorithm, source, stage.extents[last], lanes);
  return lanes;
}

} // namespace ingot::cuda
