#include "CodeGen.h"
#include "Compilation.h"
#include "DeviceCode.h"
#include "Diagnostics.h"
#include "Outputs.h"
#include "Report/Report.h"
#include "ingot/Driver/Commands.h"
#include "ingot/Driver/Pipelines.h"
#include "ingot/ScheduleFile/KernelKey.h"
#include "llvm/Support/Path.h"

using namespace mlir;

namespace ingot {

static StringRef extensionOf(Emit emit) {
  switch (emit) {
  case Emit::Shared:
    return ".so";
  case Emit::Static:
    return ".a";
  case Emit::Object:
    return ".o";
  case Emit::Executable:
    return "";
  case Emit::Mlir:
    return ".mlir";
  case Emit::Llvm:
    return ".ll";
  case Emit::Assembly:
    return ".s";
  case Emit::Ptx:
    return ".ptx";
  case Emit::Schedules:
    return ".schedules";
  }
  llvm_unreachable("unknown kind of output");
}

static std::string outputPath(const Options &options) {
  if (!options.output.empty())
    return options.output;
  return (llvm::sys::path::stem(options.model) + extensionOf(options.emitted()))
      .str();
}

static llvm::Error checkPaths(const Options &options, StringRef output,
                              ArrayRef<std::string> dataFiles = {}) {
  std::vector<std::string> reads = {options.model}, writes = {output.str()};
  llvm::append_range(reads, llvm::make_second_range(options.bind));
  if (!options.stages.schedules.empty())
    reads.push_back(options.stages.schedules);
  llvm::append_range(reads, options.plugins);
  if (options.emitsHeader())
    writes.push_back(headerPath(output));
  if (!options.report.empty())
    writes.push_back(options.report);
  llvm::append_range(reads, dataFiles);
  return checkOutputPaths(writes, reads);
}

static LogicalResult runStages(Compilation &compilation, StringRef stopAfter) {
  if (stopAfter.empty())
    return compilation.runAllStages();
  ModuleOp module = compilation.getModule();
  if (compilation.finishedStages() >
      llvm::cantFail(countStagesThrough(stopAfter)))
    return emitError(module.getLoc())
           << "cannot stop after '" << stopAfter << "': it has been through '"
           << lastStageOf(module) << "' already";
  return compilation.runThrough(stopAfter);
}

static LogicalResult writeCode(StringRef path, FailureOr<std::string> code) {
  if (failed(code))
    return failure();
  return refuseIf(writeText(path, [&](raw_ostream &os) { os << *code; }));
}

static FailureOr<std::string> generatePtx(ModuleOp module) {
  // Only now is it known what target a file of MLIR names.
  if (!Target::of(module).gpu)
    return emitError(module.getLoc())
           << "--emit ptx needs a GPU, but its target is '"
           << Target::of(module).name << "'";
  FailureOr<DeviceCode> code = generateDeviceCode(module);
  if (failed(code))
    return failure();
  return std::move(code->ptx);
}

static LogicalResult writeOutput(Compilation &compilation, Emit emit,
                                 StringRef path) {
  ModuleOp module = compilation.getModule();
  switch (emit) {
  case Emit::Shared:
    return compilation.link(ArtifactKind::Shared, path);
  case Emit::Static:
    return compilation.link(ArtifactKind::Static, path);
  case Emit::Object:
    return compilation.link(ArtifactKind::Object, path);
  case Emit::Executable:
    return compilation.link(ArtifactKind::Executable, path);
  case Emit::Mlir:
    return refuseIf(writeText(path, [&](raw_ostream &os) {
      // Locations hold the names of the nodes.
      module.print(os, OpPrintingFlags().enableDebugInfo().assumeVerified());
    }));
  case Emit::Llvm:
    return writeCode(path, Target::of(module).gpu ? generateDeviceLlvmIr(module)
                                                  : generateLlvmIr(module));
  case Emit::Assembly:
    return writeCode(path, generateAssembly(module));
  case Emit::Ptx:
    return writeCode(path, generatePtx(module));
  case Emit::Schedules:
    return refuseIf(writeText(
        path, [&](raw_ostream &os) { dumpSchedules(module).print(os); }));
  }
  llvm_unreachable("unknown kind of output");
}

LogicalResult compileCommand(const Options &options) {
  std::string output = outputPath(options);
  if (llvm::Error error = checkPaths(options, output))
    return refuse(std::move(error));
  StringRef lastStage = options.stopAfter;
  if (options.emitted() == Emit::Schedules)
    lastStage = "schedule";
  Compilation compilation(options);
  // Only the model can tell which files hold its weights.
  if (failed(compilation.load()) ||
      failed(refuseIf(checkPaths(options, output, compilation.getDataFiles()))))
    return failure();
  Report report(compilation, options);
  if (failed(runStages(compilation, lastStage)) ||
      failed(writeOutput(compilation, options.emitted(), output)))
    return failure();
  return report.write();
}

} // namespace ingot
