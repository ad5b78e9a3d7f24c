// One walk over the block, in which each op joins a group that it reads or
// starts a new one.
//
// Groups stand in a sequence and read only from earlier ones, so no cycle can
// form. A group that nothing reads yet is free to move to the end, or into
// another. Once it is read it is pinned, and takes in only ops whose other
// operands come from before it.
//
// No op joins a group in place across an op with side effects, such as the
// bind of a symbol that it may mention.
//
// Attention is found beforehand, and is placed like one anchor where it ends.

#include "Grouping.h"

#include "Absorption.h"
#include "Attention.h"
#include "ingot/Dialect/Ingot/IR/Quantized.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Ingot/Transforms/Fusion/Interfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include <deque>

using namespace mlir;
using namespace ingot;
using namespace ingot::fusion;

namespace {

/// What decides whether ops can share a loop nest.
struct Nest {
  /// The shape that the loops run over.
  Shape domain;
  /// The shape of the reductions' results, if there are any.
  std::optional<Shape> reduced;
  bool hasAnchor = false;
  /// It has an anchor that is no lookup, and so admits no other.
  bool isTaken = false;
  /// The anchor's vectors run along the last axis.
  bool needsRows = false;
  /// A map or a reduction loads across that axis.
  bool crossesRows = false;
  unsigned size = 1;

  bool looksUp() const { return hasAnchor && !isTaken; }
};

struct Group {
  OpGroup ops;
  /// Absent if nothing can join.
  std::optional<Nest> nest;
  size_t position = 0;
  bool pinned = false;
};

/// The values in memory that loads of an absorbed op or a view end up reading.
struct Sources {
  SmallVector<Value, 2> values;
  bool crossesRows = false;
};

class Planner {
public:
  Planner(Block &block, unsigned maxOps);
  FusionPlan run();

private:
  void findAttentions();
  void placeAttention(const OpGroup &ops);
  void place(Operation *op, FusionRole role);
  bool joinStores(Operation *op);
  SmallVector<Reason, 2> explainUnfused(Operation *op) const;
  bool joinProducer(Operation *op, const Nest &nest);
  void merge(Group &group, Group &host);
  void defer(Operation *op);
  void startGroup(Operation *op, std::optional<Nest> nest);
  void add(Operation *op, Group &group);

  Nest nestOf(Operation *op, FusionRole role) const;
  std::optional<Nest> combine(const Nest &a, const Nest &b) const;
  Sources sourcesOf(Operation *op) const;
  Group *groupOf(Value value) const;
  Group *openGroupOf(Value value) const;
  bool belongsToReduction(Operation *map, const Group &producer) const;

  Block &block;
  unsigned maxOps;
  DenseSet<Operation *> absorbable, inAttention;
  DenseMap<Operation *, OpGroup> attentionEndingAt;
  DenseMap<Value, Operation *> lastUser;

  std::deque<Group> groups;
  size_t nextPosition = 0;
  /// The position of the last op with side effects.
  size_t barrier = 0;
  DenseMap<Operation *, Group *> membership;
  DenseMap<Value, Sources> deferred;
  FusionPlan plan;
};

} // namespace

Planner::Planner(Block &block, unsigned maxOps) : block(block), maxOps(maxOps) {
  if (maxOps > 1) {
    findAttentions();
    absorbable = findAbsorbable(block, inAttention);
  }
  for (Operation &op : block)
    for (Value operand : op.getOperands())
      lastUser[operand] = &op;
}

void Planner::findAttentions() {
  for (Operation &op : block) {
    if (inAttention.contains(&op))
      continue;
    std::optional<OpGroup> ops = matchAttention(&op, maxOps);
    // Two products of scores may meet, and then the first takes what follows.
    if (!ops || inAttention.contains(ops->back()))
      continue;
    inAttention.insert_range(*ops);
    plan.attentions[&op] = ops->back();
    attentionEndingAt[ops->back()] = *ops;
  }
}

FusionPlan Planner::run() {
  for (Operation &op : block.without_terminator()) {
    if (!inAttention.contains(&op))
      place(&op, fusionRole(&op));
    else if (auto it = attentionEndingAt.find(&op);
             it != attentionEndingAt.end())
      placeAttention(it->second);
  }

  std::vector<Group *> sequence(nextPosition);
  for (Group &group : groups)
    if (!group.ops.empty())
      sequence[group.position] = &group;
  for (Group *group : sequence) {
    if (!group)
      continue;
    sortByPosition(group->ops);
    if (group->nest && group->nest->reduced)
      splitByShape(group->ops, plan.groups);
    else
      plan.groups.push_back(std::move(group->ops));
  }
  return std::move(plan);
}

void Planner::placeAttention(const OpGroup &ops) {
  Nest nest = nestOf(ops.back(), FusionRole::Anchor);
  nest.size = ops.size();
  startGroup(ops.front(), nest);
  for (Operation *op : llvm::drop_begin(ops))
    add(op, groups.back());
}

void Planner::place(Operation *op, FusionRole role) {
  switch (role) {
  case FusionRole::Outside:
    if (!isMemoryEffectFree(op))
      barrier = nextPosition;
    [[fallthrough]];
  case FusionRole::Opaque:
    return startGroup(op, std::nullopt);
  case FusionRole::View:
    if (plan.absorbed.contains(op->getOperand(0).getDefiningOp()))
      plan.absorbed.insert(op);
    return defer(op);
  case FusionRole::Permutation:
    if (joinStores(op))
      return;
    break;
  case FusionRole::Map:
  case FusionRole::Reduction:
    // A quantised tensor is stored narrow, and widened by its readers' loads.
    if (expands(op) && absorbable.contains(op))
      break;
    if (joinProducer(op, nestOf(op, role)))
      return;
    break;
  case FusionRole::Movement:
  case FusionRole::Anchor:
    break;
  }
  if (absorbable.contains(op)) {
    plan.absorbed.insert(op);
    return defer(op);
  }
  if (role == FusionRole::Permutation)
    plan.unfused[op] = explainUnfused(op);
  bool moves = role == FusionRole::Movement || role == FusionRole::Permutation;
  startGroup(op, moves ? std::nullopt : std::optional(nestOf(op, role)));
}

/// Loads are the better place for a permutation, unless it must be written out
/// anyway, or they would reach it through a view and so need divisions.
bool Planner::joinStores(Operation *op) {
  Value input = op->getOperand(0);
  Group *producer = openGroupOf(input);
  if (!producer || maxOps == 1)
    return false;
  auto isView = [](Operation *user) {
    return fusionRole(user) == FusionRole::View;
  };
  if (absorbable.contains(op) &&
      !(input.hasOneUse() && llvm::any_of(op->getUsers(), isView)))
    return false;
  if (producer->ops.size() >= 2 * size_t{maxOps})
    return false;
  add(op, *producer);
  return true;
}

/// For a permutation that neither stores nor loads have taken.
SmallVector<Reason, 2> Planner::explainUnfused(Operation *op) const {
  if (maxOps == 1)
    return {{"option", "With -O0, every op is a kernel of its own."}};
  Value input = op->getOperand(0);
  Reason stores{"producer",
                "The kernel before it cannot store in another order."};
  if (isa<BlockArgument>(input))
    stores.text =
        "No kernel comes before it that could store in another order.";
  else if (deferred.contains(input))
    stores.text = "It reads through a reshape or another move, which parts it "
                  "from the stores of any kernel before it.";
  else if (openGroupOf(input))
    stores.text = "The kernel before it holds as many ops as one may.";

  Reason loads{"reader", "What reads it cannot load in another order."};
  if (llvm::is_contained(op->getUsers(), block.getTerminator()))
    loads.text = "Its result is returned, so it must be written out.";
  else if (!op->hasOneUse())
    loads.text = "Not all that read it can load in another order.";
  return {stores, loads};
}

bool Planner::joinProducer(Operation *op, const Nest &own) {
  // A group can only hand over an element at the position that it is at, so one
  // that is also read in any other way is no candidate.
  llvm::SmallSetVector<Group *, 4> candidates;
  llvm::SmallPtrSet<Group *, 4> barred;
  for (Value operand : op->getOperands()) {
    if (Group *group = openGroupOf(operand))
      candidates.insert(group);
    else if (auto it = deferred.find(operand); it != deferred.end())
      barred.insert_range(llvm::map_range(
          it->second.values, [&](Value value) { return groupOf(value); }));
    else
      barred.insert(groupOf(operand));
  }
  size_t latest = barrier;
  for (Value source : sourcesOf(op).values)
    if (Group *group = groupOf(source))
      latest = std::max(latest, group->position);

  SmallVector<Group *, 4> byPosition(candidates.begin(), candidates.end());
  llvm::sort(byPosition,
             [](Group *a, Group *b) { return a->position > b->position; });
  Group *host = nullptr;
  Nest nest = own;
  for (Group *group : byPosition) {
    bool inPlace = !host && group->position == latest;
    if (barred.contains(group) || (group->pinned && !inPlace) ||
        belongsToReduction(op, *group))
      continue;
    std::optional<Nest> combined = combine(*group->nest, nest);
    if (!combined)
      continue;
    nest = *combined;
    if (host)
      merge(*group, *host);
    else
      host = group;
  }
  if (!host)
    return false;
  // Among lookups, one that is broadcast costs no more than loading its result
  // would: the position embeddings that all of a batch shares.
  for (Group *group : byPosition) {
    if (nest.looksUp() && group != host && group->ops.size() == 1 &&
        group->nest->looksUp() && group->ops.front()->hasOneUse()) {
      merge(*group, *host);
      ++nest.size;
    }
  }
  if (host->position != latest)
    host->position = nextPosition++;
  host->nest = nest;
  add(op, *host);
  return true;
}

void Planner::merge(Group &group, Group &host) {
  for (Operation *member : std::exchange(group.ops, {})) {
    host.ops.push_back(member);
    membership[member] = &host;
  }
}

/// The square in a norm, say: it reads what the anchor must write anyway, and
/// in the anchor's kernel it would be one more tensor to write.
bool Planner::belongsToReduction(Operation *map, const Group &producer) const {
  auto reduces = [](Operation *user) {
    return fusionRole(user) == FusionRole::Reduction;
  };
  auto outlivesMap = [&](Value operand) {
    return groupOf(operand) != &producer || lastUser.lookup(operand) != map;
  };
  return producer.nest->hasAnchor && llvm::all_of(map->getUsers(), reduces) &&
         llvm::all_of(map->getOperands(), outlivesMap);
}

void Planner::defer(Operation *op) {
  Sources sources = sourcesOf(op);
  sources.crossesRows |= cast<FusionOpInterface>(op).movesLastAxis();
  deferred[op->getResult(0)] = std::move(sources);
}

void Planner::startGroup(Operation *op, std::optional<Nest> nest) {
  add(op, groups.emplace_back(Group{{}, std::move(nest), nextPosition++}));
}

void Planner::add(Operation *op, Group &group) {
  group.ops.push_back(op);
  membership[op] = &group;
  for (Value source : sourcesOf(op).values)
    if (Group *read = groupOf(source); read && read != &group)
      read->pinned = true;
}

Nest Planner::nestOf(Operation *op, FusionRole role) const {
  Nest nest{shapeOf(op->getResult(0))};
  if (role == FusionRole::Anchor) {
    auto anchor = cast<FusionOpInterface>(op);
    nest.hasAnchor = true;
    nest.isTaken = !anchor.isLookup();
    nest.needsRows =
        op->getNumOperands() != 0 && anchor.getAbsorption(0) == Absorbs::Rows;
    return nest;
  }
  if (role == FusionRole::Reduction)
    nest.reduced = std::exchange(nest.domain, shapeOf(op->getOperand(0)));
  nest.crossesRows = sourcesOf(op).crossesRows;
  return nest;
}

/// No value is ever broadcast inside a kernel, which would compute it many
/// times over, except along the axes that the kernel reduces.
std::optional<Nest> Planner::combine(const Nest &a, const Nest &b) const {
  auto followsReduction = [](const Nest &maps, const Nest &reduction) {
    return !maps.reduced && reduction.reduced == maps.domain;
  };
  if (a.domain != b.domain && !followsReduction(a, b) &&
      !followsReduction(b, a))
    return std::nullopt;
  if (a.reduced && b.reduced && a.reduced != b.reduced)
    return std::nullopt;

  Nest both = a.reduced ? a : b;
  both.hasAnchor = a.hasAnchor || b.hasAnchor;
  both.isTaken = a.isTaken || b.isTaken;
  both.needsRows = a.needsRows || b.needsRows;
  both.crossesRows = a.crossesRows || b.crossesRows;
  both.size = a.size + b.size;
  if ((a.hasAnchor && b.hasAnchor && both.isTaken) ||
      (both.hasAnchor && both.reduced) ||
      (both.needsRows && both.crossesRows) || both.size > maxOps)
    return std::nullopt;
  return both;
}

Sources Planner::sourcesOf(Operation *op) const {
  Sources sources;
  for (Value operand : op->getOperands()) {
    auto it = deferred.find(operand);
    if (it == deferred.end()) {
      sources.values.push_back(operand);
      continue;
    }
    sources.values.append(it->second.values);
    sources.crossesRows |= it->second.crossesRows;
  }
  return sources;
}

Group *Planner::groupOf(Value value) const {
  return membership.lookup(value.getDefiningOp());
}

/// The group that computes `value`, if an op that joined it could use `value`.
/// A permutation in a group exists only in its stores.
Group *Planner::openGroupOf(Value value) const {
  Group *group = groupOf(value);
  if (!group || !group->nest ||
      fusionRole(value.getDefiningOp()) == FusionRole::Permutation)
    return nullptr;
  return group;
}

FusionPlan fusion::planFusion(Block &block, unsigned maxOps) {
  return Planner(block, maxOps).run();
}
