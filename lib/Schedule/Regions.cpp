#include "Regions.h"

using namespace mlir;

namespace ingot {

Box wholeBox(const Node &node) {
  Box box;
  for (int64_t extent : node.shape)
    box.push_back({0, extent});
  return box;
}

/// Covers both, or gives nothing if their distance is known only at run time.
static std::optional<Interval> hull(const Interval &a, const Interval &b) {
  Index distance = b.start - a.start;
  if (!distance.isConstant())
    return std::nullopt;
  int64_t begin = std::min<int64_t>(0, distance.constant);
  int64_t end = std::max(a.extent, distance.constant + b.extent);
  return Interval{a.start + begin, end - begin};
}

/// Covers the part of `wanted` that lies in `limit`, and stays in `limit`. Its
/// extent must be fixed, so at an edge it slides inwards instead of shrinking.
static Interval confine(IndexSpace &space, const Interval &wanted,
                        const Interval &limit) {
  Index offset = space.simplify(wanted.start - limit.start);
  if (offset.isConstant()) {
    int64_t begin = std::clamp<int64_t>(offset.constant, 0, limit.extent - 1);
    int64_t end =
        std::clamp(offset.constant + wanted.extent, begin + 1, limit.extent);
    return {limit.start + begin, end - begin};
  }
  if (wanted.extent >= limit.extent)
    return limit;
  return {limit.start + space.clamp(offset, limit.extent - wanted.extent),
          wanted.extent};
}

static void shrink(IndexSpace &space, Box &box, const std::set<Point> &points) {
  for (auto [axis, interval] : llvm::enumerate(box)) {
    std::optional<Interval> wanted = space.sweep((*points.begin())[axis]);
    for (const Point &point : llvm::drop_begin(points))
      if (wanted)
        wanted = hull(*wanted, space.sweep(point[axis]));
    if (wanted)
      interval = confine(space, *wanted, interval);
  }
}

/// Completes `point` with all values of the remaining `extents`.
static Point withFree(IndexSpace &space, Point point,
                      ArrayRef<int64_t> extents) {
  for (int64_t extent : extents.drop_front(point.size()))
    point.push_back(space.free(extent));
  return point;
}

Reach inferRegions(IndexSpace &space, const Plan &plan, const Site &site,
                   const Point &loops, std::vector<Box> &boxes) {
  const std::vector<Node> &nodes = plan.algorithm.nodes;
  std::vector<std::set<Point>> read(nodes.size());
  auto follow = [&](unsigned id, const Point &point) {
    for (const Node::Read &operand : nodes[id].reads)
      read[operand.node].insert(
          operand.map ? space.apply(operand.map, point)
                      : withFree(space, {}, nodes[operand.node].shape));
  };

  Reach reach = {{site.stage, loops}};
  follow(site.stage, loops);
  for (unsigned id = site.stage; id-- > 0;) {
    if (nodes[id].kind != Node::Stage || read[id].empty())
      continue;
    if (plan.stages[id].placement == StagePlan::Inline) {
      for (const Point &point : read[id])
        follow(id, withFree(space, point, nodes[id].extents));
    } else if (plan.isInside(id, site)) {
      shrink(space, boxes[id], read[id]);
      Point point;
      for (const Interval &interval : boxes[id])
        point.push_back(interval.start + space.free(interval.extent));
      follow(id, reach[id] = withFree(space, point, nodes[id].extents));
    }
  }
  return reach;
}

/// The values of a stage's own loops inside the loop at `position`.
static Point typicalLoops(IndexSpace &space, const LoopNest &nest, size_t count,
                          unsigned position) {
  Point values(nest.loops.size());
  std::vector<bool> isStarted(nest.loops.size());
  for (auto [at, id] : llvm::enumerate(nest.order))
    if (at <= position) {
      isStarted[id] = true;
      if (nest.loops[id].maxExtent > 1)
        values[id] = space.variable({0, nest.loops[id].maxExtent - 1});
    }
  auto valueOf = [&](unsigned id) {
    return isStarted[id] ? values[id] : space.free(nest.loops[id].maxExtent);
  };
  for (const LoopRelation &r : llvm::reverse(nest.relations)) {
    if (r.isSplit() && isStarted[r.outer]) {
      values[r.whole] = valueOf(r.outer) * r.factor + valueOf(r.inner);
      isStarted[r.whole] = true;
    } else if (!r.isSplit() && isStarted[r.whole]) {
      int64_t inner = nest.loops[r.inner].maxExtent;
      values[r.outer] = space.floorDiv(values[r.whole], inner);
      values[r.inner] = space.mod(values[r.whole], inner);
      isStarted[r.outer] = isStarted[r.inner] = true;
    }
  }
  Point point;
  for (unsigned id = 0; id < count; ++id)
    point.push_back(valueOf(id));
  return point;
}

std::vector<LoopNest> typicalNests(const Plan &plan) {
  IndexSpace space;
  const std::vector<Node> &nodes = plan.algorithm.nodes;
  std::vector<LoopNest> nests(nodes.size());
  std::vector<Box> whole;
  for (const Node &node : nodes)
    whole.push_back(wholeBox(node));
  std::vector<Box> typical = whole;

  // A stage comes before its host.
  for (unsigned id = nodes.size(); id-- > 0;) {
    nests[id] = plan.stages[id].nest;
    if (plan.stages[id].placement != StagePlan::At)
      continue;
    const Site &site = plan.stages[id].site;
    Point loops = typicalLoops(space, nests[site.stage],
                               nodes[site.stage].loops.size(), site.position);
    for (auto [x, interval] : llvm::zip(loops, typical[site.stage]))
      x = x + interval.start;
    std::vector<Box> boxes = whole;
    inferRegions(space, plan, site, loops, boxes);
    typical[id] = boxes[id];
    for (auto [axis, interval] : llvm::enumerate(typical[id]))
      nests[id].loops[axis].maxExtent = interval.extent;
    nests[id].deriveExtents();
  }
  return nests;
}

} // namespace ingot
