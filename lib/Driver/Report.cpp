#include "Report.h"

#include "KernelWork.h"
#include "Manifest.h"
#include "ingot/Memory/MemoryPlan.h"

using namespace mlir;

namespace ingot {

FailureOr<llvm::json::Value> makeReport(ModuleOp module) {
  FailureOr<Manifest> manifest = Manifest::of(module);
  if (failed(manifest))
    return failure();
  FailureOr<MemoryPlan> plan = readMemoryPlan(module);
  if (failed(plan))
    return failure();

  int64_t flops = 0, transposes = 0, copies = 0, fallbacks = 0;
  for (const KernelCall &call : manifest->kernels) {
    flops += call.flops;
    transposes += call.work == kTransposeWork;
    copies += call.work == kCopyWork;
    fallbacks += call.fallback;
  }

  llvm::json::Value report = toJSON(*manifest);
  llvm::json::Object &fields = *report.getAsObject();
  fields["target"] = Target::of(module).name;
  fields["cpu"] = Target::of(module).cpu;
  fields["arena_bytes"] = plan->arenaBytes;
  fields["peak_live_bytes"] = plan->peakLiveBytes;
  fields["scratch_bytes"] = plan->scratchBytes;
  fields["weight_bytes"] = plan->weightBytes;
  fields["flops"] = flops;
  fields["transposes"] = transposes;
  fields["copies"] = copies;
  fields["fallbacks"] = fallbacks;
  return report;
}

} // namespace ingot
