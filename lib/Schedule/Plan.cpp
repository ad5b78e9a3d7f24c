#include "Plan.h"

#include "ingot/Dialect/Ingot/IR/Dialect.h"
#include "ingot/Schedule/Analysis.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using llvm::Error;
using llvm::Expected;

namespace ingot {

Expected<Plan> Plan::resolve(func::FuncOp kernel, ArrayRef<std::string> lines) {
  Expected<std::vector<Directive>> directives = parseSchedule(lines);
  if (!directives)
    return directives.takeError();
  Expected<Algorithm> algorithm = Algorithm::read(kernel);
  if (!algorithm)
    return algorithm.takeError();

  Plan plan{.target = &Target::of(kernel), .algorithm = std::move(*algorithm)};
  for (const Node &node : plan.algorithm.nodes)
    plan.stages.push_back(
        {.placement = node.isReduction() ? StagePlan::Root : StagePlan::Inline,
         .nest = LoopNest(node)});
  plan.stages.back().placement = StagePlan::Root;
  for (const Directive &directive : *directives)
    if (Error error = applyDirective(plan, directive))
      return error;
  if (Error error = finishPlan(plan))
    return error;
  return plan;
}

FailureOr<Plan> Plan::resolve(func::FuncOp kernel) {
  std::vector<std::string> lines;
  for (StringAttr line :
       kernel->getAttrOfType<ScheduleAttr>(kScheduleAttr).getLines())
    lines.push_back(line.str());
  Expected<Plan> plan = resolve(kernel, lines);
  if (plan)
    return std::move(*plan);
  InFlightDiagnostic diagnostic = emitError(kernel.getLoc());
  diagnostic << "kernel '" << kernel.getName() << "' ";
  llvm::handleAllErrors(
      plan.takeError(),
      [&](const ScheduleError &error) {
        diagnostic << "has an illegal schedule: line " << error.line + 1 << ": "
                   << error.reason;
      },
      [&](const llvm::ErrorInfoBase &error) {
        diagnostic << "cannot be scheduled: " << error.message();
      });
  return diagnostic;
}

Error checkSchedule(func::FuncOp kernel, ArrayRef<std::string> lines) {
  return Plan::resolve(kernel, lines).takeError();
}

Expected<unsigned> lookupStage(const Plan &plan, StringRef name, size_t line) {
  if (std::optional<unsigned> stage = plan.algorithm.findStage(name))
    return *stage;
  SmallVector<StringRef> names;
  for (const Node &node : plan.algorithm.nodes)
    if (node.kind == Node::Stage)
      names.push_back(node.name);
  return llvm::make_error<ScheduleError>(line, "unknown stage '" + name +
                                                   "'; the kernel has " +
                                                   llvm::join(names, ", "));
}

Expected<unsigned> lookupLoop(const Plan &plan, unsigned stage, StringRef name,
                              size_t line) {
  const LoopNest &nest = plan.stages[stage].nest;
  if (std::optional<unsigned> position = nest.find(name))
    return *position;
  SmallVector<StringRef> names;
  for (unsigned loop : nest.order)
    names.push_back(nest.loops[loop].name);
  return llvm::make_error<ScheduleError>(
      line, "unknown loop '" + name + "'; stage '" +
                plan.algorithm.nodes[stage].name + "' has " +
                (names.empty() ? "none" : llvm::join(names, ", ")));
}

bool Plan::isInside(unsigned node, const Site &site) const {
  for (; stages[node].placement == StagePlan::At;
       node = stages[node].site.stage)
    if (stages[node].site.stage == site.stage)
      return stages[node].site.position >= site.position;
  return false;
}

bool Plan::isUsed(const Site &site) const {
  return llvm::any_of(stages, [&](const StagePlan &stage) {
    return (stage.placement == StagePlan::At && stage.site.isAt(site)) ||
           llvm::any_of(stage.prefetches, [&](const StagePlan::Prefetch &p) {
             return p.site.isAt(site);
           });
  });
}

bool Plan::holdsLeftFactors(unsigned id) const {
  const std::vector<Node> &nodes = algorithm.nodes;
  const DotProduct &dot = target->dot;
  if ((!dot.isLeftUnsigned && dot.terms == sizeof(int32_t)) ||
      nodes[id].kind != Node::Stage || nodes[id].isReduction() ||
      stages[id].panels)
    return false;
  for (auto [node, stage] : llvm::zip(nodes, stages)) {
    if (!stage.nest.grouped() || !node.isContraction())
      continue;
    unsigned source = node.reads[0].node;
    while (stages[source].placement == StagePlan::Inline &&
           nodes[source].isReindexing())
      source = nodes[source].reads[0].node;
    if (source == id)
      return true;
  }
  return false;
}

int64_t Plan::threadsOf(unsigned stage) const {
  constexpr int64_t kDefaultThreads = 256;
  while (stages[stage].placement == StagePlan::At)
    stage = stages[stage].site.stage;
  return stages[stage].threads.value_or(kDefaultThreads);
}

//===----------------------------------------------------------------------===//
// Rewrites of the algorithm
//===----------------------------------------------------------------------===//

/// Restates a stage over new loops. `oldLoops` gives the old ones from them.
static void substituteLoops(Node &stage, AffineMap oldLoops) {
  for (Node::Read &read : stage.reads)
    if (read.map)
      read.map = read.map.compose(oldLoops);
  for (Node::Guard &guard : stage.guards)
    guard.expr = guard.expr.compose(oldLoops);
  if (stage.bodyIndices)
    stage.bodyIndices = stage.bodyIndices.compose(oldLoops);
}

static SmallVector<AffineExpr> dims(const Node &stage, unsigned count) {
  return llvm::to_vector(
      AffineMap::getMultiDimIdentityMap(count, stage.elementType.getContext())
          .getResults());
}

static AffineMap mapOf(const Node &stage, ArrayRef<AffineExpr> results) {
  return AffineMap::get(stage.loops.size(), 0, results,
                        stage.elementType.getContext());
}

void Plan::insert(unsigned id, Node node) {
  for (Node &reader : algorithm.nodes)
    for (Node::Read &read : reader.reads)
      if (read.node >= id)
        ++read.node;
  stages.insert(stages.begin() + id,
                {.placement = StagePlan::Root, .nest = LoopNest(node)});
  algorithm.nodes.insert(algorithm.nodes.begin() + id, std::move(node));
}

void Plan::mergeAxes(unsigned id, unsigned axis, StringRef name) {
  Node &stage = algorithm.nodes[id];
  int64_t inner = stage.shape[axis + 1].getStatic();
  stage.loops[axis] = name;
  stage.extents[axis] = stage.shape[axis] = stage.shape[axis] * inner;
  stage.loops.erase(stage.loops.begin() + axis + 1);
  stage.extents.erase(stage.extents.begin() + axis + 1);
  stage.shape.erase(stage.shape.begin() + axis + 1);
  stages[id].nest = LoopNest(stage);

  SmallVector<AffineExpr> old = dims(stage, stage.loops.size());
  old.insert(old.begin() + axis + 1, old[axis] % inner);
  old[axis] = old[axis].floorDiv(inner);
  substituteLoops(stage, mapOf(stage, old));
  if (id == algorithm.root())
    for (Algorithm::Output &output : algorithm.outputs)
      output.map = output.map.compose(mapOf(stage, old));

  for (Node &reader : algorithm.nodes)
    for (Node::Read &read : reader.reads) {
      if (read.node != id)
        continue;
      SmallVector<AffineExpr> results(read.map.getResults());
      results[axis] = results[axis] * inner + results[axis + 1];
      results.erase(results.begin() + axis + 1);
      read.map = mapOf(reader, results);
    }
}

void Plan::insertCopy(unsigned stage, unsigned read, StringRef name) {
  const Node &reader = algorithm.nodes[stage];
  Node::Read operand = reader.reads[read];
  const Node &source = algorithm.nodes[operand.node];
  Node copy{.kind = Node::Stage,
            .elementType = source.elementType,
            .shape = source.shape,
            .name = name.str(),
            .extents = source.shape};
  llvm::append_range(copy.loops, loopsOfCopy(reader, read));
  copy.reads.push_back({operand.node, mapOf(copy, dims(copy, copy.rank()))});
  insert(stage, std::move(copy));
  algorithm.nodes[stage + 1].reads[read].node = stage;
}

void Plan::insertRightSums(unsigned id) {
  Node sums = algorithm.nodes[id];
  sums.name += "_sums";
  sums.reads = {sums.reads[1]};
  sums.values = {sums.reads[0].value.user_begin()->getResult(0)};
  SmallVector<AffineExpr> element = dims(sums, sums.rank());
  for (unsigned axis = 0; axis < sums.rank(); ++axis) {
    if (sums.reads[0].map.isFunctionOfDim(axis))
      continue;
    sums.extents[axis] = sums.shape[axis] = 1;
    element[axis] = getAffineConstantExpr(0, sums.elementType.getContext());
  }
  AffineMap map = mapOf(sums, element);
  insert(id, std::move(sums));
  stages[id + 1].sumsRead = algorithm.nodes[id + 1].reads.size();
  algorithm.nodes[id + 1].reads.push_back({id, map});
}

void Plan::factorReduction(unsigned id, unsigned loop, StringRef partLoop,
                           int64_t size) {
  Node &stage = algorithm.nodes[id];
  unsigned rank = stage.rank();
  Dim extent = stage.extents[loop], parts = extent.ceilDiv(size);

  Node partial = stage;
  partial.name += "_partial";
  partial.extents[loop] = extent.isStatic() ? Dim::min(size, extent) : size;
  partial.loops.insert(partial.loops.begin(), partLoop.str());
  partial.extents.insert(partial.extents.begin(), parts);
  partial.shape.insert(partial.shape.begin(), parts);
  SmallVector<AffineExpr> old = dims(stage, partial.loops.size());
  old[loop + 1] = old[0] * size + old[loop + 1];
  old.erase(old.begin());
  substituteLoops(partial, mapOf(partial, old));
  if (parts * partial.extents[loop + 1] != extent) {
    partial.guards.push_back({old[loop], extent});
    partial.otherwise = partial.identity;
  }
  // Prefetches name operands, which the partial stage now reads.
  std::vector<StagePlan::Prefetch> prefetches =
      std::exchange(stages[id].prefetches, {});

  stage.loops.resize(rank);
  stage.loops.push_back(partLoop.str());
  stage.extents.resize(rank);
  stage.extents.push_back(parts);
  stage.body = nullptr;
  stage.bodyIndices = {};
  stage.values.clear();
  stage.guards.clear();
  stage.reads.clear();
  SmallVector<AffineExpr> element = dims(stage, rank + 1);
  std::rotate(element.begin(), element.end() - 1, element.end());
  AffineMap map = mapOf(stage, element);
  stages[id].nest = LoopNest(stage);

  insert(id, std::move(partial));
  stages[id].prefetches = std::move(prefetches);
  algorithm.nodes[id + 1].reads.push_back({id, map});
}

} // namespace ingot
