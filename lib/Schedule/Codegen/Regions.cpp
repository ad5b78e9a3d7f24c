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

} // namespace ingot
