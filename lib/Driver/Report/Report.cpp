#include "Report.h"

#include "../Diagnostics.h"
#include "../KernelWork.h"
#include "../Manifest.h"
#include "../Outputs.h"
#include "ingot/Dialect/Ingot/Transforms/Precision/Passes.h"
#include "ingot/Memory/MemoryPlan.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace ingot {

static FailureOr<llvm::json::Value> describeLevel(ModuleOp module) {
  FailureOr<Manifest> manifest = Manifest::of(module);
  if (failed(manifest))
    return failure();
  FailureOr<MemoryPlan> plan = readMemoryPlan(module);
  if (failed(plan))
    return failure();

  int64_t flops = 0, transposes = 0, copies = 0, fallbacks = 0;
  int64_t tensorCoreFlops = 0, launches = 0;
  for (const KernelCall &call : manifest->kernels) {
    flops += std::min(call.flops, INT64_MAX - flops);
    tensorCoreFlops +=
        std::min(call.tensorCoreFlops, INT64_MAX - tensorCoreFlops);
    launches += call.launches;
    transposes += call.work == kTransposeWork;
    copies += call.work == kCopyWork;
    fallbacks += call.fallback;
  }

  llvm::json::Value report = toJSON(*manifest);
  llvm::json::Object &fields = *report.getAsObject();
  fields["target"] = Target::of(module).name;
  fields["cpu"] = Target::of(module).cpu;
  auto precision = module->getAttrOfType<StringAttr>(kPrecisionAttr);
  fields["precision"] = precision ? precision.str() : "f32";
  fields["arena_bytes"] = plan->arenaBytes;
  fields["peak_live_bytes"] = plan->peakLiveBytes;
  fields["scratch_bytes"] = plan->scratchBytes;
  fields["weight_bytes"] = plan->weightBytes;
  fields["flops"] = flops;
  fields["tensor_core_flops"] = tensorCoreFlops;
  fields["launches"] = launches;
  fields["transposes"] = transposes;
  fields["copies"] = copies;
  fields["fallbacks"] = fallbacks;
  return report;
}

static FailureOr<llvm::json::Value> makeReport(ArrayRef<ModuleOp> levels) {
  llvm::json::Array lower;
  for (ModuleOp level : levels.drop_front()) {
    FailureOr<llvm::json::Value> report = describeLevel(level);
    if (failed(report))
      return failure();
    lower.push_back(std::move(*report));
  }
  FailureOr<llvm::json::Value> report = describeLevel(levels.front());
  if (succeeded(report))
    (*report->getAsObject())["lower_levels"] = std::move(lower);
  return report;
}

LogicalResult Report::write(std::optional<llvm::json::Value> profile) {
  if (path.empty())
    return success();
  FailureOr<llvm::json::Value> report = makeReport(compilation.getLevels());
  if (failed(report))
    return failure();
  if (profile)
    (*report->getAsObject())["profile"] = std::move(*profile);
  return refuseIf(writeText(
      path, [&](raw_ostream &os) { os << llvm::formatv("{0:2}\n", *report); }));
}

} // namespace ingot
