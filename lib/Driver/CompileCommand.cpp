#include "CodeGen.h"
#include "Compilation.h"
#include "DeviceCode.h"
#include "Diagnostics.h"
#include "Outputs.h"
#include "Report/Report.h"
#include "Summary.h"
#include "Terminal.h"
#include "ingot/Driver/Commands.h"
#include "ingot/Driver/Pipelines.h"
#include "ingot/ScheduleFile/KernelKey.h"
#include "ingot/Support/Blame.h"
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

static std::vector<std::string> filesWritten(const Options &options) {
  std::vector<std::string> paths = {outputPath(options)};
  if (options.emitsHeader())
    paths.push_back(headerPath(paths.front()));
  if (!options.report.empty())
    paths.push_back(options.report);
  return paths;
}

/// Text is mostly made for another tool, so only a terminal hears of it.
static bool wantsSummary(const Options &options) {
  return !options.quiet &&
         llvm::none_of(filesWritten(options), isStandardOutput) &&
         (!options.emitsText() || llvm::outs().is_displayed());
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

static LogicalResult writeCode(Compilation &compilation, StringRef path,
                               FailureOr<std::string> (*generate)(ModuleOp)) {
  FailureOr<std::string> code;
  if (failed(compilation.runStep("objects", [&] {
        code = generate(compilation.getModule());
        return LogicalResult(code);
      })))
    return failure();
  return refuseIf(writeText(path, [&](raw_ostream &os) { os << *code; }));
}

static FailureOr<std::string> generatePtx(ModuleOp module) {
  // Only now is it known what target a file of MLIR names.
  if (!Target::of(module).gpu)
    return emitRefusal(module.getLoc())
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
    return writeCode(compilation, path,
                     Target::of(module).gpu ? generateDeviceLlvmIr
                                            : generateLlvmIr);
  case Emit::Assembly:
    return writeCode(compilation, path, generateAssembly);
  case Emit::Ptx:
    return writeCode(compilation, path, generatePtx);
  case Emit::Schedules:
    return refuseIf(writeText(
        path, [&](raw_ostream &os) { dumpSchedules(module).print(os); }));
  }
  llvm_unreachable("unknown kind of output");
}

LogicalResult compileCommand(const Options &options) {
  std::vector<std::string> written = filesWritten(options);
  // Now, since a file that is replaced is no longer standard output.
  bool summarizes = wantsSummary(options);
  if (llvm::Error error = checkOutputPaths(written, filesRead(options)))
    return refuse(std::move(error));
  StringRef lastStage = options.stopAfter;
  if (options.emitted() == Emit::Schedules)
    lastStage = "schedule";
  Compilation compilation(options);
  // Only the model can tell which files hold its weights.
  if (failed(compilation.load()) ||
      failed(refuseIf(checkOutputPaths(
          written, filesRead(options, compilation.getDataFiles())))))
    return failure();
  Report report(compilation, options);
  if (failed(runStages(compilation, lastStage)) ||
      failed(writeOutput(compilation, options.emitted(), written.front())) ||
      failed(report.write()))
    return failure();
  return summarizes ? printSummary(compilation, written) : success();
}

} // namespace ingot
