#include "ingot/Driver/Options.h"

#include "ingot/Driver/Pipelines.h"
#include "ingot/Link/Artifact.h"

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

static Error checkOutputs(const Options &options) {
  if (options.output == "-" && !options.emitsText())
    return createStringError(
        "'-o -' is for text: add --emit mlir, llvm, asm or schedules");
  if (options.emitted() == Emit::Schedules && !options.report.empty())
    return createStringError("--report needs the stage 'memory', which --emit "
                             "schedules leaves out");
  if (options.output == "-" && options.report == "-")
    return createStringError(
        "-o and --report cannot both write to standard output");
  if (StringRef(options.report).ends_with_insensitive(".html"))
    return createStringError("--report writes JSON: name a .json file");
  if (!options.name.empty() && makeInterfaceName(options.name) != options.name)
    return createStringError("--name '" + options.name +
                             "' cannot prefix C functions: try '" +
                             makeInterfaceName(options.name) + "'");
  return Error::success();
}

Error checkOptions(const Options &options) {
  if (Error error = checkStageOptions(options.stages))
    return error;
  if (!options.target.empty())
    if (Error error = Target::lookup(options.target).takeError())
      return error;
  if (Error error = checkStopAfter(options))
    return error;
  return checkOutputs(options);
}

} // namespace ingot
