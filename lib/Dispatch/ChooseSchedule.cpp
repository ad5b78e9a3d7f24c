// Asks a kernel's entry for a schedule, and stores it without applying it.
//
//   func @k {ingot.dispatch}   ->   func @k {ingot.dispatch, ingot.schedule}
//
// An entry that declines passes the kernel on to the next candidate, and in the
// end to the affine loops. A kernel that has a schedule keeps it.

#include "ingot/Dialect/Ingot/IR/Dialect.h"
#include "ingot/Dispatch/Decision.h"
#include "ingot/Dispatch/KernelRegistry.h"
#include "ingot/Dispatch/Passes.h"
#include "ingot/Schedule/Schedule.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_CHOOSESCHEDULEPASS
#include "ingot/Dispatch/Passes.h.inc"

/// Whether a piece of one of its axes may not fit a schedule's 32-bit sizes.
static bool hasLongAxis(func::FuncOp kernel) {
  auto isLong = [](Type type) {
    auto shaped = dyn_cast<ShapedType>(type);
    return shaped && llvm::any_of(shaped.getShape(), [](int64_t extent) {
             return extent > INT32_MAX / 2;
           });
  };
  return llvm::any_of(kernel.getArgumentTypes(), isLong) ||
         llvm::any_of(kernel.getOps(), [&](Operation &stage) {
           return llvm::any_of(stage.getOperandTypes(), isLong);
         });
}

/// Returns failure if the entry declines.
static LogicalResult askForSchedule(func::FuncOp kernel,
                                    const KernelEntry &entry) {
  if (!entry.schedule)
    return success();
  FailureOr<std::vector<std::string>> lines =
      entry.schedule(kernel, Target::of(kernel));
  if (failed(lines) ||
      (hasLongAxis(kernel) && llvm::errorToBool(checkSchedule(kernel, *lines))))
    return failure();
  MLIRContext *context = kernel.getContext();
  SmallVector<StringAttr> attrs;
  for (const std::string &line : *lines)
    attrs.push_back(StringAttr::get(context, line));
  kernel->setAttr(kScheduleAttr, ScheduleAttr::get(context, attrs));
  return success();
}

namespace {

struct ChooseSchedule : impl::ChooseSchedulePassBase<ChooseSchedule> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    auto kind = kernel->getAttrOfType<StringAttr>(kKindAttr);
    std::optional<DispatchDecision> decision = DispatchDecision::of(kernel);
    if (!kind || !decision || decision->entry == kReferenceEntry ||
        kernel->hasAttr(kScheduleAttr))
      return;

    Resolution resolution = KernelRegistry::global().resolve(
        kind, KeySet(decision->keys.begin(), decision->keys.end()));
    ArrayRef<Candidate> candidates =
        ArrayRef(resolution.candidates).drop_until([&](const Candidate &each) {
          return each.entry->name == decision->entry;
        });
    if (candidates.empty()) {
      emitError(kernel.getLoc())
          << "kernel '" << kernel.getName() << "' was dispatched to '"
          << decision->entry << "', which is not an entry of " << kind.str()
          << " for its keys";
      return signalPassFailure();
    }

    std::string declined;
    for (const Candidate &candidate : candidates) {
      if (succeeded(askForSchedule(kernel, *candidate.entry))) {
        decision->entry = candidate.entry->name;
        decision->reason = declined + candidate.reason;
        return decision->attachTo(kernel);
      }
      declined += candidate.entry->name + " declined; ";
    }
  }
};

} // namespace

void buildScheduleStage(OpPassManager &pm, const StageOptions &options) {
  if (!options.schedules.empty())
    pm.addPass(createReadSchedulesPass({options.schedules}));
  pm.addNestedPass<func::FuncOp>(createChooseSchedulePass());
}

} // namespace ingot
