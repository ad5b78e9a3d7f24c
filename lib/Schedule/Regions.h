// Works out how much of each stage one iteration of a loop reads.

#ifndef INGOT_LIB_SCHEDULE_REGIONS_H
#define INGOT_LIB_SCHEDULE_REGIONS_H

#include "Index.h"
#include "Plan.h"

namespace ingot {

/// An interval for each axis of a tensor.
using Box = std::vector<Interval>;

Box wholeBox(const Node &node);

/// For each stage that runs in the iteration, its loops' values there, with
/// free atoms for what varies. Other nodes have no entry.
using Reach = std::map<unsigned, Point>;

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
