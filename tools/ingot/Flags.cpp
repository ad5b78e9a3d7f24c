// The commands and their flags.

#include "CommandLine.h"
#include "ingot/Driver/Commands.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FileSystem.h"

#include <cmath>

using namespace llvm;

namespace ingot {

template <std::string Options::*Field>
static bool setText(Options &options, StringRef value) {
  options.*Field = value.str();
  return true;
}

template <std::string StageOptions::*Field>
static bool setChoice(Options &options, StringRef value) {
  options.stages.*Field = value.str();
  return true;
}

template <bool Options::*Field>
static bool turnOn(Options &options, StringRef) {
  options.*Field = true;
  return true;
}

template <int Options::*Field, int Minimum>
static bool setCount(Options &options, StringRef value) {
  return to_integer(value, options.*Field, 10) && options.*Field >= Minimum;
}

template <int Level>
static bool setLevel(Options &options, StringRef) {
  options.stages.optLevel = Level;
  return true;
}

template <std::vector<std::string> StageOptions::*Field>
static bool addKeys(Options &options, StringRef value) {
  for (StringRef key : split(value, ','))
    (options.stages.*Field).push_back(key.str());
  return true;
}

static bool setEmit(Options &options, StringRef value) {
  options.emit = StringSwitch<std::optional<Emit>>(value)
                     .Case("shared", Emit::Shared)
                     .Case("static", Emit::Static)
                     .Case("object", Emit::Object)
                     .Case("exe", Emit::Executable)
                     .Case("mlir", Emit::Mlir)
                     .Case("llvm", Emit::Llvm)
                     .Case("asm", Emit::Assembly)
                     .Case("ptx", Emit::Ptx)
                     .Case("schedules", Emit::Schedules)
                     .Default(std::nullopt);
  return options.emit.has_value();
}

static bool parseExtent(StringRef text, int64_t &extent) {
  return to_integer(text, extent, 10) && extent >= 0;
}

// A name may hold any character, so these two cut at the last '='.
static bool addDim(Options &options, StringRef value) {
  auto [name, extent] = value.rsplit('=');
  return !name.empty() && parseExtent(extent, options.dims[name.str()]);
}

static bool addShape(Options &options, StringRef value) {
  auto [name, extents] = value.rsplit('=');
  std::vector<int64_t> shape;
  // Nothing after the '=' is the shape of a scalar.
  if (!extents.empty())
    for (StringRef extent : split(extents, 'x'))
      if (!parseExtent(extent, shape.emplace_back()))
        return false;
  options.shapes[name.str()] = std::move(shape);
  return !name.empty() && value.contains('=');
}

static bool addBinding(Options &options, StringRef value) {
  auto [name, path] = value.split('=');
  // Either may hold a '=', so the path is the longest end that names a file.
  for (StringRef end = path; !end.empty(); end = end.split('=').second)
    if (sys::fs::exists(end)) {
      name = value.drop_back(end.size() + 1);
      path = end;
      break;
    }
  options.bind[name.str()] = path.str();
  return !name.empty() && !path.empty();
}

static bool addPlugin(Options &options, StringRef value) {
  options.plugins.push_back(value.str());
  return true;
}

static bool reportOnOutput(Options &options, StringRef) {
  options.report = "-";
  return true;
}

static bool addInput(Options &options, StringRef value) {
  options.inputs.push_back(value.str());
  return true;
}

static bool addExpected(Options &options, StringRef value) {
  options.expected.push_back(value.str());
  return true;
}

static bool setTolerance(Options &options, StringRef value) {
  double &limit = options.tolerance.emplace();
  return to_float(value, limit) && std::isfinite(limit) && limit >= 0;
}

static bool setMismatches(Options &options, StringRef value) {
  double &share = options.mismatches;
  return to_float(value, share) && share >= 0 && share <= 1;
}

ArrayRef<Flag> modelFlags() {
  static constexpr Flag flags[] = {
      {"--target", "NAME[,NAME...]",
       "host (default), x86-64-v2, -v3 or -v4, aarch64, an LLVM CPU name, or "
       "cuda:sm_75, _80, _86, _89 or _90",
       setText<&Options::target>},
      {"-O0", "", "Rewrite nothing, and run every op as plain loops",
       setLevel<0>},
      {"-O2", "", "Optimise (default)", setLevel<2>},
      {"--precision", "f32|tf32|f16|bf16",
       "The operands of products, which are still summed in f32",
       setChoice<&StageOptions::precision>},
      {"--dim", "NAME=N", "Fix a named dimension of the inputs", addDim},
      {"--shape", "INPUT=1x3x224x224", "Fix an input's whole shape", addShape},
      {"--bind", "INPUT=FILE.npy", "Make an input a constant", addBinding},
      {"--io-layout", "nchw|nhwc", "The layout of the images that callers pass",
       setChoice<&StageOptions::ioLayout>},
      {"--layout", "auto|nchw|nhwc", "The layout that convolutions run in",
       setChoice<&StageOptions::layout>},
      {"--conv", "ALGORITHM",
       "auto, direct, im2col, implicit, winograd, winograd2, winograd4 or "
       "winograd4lean",
       setChoice<&StageOptions::conv>},
      {"--schedules", "FILE",
       "Take algorithms and schedules from a dump, or from 'ingot tune'",
       setChoice<&StageOptions::schedules>},
      {"--include-key", "KEY",
       "Give every kernel a dispatch key, such as trace",
       addKeys<&StageOptions::includeKeys>},
      {"--exclude-key", "KEY", "Take a dispatch key from every kernel",
       addKeys<&StageOptions::excludeKeys>},
      {"--load-plugin", "LIBRARY", "Add a plugin's ops and kernels", addPlugin},
      {"--time-stages", "", "Print the time that each stage takes",
       turnOn<&Options::timeStages>},
      {"--quiet", "", "Show no progress and no summary",
       turnOn<&Options::quiet>},
  };
  return flags;
}

ArrayRef<Command> commands() {
  static constexpr Flag threads = {"--threads", "N",
                                   "How many threads run (default: all CPUs)",
                                   setCount<&Options::threads, 0>};
  static constexpr Flag device = {"--device", "N",
                                  "Which GPU runs it (default: 0)",
                                  setCount<&Options::device, 0>};
  static constexpr Flag compile[] = {
      {"-o", "FILE", "Where to write (default: after the model; - prints text)",
       setText<&Options::output>},
      {"--emit", "KIND",
       "shared (default), static or object, each with a header; exe, mlir, "
       "llvm, asm, ptx or schedules",
       setEmit},
      {"--stop-after", "STAGE", "Write the MLIR that a stage leaves",
       setText<&Options::stopAfter>},
      {"--report", "FILE.json|FILE.html",
       "Also describe the graph, the kernels and the memory",
       setText<&Options::report>},
      {"--name", "C_PREFIX", "Name the C functions (default: after the output)",
       setText<&Options::name>},
  };
  static constexpr Flag run[] = {
      {"--input", "NAME=FILE.npy", "The value of an input; give one for each",
       addInput},
      {"--output-dir", "DIR",
       "Write the outputs there as .npy (default: print their first values)",
       setText<&Options::outputDir>},
      threads,
      device,
  };
  static constexpr Flag bench[] = {
      {"--input", "NAME=FILE.npy", "The value of an input (default: made up)",
       addInput},
      threads,
      device,
      {"--runs", "N", "How many runs to time (default: two seconds' worth)",
       setCount<&Options::runs, 1>},
      {"--profile", "", "Also time each kernel, against the machine's ceiling",
       turnOn<&Options::profile>},
      {"--trace", "FILE.json", "Profile, and write a timeline for Perfetto",
       setText<&Options::trace>},
      {"--report", "FILE.json|FILE.html",
       "Profile, and write a MODEL's report with the times in it",
       setText<&Options::report>},
  };
  static constexpr Flag tune[] = {
      {"-o", "FILE",
       "The file to write, or to go on with (default: after the model)",
       setText<&Options::output>},
      {"--budget", "SECONDS", "How long to search (default: 300)",
       setCount<&Options::budget, 1>},
      {"--input", "NAME=FILE.npy", "The value of an input (default: made up)",
       addInput},
      threads,
  };
  static constexpr Flag verify[] = {
      {"--input", "NAME=FILE.npy", "The value of an input (default: made up)",
       addInput},
      {"--expect", "NAME=FILE.npy",
       "Compare an output or an inner tensor with a file, not with -O0",
       addExpected},
      {"--expect-dir", "DIR",
       "The same for each .npy or .pb file there, which may hold inputs too",
       setText<&Options::expectDir>},
      {"--tolerance", "NUMBER",
       "The limit on a relative error (default: 1e-4; f16, tf32 1e-2; bf16 "
       "5e-2)",
       setTolerance},
      {"--mismatches", "0..1",
       "The share of an integer tensor that may differ (default: 0)",
       setMismatches},
      {"--nodes", "", "Print the error after each kernel, and where it grows",
       turnOn<&Options::nodes>},
      threads,
  };
  static constexpr Flag inspect[] = {
      {"--dispatch", "",
       "Show the dispatch table, and why each kernel got its entry",
       turnOn<&Options::dispatch>},
      {"--json", "", "Print an ONNX model's interface and metadata as JSON",
       reportOnOutput},
  };
  static constexpr Command table[] = {
      {"compile", "MODEL", "Compile a model to a library or a program",
       "ingot compile resnet.onnx --dim batch=1 -o resnet.so", compile,
       compileCommand},
      {"run", "MODEL|ARTIFACT", "Run a model on .npy files",
       "ingot run resnet.so --input image=cat.npy --output-dir out", run,
       runCommand},
      {"bench", "MODEL|ARTIFACT", "Time a model",
       "ingot bench resnet.onnx --threads 1 --profile", bench, benchCommand},
      {"tune", "MODEL",
       "Measure schedules, and keep the fastest for --schedules",
       "ingot tune resnet.onnx -o resnet.schedules --budget 600", tune,
       tuneCommand},
      {"verify", "MODEL|ARTIFACT",
       "Compare with -O0 or saved outputs, and name the first wrong node",
       "ingot verify resnet.onnx --precision bf16 --input image=cat.npy",
       verify, verifyCommand},
      {"inspect", "MODEL|ARTIFACT",
       "List a model's inputs, outputs and ops, and what is unsupported",
       "ingot inspect resnet.onnx", inspect, inspectCommand},
  };
  return table;
}

} // namespace ingot
