// Works out how much of each stage one iteration of a loop reads.

#ifndef INGOT_LIB_SCHEDULE_REGIONS_H
#define INGOT_LIB_SCHEDULE_REGIONS_H

#include "Index.h"
#include "Plan.h"

namespace ingot {

/// An interval for each axis of a tensor.
using Box = std::vector<Interval>;

Box wholeBox(IndexSpace &space, const Node &node);

/// What runs in one iteration of a loop. Free atoms stand for what varies
/// there.
struct Reach {
  /// For each stage that has loops there, their values.
  std::map<unsigned, Point> loops;
  /// For each argument of the kernel that is read there, one place where.
  std::map<unsigned, Point> arguments;
  /// Each index that a guard tests, with its limit.
  std::vector<std::pair<Index, Dim>> guards;
};

/// Follows the reads of the stage at `site`, whose loops range over `loops`,
/// back through the stages inside the site, and shrinks their `boxes` to what
/// is read. A box never grows, so a stage only reads what has been computed.
Reach inferRegions(IndexSpace &space, const Plan &plan, const Site &site,
                   const Point &loops, std::vector<Box> &boxes);

/// Each stage's loops, with the extents that they have over a typical box of
/// the stage. The plan's own have those of the whole tensor.
std::vector<LoopNest> typicalNests(const Plan &plan);

} // namespace ingot

#endif // INGOT_LIB_SCHEDULE_REGIONS_H
