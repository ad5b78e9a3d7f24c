#include "../Link/Status.h"
#include "../Runtime/Program/Files.h"
#include "Compilation.h"
#include "Diagnostics.h"
#include "Outputs.h"
#include "Runnable.h"
#include "ingot/Driver/Commands.h"
#include "ingot/Support/Printable.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Format.h"

using namespace llvm;

namespace ingot {

/// An output's first values stand in for it when no file is asked for.
static constexpr size_t kShownElements = 10;

static const fltSemantics *floatSemantics(StringRef elementType) {
  return StringSwitch<const fltSemantics *>(elementType)
      .Case("float16", &APFloat::IEEEhalf())
      .Case("bfloat16", &APFloat::BFloat())
      .Case("float32", &APFloat::IEEEsingle())
      .Case("float64", &APFloat::IEEEdouble())
      .Default(nullptr);
}

static void printElement(raw_ostream &os, StringRef elementType,
                         ArrayRef<char> bytes) {
  APInt bits(8 * bytes.size(), 0);
  LoadIntFromMemory(bits, reinterpret_cast<const uint8_t *>(bytes.data()),
                    bytes.size());
  if (const fltSemantics *semantics = floatSemantics(elementType))
    os << format("%g", APFloat(*semantics, bits).convertToDouble());
  else
    bits.print(os, /*isSigned=*/elementType.starts_with("int"));
}

static void printFirstElements(raw_ostream &os, const Array &array) {
  auto count = static_cast<size_t>(product_of(array.shape()));
  os << "[";
  interleaveComma(seq(std::min(count, kShownElements)), os, [&](size_t index) {
    size_t width = array.bytes().size() / count;
    printElement(os, array.elementType(),
                 array.bytes().slice(index * width, width));
  });
  os << (count > kShownElements ? ", ...]" : "]");
}

static Error checkOutputs(const Runnable &runnable, const Options &options) {
  if (options.outputDir.empty())
    return Error::success();
  if (Error error = prepareOutputDirectory(options.outputDir))
    return error;
  const IngotModelInfo &info = runnable.model.info();
  auto inputs = map_to_vector(
      options.inputs, [](const std::string &text) { return text.c_str(); });
  if (Error error =
          callRuntime(ingot_rt_check_paths, &info, options.model.c_str(),
                      inputs.data(), inputs.size(), options.outputDir.c_str()))
    return error;
  // The runtime knows nothing of the files that the compiler read.
  std::unique_ptr<const char *, decltype(&free)> paths(
      ingot_rt_output_paths(&info, options.outputDir.c_str()), free);
  if (!paths)
    return createStringError("out of memory");
  return checkOutputPaths(
      std::vector<std::string>(paths.get(), paths.get() + info.output_count),
      filesRead(options, runnable.dataFiles));
}

static Error run(const Runnable &runnable, const Options &options) {
  const LoadedModel &model = runnable.model;
  Expected<std::vector<Array>> inputs = model.readInputs(options.inputs);
  if (!inputs)
    return inputs.takeError();
  if (Error error = checkOutputs(runnable, options))
    return error;
  Expected<Instance> instance = model.create(options.threads, options.device);
  Expected<std::vector<Array>> outputs =
      instance ? instance->run(*inputs) : instance.takeError();
  if (!outputs)
    return createStringError(options.model + ": " +
                             toString(outputs.takeError()));

  std::vector<std::string> paths;
  if (!options.outputDir.empty())
    if (Error error =
            model.writeOutputs(options.outputDir, *outputs).moveInto(paths))
      return error;

  for (auto [index, spec, array] : enumerate(model.outputs(), *outputs)) {
    outs() << printable(spec.name) << ": "
           << describeType({spec.name, spec.elementType, array.shape()});
    if (paths.empty())
      printFirstElements(outs() << " = ", array);
    else
      outs() << " in " << paths[index];
    outs() << "\n";
  }
  return Error::success();
}

LogicalResult runCommand(const Options &options) {
  const std::string &folder = options.outputDir;
  bool isNew = !folder.empty() && !sys::fs::exists(folder);
  // A run that fails, or is stopped while it compiles, leaves no empty folder.
  auto removeIfEmpty = [&] {
    if (isNew && sys::fs::is_directory(folder))
      std::ignore = sys::fs::remove(folder);
  };
  if (!folder.empty())
    if (Error error = prepareOutputDirectory(folder))
      return refuse(std::move(error));
  removeIfEmpty();
  FailureOr<Runnable> runnable = Runnable::open(options);
  if (failed(runnable))
    return failure();
  Error error = run(*runnable, options);
  if (error)
    removeIfEmpty();
  return refuseIf(std::move(error));
}

} // namespace ingot
