#include "Regions.h"

using namespace mlir;

namespace ingot {

Box wholeBox(IndexSpace &space, const Node &node) {
  Box box;
  for (Dim extent : node.shape)
    box.push_back({0, space.of(extent)});
  return box;
}

/// Covers both, or gives nothing if their distance is known only at run time.
static std::optional<Interval> hull(const std::optional<Interval> &a,
                                    const std::optional<Interval> &b) {
  if (!a || !b)
    return std::nullopt;
  Index starts = b->start - a->start, ends = starts + b->extent - a->extent;
  if (!starts.isConstant() || !ends.isConstant())
    return std::nullopt;
  int64_t before = std::max<int64_t>(-starts.constant, 0);
  return Interval{a->start - before,
                  a->extent + (before + std::max<int64_t>(ends.constant, 0)),
                  a->isExact && b->isExact};
}

/// Covers the part of `wanted` that lies in `limit`, and stays in `limit`.
static Interval confine(IndexSpace &space, const Interval &wanted,
                        const Interval &limit) {
  Index offset = space.simplify(wanted.start - limit.start);
  if (!wanted.extent.isConstant() || !limit.extent.isConstant()) {
    // Ranges seldom prove it, but exactly what a valid part reads is valid.
    if (wanted.isExact)
      return wanted;
    Index begin = space.max(offset, 0);
    Index end = space.min(offset + wanted.extent, limit.extent);
    return {limit.start + begin, space.min(end - begin, wanted.extent)};
  }
  int64_t size = wanted.extent.constant, room = limit.extent.constant;
  if (offset.isConstant()) {
    int64_t begin = std::clamp<int64_t>(offset.constant, 0, room - 1);
    int64_t end = std::clamp(offset.constant + size, begin + 1, room);
    return {limit.start + begin, end - begin};
  }
  if (size >= room)
    return limit;
  // To keep its extent fixed, at an edge it slides inwards instead of
  // shrinking.
  return {limit.start + space.min(space.max(offset, 0), room - size), size};
}

static void shrink(IndexSpace &space, Box &box, const std::set<Point> &points,
                   bool mayOverhang) {
  for (auto [axis, interval] : llvm::enumerate(box)) {
    std::optional<Interval> wanted = space.sweep((*points.begin())[axis]);
    for (const Point &point : llvm::drop_begin(points))
      wanted = hull(wanted, space.sweep(point[axis]));
    if (!wanted)
      continue;
    wanted->isExact &= !mayOverhang;
    interval = confine(space, *wanted, interval);
  }
}

/// Completes `point` with all values of the remaining `extents`.
static Point withFree(IndexSpace &space, Point point, ArrayRef<Dim> extents) {
  for (Dim extent : extents.drop_front(point.size()))
    point.push_back(space.free(space.of(extent)));
  return point;
}

Reach inferRegions(IndexSpace &space, const Plan &plan, const Site &site,
                   const Point &loops, std::vector<Box> &boxes) {
  const std::vector<Node> &nodes = plan.algorithm.nodes;
  std::vector<std::set<Point>> read(nodes.size());
  // Behind a guard, some of the points are never read, and may be outside.
  std::vector<bool> isGuarded(nodes.size());
  Reach reach;
  auto follow = [&](unsigned id, const Point &point, bool mayOverhang) {
    for (const Node::Guard &guard : nodes[id].guards)
      reach.guards.emplace_back(space.apply(guard.expr, point), guard.limit);
    for (const Node::Read &operand : nodes[id].reads) {
      read[operand.node].insert(
          operand.map ? space.apply(operand.map, point)
                      : withFree(space, {}, nodes[operand.node].shape));
      if (mayOverhang || !nodes[id].guards.empty())
        isGuarded[operand.node] = true;
    }
  };

  follow(site.stage, reach.loops[site.stage] = loops, false);
  for (unsigned id = site.stage; id-- > 0;) {
    if (nodes[id].kind == Node::Argument && !read[id].empty())
      reach.arguments[id] = *read[id].begin();
    if (nodes[id].kind != Node::Stage || read[id].empty())
      continue;
    if (plan.stages[id].placement == StagePlan::Inline) {
      for (const Point &point : read[id])
        follow(id, withFree(space, point, nodes[id].extents), isGuarded[id]);
    } else if (plan.isInside(id, site)) {
      shrink(space, boxes[id], read[id], isGuarded[id]);
      Point point;
      for (const Interval &interval : boxes[id])
        point.push_back(interval.start + space.free(interval.extent));
      follow(id, reach.loops[id] = withFree(space, point, nodes[id].extents),
             false);
    }
  }
  return reach;
}

static Index typicalExtent(IndexSpace &space, const Loop &loop) {
  int64_t most = loop.maxExtent.value_or(std::numeric_limits<int32_t>::max());
  return loop.isDynamic ? space.variable({0, most}) : most;
}

/// The values of a stage's own loops inside the loop at `position`.
static Point typicalLoops(IndexSpace &space, const LoopNest &nest, size_t count,
                          unsigned position) {
  Point values(nest.loops.size());
  // Whether any of the loops that make up each has been entered, and all have.
  std::vector<bool> isStarted(nest.loops.size()), isKnown(nest.loops.size());
  for (unsigned id : ArrayRef(nest.order).take_front(position + 1)) {
    isStarted[id] = isKnown[id] = true;
    int64_t most = space.range(typicalExtent(space, nest.loops[id])).max;
    if (most > 1)
      values[id] = space.variable({0, most - 1});
  }
  auto valueOf = [&](unsigned id, bool isExact = true) {
    return isStarted[id]
               ? values[id]
               : space.free(typicalExtent(space, nest.loops[id]), isExact);
  };
  for (const LoopRelation &r : llvm::reverse(nest.relations)) {
    if (r.isSplit() && isStarted[r.outer]) {
      values[r.whole] =
          valueOf(r.outer) * r.factor + valueOf(r.inner, isKnown[r.outer]);
      isStarted[r.whole] = true;
      isKnown[r.whole] = isKnown[r.outer] && isKnown[r.inner];
    } else if (!r.isSplit() && isStarted[r.whole]) {
      Index inner = typicalExtent(space, nest.loops[r.inner]);
      values[r.outer] = space.floorDiv(values[r.whole], inner);
      values[r.inner] = space.mod(values[r.whole], inner);
      isStarted[r.outer] = isStarted[r.inner] = true;
      isKnown[r.outer] = isKnown[r.inner] = isKnown[r.whole];
    }
  }
  Point point(count);
  for (unsigned id = 0; id < count; ++id)
    point[id] = valueOf(id);
  return point;
}

std::vector<LoopNest> typicalNests(const Plan &plan) {
  IndexSpace space;
  const std::vector<Node> &nodes = plan.algorithm.nodes;
  std::vector<LoopNest> nests(nodes.size());
  std::vector<Box> whole;
  whole.reserve(nodes.size());
  for (const Node &node : nodes)
    whole.push_back(wholeBox(space, node));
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
    for (auto [loop, interval] : llvm::zip(nests[id].loops, typical[id])) {
      loop.isDynamic = !interval.extent.isConstant();
      loop.maxExtent = space.bound(interval.extent);
    }
    nests[id].deriveExtents();
  }
  return nests;
}

} // namespace ingot
