#include "ingot/Driver/Options.h"

#include "Frontend.h"
#include "Retarget.h"
#include "ingot/Driver/Pipelines.h"
#include "ingot/Link/Artifact.h"
#include "ingot/Target/Levels.h"

using namespace llvm;

namespace ingot {

static Error checkStopAfter(const Options &options) {
  if (options.stopAfter.empty())
    return Error::success();
  Expected<size_t> count = countStagesThrough(options.stopAfter);
  if (!count)
    return count.takeError();
  if (options.emitted() != Emit::Mlir)
    return createStringError(
        "--stop-after writes MLIR, so it goes with no other --emit");
  if (!options.report.empty() &&
      *count < cantFail(countStagesThrough("memory")))
    return createStringError("--report needs the stage 'memory', which "
                             "--stop-after " +
                             options.stopAfter + " leaves out");
  return Error::success();
}

static Error checkTargets(const Options &options) {
  // MLIR names its own target.
  if (options.target.empty() && isMlirFile(options.model))
    return Error::success();
  Expected<Levels> levels =
      lookupLevels(options.target.empty() ? "host" : options.target);
  if (!levels)
    return levels.takeError();
  if (options.emitted() == Emit::Ptx && !levels->front()->gpu)
    return createStringError("--emit ptx needs a GPU, but the target is '" +
                             levels->front()->name +
                             "': try --target cuda:sm_80");
  bool stopsWhileShared = !options.stopAfter.empty() &&
                          cantFail(countStagesThrough(options.stopAfter)) <=
                              cantFail(countStagesThrough(kLastSharedStage));
  if (levels->size() > 1 && options.emitsText() && !stopsWhileShared)
    return createStringError(
        "text holds the code of one target: name one, or --stop-after '" +
        kLastSharedStage + "' or an earlier stage, which the levels share");
  return Error::success();
}

static Error checkOutputs(const Options &options) {
  if (options.output == "-" && !options.emitsText())
    return createStringError(
        "'-o -' is for text: add --emit mlir, llvm, asm, ptx or schedules");
  if (options.emitted() == Emit::Schedules && !options.report.empty())
    return createStringError("--report needs the stage 'memory', which --emit "
                             "schedules leaves out");
  if (options.output == "-" && options.report == "-")
    return createStringError(
        "-o and --report cannot both write to standard output");
  if (!options.name.empty() && makeInterfaceName(options.name) != options.name)
    return createStringError("--name '" + options.name +
                             "' cannot prefix C functions: try '" +
                             makeInterfaceName(options.name) + "'");
  return Error::success();
}

Error checkOptions(const Options &options) {
  if (Error error = checkStageOptions(options.stages))
    return error;
  if (Error error = checkStopAfter(options))
    return error;
  if (Error error = checkTargets(options))
    return error;
  return checkOutputs(options);
}

} // namespace ingot
