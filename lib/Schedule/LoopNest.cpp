#include "LoopNest.h"

#include "llvm/Support/CheckedArithmetic.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace ingot {

StringRef nameOf(LoopKind kind) {
  switch (kind) {
  case LoopKind::Block:
    return "block";
  case LoopKind::Warp:
    return "warp";
  case LoopKind::Thread:
    return "thread";
  default:
    return "parallel";
  }
}

LoopNest::LoopNest(const Node &stage) {
  for (auto [id, name] : enumerate(stage.loops)) {
    Dim extent = stage.extents[id];
    loops.push_back({.name = name,
                     .isReduced = id >= stage.rank(),
                     .isDynamic = !extent.isStatic()});
    if (extent.isStatic())
      loops.back().maxExtent = extent.getStatic();
    order.push_back(id);
  }
}

std::optional<unsigned> LoopNest::find(StringRef name) const {
  for (unsigned position = 0; position < order.size(); ++position)
    if (at(position).name == name)
      return position;
  return std::nullopt;
}

void LoopNest::split(unsigned position, StringRef outer, StringRef inner,
                     int64_t factor, size_t line) {
  unsigned id = loops.size();
  for (StringRef name : {outer, inner})
    loops.push_back({.name = name.str(),
                     .isReduced = at(position).isReduced,
                     .line = line});
  relations.push_back({order[position], id, id + 1, factor});
  order[position] = id;
  order.insert(order.begin() + position + 1, id + 1);
}

void LoopNest::fuse(unsigned position, StringRef name, size_t line) {
  unsigned id = loops.size();
  loops.push_back(
      {.name = name.str(), .isReduced = at(position).isReduced, .line = line});
  relations.push_back({id, order[position], order[position + 1], 0});
  order[position] = id;
  order.erase(order.begin() + position + 1);
}

bool LoopNest::isFixed(const LoopRelation &split) const {
  return all_of(sources(split.inner),
                [&](unsigned id) { return isExpanded(loops[id].kind); });
}

bool LoopNest::sharesRemainder(const LoopRelation &split) const {
  return !isFixed(split) && any_of(sources(split.outer), [&](unsigned id) {
    return loops[id].kind == LoopKind::Block;
  });
}

std::optional<unsigned> LoopNest::grouped() const {
  for (unsigned id : order)
    if (loops[id].kind == LoopKind::Group)
      return id;
  return std::nullopt;
}

std::optional<unsigned> LoopNest::steppedBy(unsigned loop) const {
  for (const LoopRelation &r : reverse(relations)) {
    if (r.isSplit() ? r.outer == loop : r.whole == loop)
      return std::nullopt;
    if (r.isSplit() && r.inner == loop)
      loop = r.whole;
  }
  return loop;
}

bool LoopNest::isProduct() const {
  return any_of(order, [&](unsigned id) { return loops[id].depth > 0; });
}

unsigned LoopNest::blockDepth() const {
  unsigned depth = 0;
  while (depth < order.size() && at(depth).kind == LoopKind::Block)
    ++depth;
  return depth;
}

Dim LoopNest::countBlocks(ArrayRef<Dim> extents) const {
  Shape all(extents);
  all.resize(loops.size());
  for (const LoopRelation &r : relations) {
    if (r.isSplit()) {
      all[r.outer] = all[r.whole].ceilDiv(r.factor);
      all[r.inner] = r.factor;
    } else {
      all[r.whole] = all[r.outer] * all[r.inner];
    }
  }
  Dim count = 1;
  for (unsigned id : ArrayRef(order).take_front(blockDepth()))
    count = count * all[id];
  return count;
}

bool LoopNest::isDistributed() const {
  return isProduct() || any_of(order, [&](unsigned id) {
           return !loops[id].isReduced && (loops[id].kind == LoopKind::Warp ||
                                           loops[id].kind == LoopKind::Thread);
         });
}

void LoopNest::deriveExtents() {
  for (const LoopRelation &r : relations) {
    Loop &whole = loops[r.whole], &outer = loops[r.outer],
         &inner = loops[r.inner];
    if (!r.isSplit()) {
      whole.isDynamic = outer.isDynamic || inner.isDynamic;
      whole.maxExtent.reset();
      if (outer.maxExtent && inner.maxExtent)
        whole.maxExtent = checkedMul(*outer.maxExtent, *inner.maxExtent)
                              .value_or(std::numeric_limits<int64_t>::max());
      continue;
    }
    outer.isDynamic = whole.isDynamic;
    bool isRagged =
        whole.maxExtent > r.factor && *whole.maxExtent % r.factor != 0;
    inner.isDynamic =
        whole.isDynamic ? !isFixed(r) : isRagged && sharesRemainder(r);
    outer.maxExtent.reset();
    if (whole.maxExtent)
      outer.maxExtent = divideCeilSigned(*whole.maxExtent, r.factor);
    inner.maxExtent = std::min(whole.maxExtent.value_or(r.factor), r.factor);
  }
}

static std::set<unsigned> unite(std::set<unsigned> a, std::set<unsigned> b) {
  a.merge(b);
  return a;
}

std::set<unsigned> LoopNest::sources(unsigned loop) const {
  for (const LoopRelation &r : relations) {
    if (r.isSplit() && r.whole == loop)
      return unite(sources(r.outer), sources(r.inner));
    if (!r.isSplit() && (r.outer == loop || r.inner == loop))
      return sources(r.whole);
  }
  return {loop};
}

std::set<unsigned> LoopNest::extentSources(unsigned loop) const {
  for (const LoopRelation &r : relations) {
    if (r.isSplit() && r.outer == loop)
      return extentSources(r.whole);
    if (r.isSplit() && r.inner == loop)
      return unite(extentSources(r.whole), sources(r.outer));
    if (!r.isSplit() && r.whole == loop)
      return unite(extentSources(r.outer), extentSources(r.inner));
  }
  return {};
}

unsigned LoopNest::accumulatorStart() const {
  auto isUnrolled = [&](unsigned loop) { return isExpanded(loops[loop].kind); };
  // Whether a run-time test for a remainder would follow the unrolled `loop`.
  auto completesTest = [&](unsigned loop) {
    return any_of(relations, [&](const LoopRelation &r) {
      std::set<unsigned> deciding = sources(r.outer);
      return r.isSplit() && deciding.contains(loop) &&
             !all_of(deciding, isUnrolled);
    });
  };
  unsigned start = order.size();
  for (unsigned position = order.size(); position-- > 0;) {
    if (at(position).isReduced)
      start = position;
    else if (!isUnrolled(order[position]) || completesTest(order[position]))
      break;
  }
  return start;
}

} // namespace ingot
