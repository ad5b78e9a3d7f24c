#include "Report.h"

#include "../Diagnostics.h"
#include "../KernelWork.h"
#include "../Manifest.h"
#include "../Outputs.h"
#include "Json.h"
#include "Page.h"
#include "ingot/Dialect/Ingot/IR/Dialect.h"
#include "ingot/Dialect/Ingot/Transforms/Precision/Passes.h"
#include "ingot/Driver/Pipelines.h"
#include "ingot/Memory/MemoryPlan.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace mlir;

namespace ingot {

/// Grows when a field goes or changes its meaning, but not when one is added.
static constexpr int kFormatVersion = 1;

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
  llvm::json::Array buffers;
  for (const ArenaBuffer &buffer : plan->buffers)
    buffers.push_back(llvm::json::Object{{"offset", buffer.offset},
                                         {"bytes", buffer.bytes},
                                         {"first", buffer.first},
                                         {"last", buffer.last}});
  fields["buffers"] = std::move(buffers);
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

Report::Report(Compilation &compilation, const Options &options)
    : compilation(compilation), path(options.report) {
  if (path.empty())
    return;
  ModuleOp module = compilation.getModule();
  details["model"] = text(llvm::sys::path::filename(options.model).str());
  details["first_stage"] = lastStageOf(module).str();
  const SourceGraph &source = compilation.getSource();
  details["source"] = source.nodes.empty() ? describeSource(listOps(module))
                                           : describeSource(source);
  see(lastStageOf(module), module);
  compilation.observe(
      [this](StringRef stage, ModuleOp staged) { see(stage, staged); });
}

void Report::see(StringRef stage, ModuleOp module) {
  if (stage == "fuse")
    layouts = TensorLayouts(module);
  auto entry = module.lookupSymbol<func::FuncOp>(kEntryName);
  if (!entry)
    return;
  // By then the calls are those of the manifest. A module may start later.
  if ((stage == "pack" || stage == "loops") && !details.get("dataflow"))
    details["dataflow"] = describeDataflow(entry, layouts);
  if (stage == "memory") {
    details["transposes"] = describeTransposes(entry);
    details["convolutions"] = describeConvolutions(entry);
  }
}

static bool isPage(StringRef path) {
  return path.ends_with_insensitive(".html") ||
         path.ends_with_insensitive(".htm");
}

LogicalResult Report::write(std::optional<llvm::json::Value> profile) {
  if (path.empty())
    return success();
  FailureOr<llvm::json::Value> report = makeReport(compilation.getLevels());
  if (failed(report))
    return failure();
  llvm::json::Object &fields = *report->getAsObject();
  fields["format_version"] = kFormatVersion;
  fields["details"] = llvm::json::Object(details);
  if (profile)
    fields["profile"] = std::move(*profile);
  return refuseIf(writeText(path, [&](raw_ostream &os) {
    if (isPage(path))
      printPage(os, *report);
    else
      os << llvm::formatv("{0:2}\n", *report);
  }));
}

} // namespace ingot
