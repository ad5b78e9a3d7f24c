#ifndef INGOT_DRIVER_OPTIONS_H
#define INGOT_DRIVER_OPTIONS_H

#include "ingot/Support/StageOptions.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ingot {

enum class Emit : uint8_t {
  Shared,
  Static,
  Object,
  Executable,
  Mlir,
  Llvm,
  Assembly,
  Ptx,
  Schedules
};

/// All that the commands of `ingot` take, named like their flags. An empty
/// string stands for the default.
struct Options {
  /// The path of a model or, where the command takes one, of an artifact.
  std::string model;

  // How a model is compiled.
  std::map<std::string, int64_t> dims;
  std::map<std::string, std::vector<int64_t>> shapes;
  /// The path of a .npy file for each input that becomes a constant.
  std::map<std::string, std::string> bind;
  /// One name, or several levels with commas between them.
  std::string target;
  /// The paths of libraries for `loadPlugin`, which comes before all else.
  std::vector<std::string> plugins;
  StageOptions stages;
  bool timeStages = false;
  /// No progress and no summary.
  bool quiet = false;

  // What `compile` writes.
  std::string output;
  std::optional<Emit> emit;
  std::string stopAfter;
  std::string report;
  std::string name;

  // How `run` and `bench` run.
  /// Each is NAME=FILE.npy.
  std::vector<std::string> inputs;
  std::string outputDir;
  /// 0 uses the CPUs that this process may use.
  int threads = 0;
  /// Which GPU.
  int device = 0;
  /// 0 fills a fixed time.
  int runs = 0;
  bool profile = false;
  /// Where to write a run's timeline.
  std::string trace;

  /// The seconds that `tune` may take.
  int budget = 300;

  // What `verify` compares.
  /// Each is NAME=FILE.npy.
  std::vector<std::string> expected;
  std::string expectDir;
  /// The limit on a float tensor's error, in place of the precision's.
  std::optional<double> tolerance;
  /// The share of an integer tensor's elements that may differ.
  double mismatches = 0;
  bool nodes = false;
  /// Tensors of an ONNX graph that become further outputs. No flag sets it.
  std::vector<std::string> exposed;

  // What `inspect` shows.
  bool dispatch = false;

  /// `emit`, or what the other options imply.
  Emit emitted() const {
    return emit.value_or(stopAfter.empty() ? Emit::Shared : Emit::Mlir);
  }
  bool emitsHeader() const {
    return emitted() == Emit::Shared || emitted() == Emit::Static ||
           emitted() == Emit::Object;
  }
  bool emitsText() const {
    return !emitsHeader() && emitted() != Emit::Executable;
  }
};

/// Refuses options that are wrong whatever the files hold.
llvm::Error checkOptions(const Options &options);

} // namespace ingot

#endif // INGOT_DRIVER_OPTIONS_H
