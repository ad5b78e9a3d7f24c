// A schedule file is refused by name, or prints as a file that means the same.
// Its schedules for the kernels of kernels.onnxtxt are also checked against
// them, which reads the directives' arguments.

#include "Support.h"
#include "ingot/Driver/Pipelines.h"
#include "ingot/Import/Import.h"
#include "ingot/Schedule/Schedule.h"
#include "ingot/ScheduleFile/KernelKey.h"
#include "ingot/Target/Target.h"

using namespace mlir;

namespace ingot::fuzz {
namespace {

/// The model, as the stage `schedule` finds it.
struct Compiled {
  Compiled(StringRef target, MLIRContext &context)
      : target(target), module(importOnnx(INGOT_FUZZ_KERNELS, {}, context)) {
    require(bool(module), "the model imports");
    (*module)->setAttr(kTargetAttr, StringAttr::get(&context, target));
    for (const Stage &stage :
         stages().take_front(llvm::cantFail(countStagesThrough("dispatch"))))
      require(succeeded(runStage(*module, stage, {})), "the model compiles");
    kernels = dumpKernels(*module);
  }

  StringRef target;
  OwningOpRef<ModuleOp> module;
  std::vector<DumpedKernel> kernels;
};

} // namespace

static void checkAgainstKernels(const ScheduleFile::Entry &entry,
                                const ScheduleFile::Kernel &text) {
  static std::unique_ptr<MLIRContext> context = makeContext();
  // seeds.py has the same targets.
  static Compiled models[] = {{"x86-64-v3", *context},
                              {"cuda:sm_80", *context}};
  for (const Compiled &model : models)
    for (const DumpedKernel &kernel : model.kernels)
      if (kernel.key.kind == text.kind &&
          kernel.key.belongsTo(entry, model.target))
        consumeError(checkSchedule(kernel.function, text.lines));
}

static void checkLines(ArrayRef<std::string> lines) {
  auto directives = parseSchedule(lines);
  require(bool(directives), "the lines of a file that parsed, parse");
  std::vector<std::string> printed = printSchedule(*directives);
  auto again = parseSchedule(printed);
  require(again && printSchedule(*again) == printed,
          "a printed schedule parses to the same");
}

static std::string print(const ScheduleFile &file) {
  std::string text;
  llvm::raw_string_ostream os(text);
  file.print(os);
  return text;
}

void test(StringRef input) {
  auto file = ScheduleFile::parse(input, "file");
  if (!file) {
    std::string message = toString(file.takeError());
    require(StringRef(message).starts_with("file:"),
            "a refusal names the file: " + message);
    return;
  }
  std::string printed = print(*file);
  auto again = ScheduleFile::parse(printed, "printed");
  require(again && print(*again) == printed,
          "a printed file parses to the same:\n" + printed);

  for (const ScheduleFile::Entry &entry : file->entries)
    for (const ScheduleFile::Kernel &kernel : entry.kernels) {
      checkLines(kernel.lines);
      checkAgainstKernels(entry, kernel);
    }
}

} // namespace ingot::fuzz
