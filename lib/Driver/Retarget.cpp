#include "Retarget.h"

#include "ingot/Dialect/Ingot/IR/Dialect.h"
#include "ingot/Dispatch/Decision.h"
#include "ingot/Driver/Pipelines.h"
#include "ingot/Memory/MemoryPlan.h"
#include "ingot/Schedule/Schedule.h"
#include "ingot/Support/Blame.h"

using namespace mlir;

namespace ingot {

/// A constant stays as the best level left it, so a lower level that would pack
/// one reads it as it is. Packs at run time, which name a site, remain.
static void dropConstantPacks(func::FuncOp kernel) {
  auto schedule = kernel->getAttrOfType<ScheduleAttr>(kScheduleAttr);
  if (!schedule)
    return;
  // The `loops` stage reports a schedule that does not parse.
  std::optional<std::vector<Directive>> directives =
      llvm::expectedToOptional(parseSchedule(llvm::map_to_vector(
          schedule.getLines(), [](StringAttr line) { return line.str(); })));
  if (!directives)
    return;
  // An `interleave` follows the pack that it refines.
  bool isDropped = false;
  std::erase_if(*directives, [&](const Directive &directive) {
    if (directive.name != "interleave")
      isDropped = directive.name == "pack" && directive.arguments.size() == 3;
    return isDropped;
  });
  MLIRContext *context = kernel.getContext();
  SmallVector<StringAttr> lines;
  for (const std::string &line : printSchedule(*directives))
    lines.push_back(StringAttr::get(context, line));
  kernel->setAttr(kScheduleAttr, ScheduleAttr::get(context, lines));
}

OwningOpRef<ModuleOp> retarget(ModuleOp best, const Target &target,
                               StageOptions options) {
  OwningOpRef<ModuleOp> module = best.clone();
  (*module)->setAttr(kTargetAttr,
                     StringAttr::get(best.getContext(), target.name));
  for (auto kernel : module->getOps<func::FuncOp>()) {
    kernel->removeAttr(kScheduleAttr);
    kernel->removeAttr(kDispatchAttr);
  }
  // A file's schedules assume their own algorithms and panels.
  options.schedules.clear();
  for (StringRef name : {"dispatch", "schedule"}) {
    const Stage &stage = stages()[llvm::cantFail(countStagesThrough(name)) - 1];
    if (failed(runStage(*module, stage, options)))
      return nullptr;
  }
  for (auto kernel : module->getOps<func::FuncOp>())
    dropConstantPacks(kernel);
  return module;
}

LogicalResult checkSharedWeights(ModuleOp best, ModuleOp lower) {
  FailureOr<MemoryPlan> stored = readMemoryPlan(best);
  FailureOr<MemoryPlan> read = readMemoryPlan(lower);
  if (failed(stored) || failed(read))
    return failure();
  if (llvm::equal(stored->weights, read->weights,
                  [](const PlacedWeight &a, const PlacedWeight &b) {
                    return a.offset == b.offset && a.value == b.value;
                  }))
    return success();
  return emitRefusal(best.getLoc())
         << "the targets '" << Target::of(best).name << "' and '"
         << Target::of(lower).name
         << "' lay the weights out differently: compile an artifact for each";
}

} // namespace ingot
