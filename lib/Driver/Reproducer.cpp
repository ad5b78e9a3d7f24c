// Writes the folder that goes with the report of a bug:
//
//   report.txt   the version, the command, the cause and the stack
//   input.mlir   what the stage was given
//   replay.sh    compiles that with the same options

#include "Reproducer.h"

#include "Compilation.h"
#include "Outputs.h"
#include "Retarget.h"
#include "ingot/Driver/Faults.h"
#include "ingot/Driver/Pipelines.h"
#include "ingot/Driver/Plugin.h"
#include "ingot/Support/Constant.h"
#include "ingot/Support/Printable.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/TargetParser/Host.h"

#include <sys/wait.h>
#include <unistd.h>

using namespace mlir;
namespace fs = llvm::sys::fs;

namespace ingot {

static constexpr int64_t kLargestWeight = 64 << 10;
static constexpr uint64_t kLargestCopy = 16 << 20;
static constexpr StringLiteral kInputName = "input.mlir";

std::vector<std::string> flagsOf(const Options &options) {
  const StageOptions &stages = options.stages, usual;
  std::vector<std::string> flags = {"-O" + std::to_string(stages.optLevel)};
  auto add = [&](StringRef flag, const std::string &value,
                 StringRef byDefault = "") {
    if (value != byDefault)
      flags.push_back((flag + "=" + value).str());
  };
  add("--target", options.target);
  add("--precision", stages.precision, usual.precision);
  add("--layout", stages.layout, usual.layout);
  add("--io-layout", stages.ioLayout, usual.ioLayout);
  add("--conv", stages.conv, usual.conv);
  add("--schedules", stages.schedules);
  add("--include-key", llvm::join(stages.includeKeys, ","));
  add("--exclude-key", llvm::join(stages.excludeKeys, ","));
  for (const std::string &path : options.plugins)
    add("--load-plugin", path);
  for (const auto &[name, extent] : options.dims)
    add("--dim", llvm::formatv("{0}={1}", name, extent));
  for (const auto &[name, shape] : options.shapes)
    add("--shape", llvm::formatv("{0}={1:$[x]}", name,
                                 llvm::make_range(shape.begin(), shape.end())));
  for (const auto &[name, path] : options.bind)
    add("--bind", llvm::formatv("{0}={1}", name, path));
  return flags;
}

std::string quoteForShell(const std::vector<std::string> &words) {
  auto quote = [](const std::string &word) {
    if (!word.empty() && llvm::all_of(word, [](char c) {
          return llvm::isAlnum(c) || StringRef("-_=+.,:/").contains(c);
        }))
      return word;
    SmallVector<StringRef> pieces;
    StringRef(word).split(pieces, '\'');
    return "'" + llvm::join(pieces, "'\\''") + "'";
  };
  return llvm::join(llvm::map_range(words, quote), " ");
}

/// A large weight repeats its first element. Unlike what MLIR's printer elides,
/// that still compiles.
static void elideWeights(ModuleOp module) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](ElementsAttr value) -> std::optional<Attribute> {
    ShapedType type = value.getShapedType();
    if (!type.getElementType().isIntOrFloat() ||
        sizeInBytes(type) <= kLargestWeight)
      return std::nullopt;
    ConstantData data(value);
    ArrayRef<char> first =
        data.bytes().take_front(sizeInBytes(type) / type.getNumElements());
    if (type.getElementType().isInteger(1))
      return DenseElementsAttr::get(type, first.front() != 0);
    return DenseElementsAttr::getFromRawBuffer(type, first);
  });
  replacer.recursivelyReplaceElementsIn(module);
}

static bool compileAndPrint(Options options, StringRef stage, StringRef path) {
  for (StringRef plugin : options.plugins)
    if (llvm::errorToBool(loadPlugin(plugin)))
      return false;
  Compilation compilation(std::move(options));
  if (failed(compilation.load()) || failed(compilation.runThrough(stage)))
    return false;
  ModuleOp module = compilation.getModule();
  elideWeights(module);
  return !llvm::errorToBool(writeText(path, [&](raw_ostream &os) {
    module.print(os, OpPrintingFlags().enableDebugInfo());
  }));
}

/// In a process of its own, since the bug may strike earlier this time.
static bool writeInput(const BugReport &report, StringRef path) {
  if (report.after.empty())
    return false;
  StringRef stage = report.after;
  // Text holds one level, and the others follow from it.
  if (StringRef(report.options.target).contains(',') &&
      llvm::cantFail(countStagesThrough(stage)) >
          llvm::cantFail(countStagesThrough(kLastSharedStage)))
    stage = kLastSharedStage;
  pid_t child = fork();
  if (child == 0)
    _exit(!freopen("/dev/null", "w", stderr) ||
          !compileAndPrint(report.options, stage, path));
  int status = 1;
  if (child > 0)
    llvm::sys::RetryAfterSignal(-1, waitpid, child, &status, 0);
  return status == 0;
}

static std::string absolute(StringRef path) {
  SmallString<128> whole(path);
  std::ignore = fs::make_absolute(whole);
  return std::string(whole);
}

/// Copies a small file into `folder`. Returns the path to use from there.
static std::string keep(StringRef path, StringRef folder, const Twine &name) {
  uint64_t size = 0;
  if (!fs::is_regular_file(path) || fs::file_size(path, size) ||
      size > kLargestCopy || fs::copy_file(path, folder + "/" + name))
    return absolute(path);
  return name.str();
}

/// Fills `folder` with what the script reads, and returns the script.
static std::string prepareReplay(const BugReport &report, StringRef folder) {
  Options options = report.options;
  for (std::string &path : options.plugins)
    path = absolute(path);
  if (std::string &path = options.stages.schedules; !path.empty())
    path = keep(path, folder, "input.schedules");

  std::string script = "#!/bin/sh\ncd \"$(dirname \"$0\")\" || exit\n";
  if (writeInput(report, (folder + "/" + kInputName).str())) {
    options.dims.clear();
    options.shapes.clear();
    options.bind.clear();
    script += "model=" + kInputName.str() + "\n";
  } else {
    for (auto [index, binding] : llvm::enumerate(options.bind))
      binding.second =
          keep(binding.second, folder, "bound-" + Twine(index) + ".npy");
    // The original comes first, since its external data lies beside it.
    script += llvm::formatv(
        "model={0}\n[ -e \"$model\" ] || model={1}\n",
        quoteForShell({absolute(options.model)}),
        quoteForShell(
            {keep(options.model, folder,
                  "input" + llvm::sys::path::extension(options.model))}));
  }
  return script + "exec \"${INGOT:-ingot}\" compile \"$model\" " +
         quoteForShell(flagsOf(options)) + " -o replayed.so \"$@\"\n";
}

static llvm::Expected<std::string> writeFolder(const BugReport &report) {
  SmallString<128> root;
  llvm::sys::path::system_temp_directory(/*ErasedOnReboot=*/true, root);
  std::string folder = absolute(root) + "/ingot-bug-XXXXXX";
  if (!mkdtemp(folder.data()))
    return llvm::createStringError("cannot make a directory in " + root + ": " +
                                   llvm::errnoAsErrorCode().message());
  auto stack = llvm::MemoryBuffer::getSTDIN();
  if (llvm::Error error =
          writeText(folder + "/report.txt", [&](raw_ostream &os) {
            os << "version: " << kBuildVersion
               << "\nmachine: " << llvm::sys::getProcessTriple() << ", "
               << llvm::sys::getHostCPUName() << "\ncommand: " << report.command
               << "\nfolder: " << absolute("")
               << "\nstage: " << (report.step.empty() ? "none" : report.step)
               << "\ncause: " << report.reason << "\n\n"
               << (stack ? (*stack)->getBuffer() : "");
          }))
    return error;

  std::string script = report.step.empty()
                           ? "#!/bin/sh\ncd " + quoteForShell({absolute("")}) +
                                 " && exec " + report.command + "\n"
                           : prepareReplay(report, folder);
  std::string path = folder + "/replay.sh";
  if (llvm::Error error =
          writeText(path, [&](raw_ostream &os) { os << script; }))
    return error;
  std::ignore = fs::setPermissions(path, fs::owner_all);
  return folder;
}

void reportBug(const BugReport &report) {
  constexpr size_t kLongestReason = 300;
  raw_ostream &os = llvm::errs();
  os << "error: ";
  if (report.step.empty())
    os << "internal error";
  else
    os << printable(report.options.model) << ": internal error in the stage '"
       << report.step << "'";
  StringRef reason = StringRef(report.reason).split('\n').first;
  os << ": " << printable(reason.take_front(kLongestReason))
     << (reason.size() > kLongestReason ? "..." : "")
     << "\nnote: this is a bug in Ingot"
     << (report.options.plugins.empty() ? "" : " or in a plugin")
     << "; please report it\n";
  if (llvm::Expected<std::string> folder = writeFolder(report))
    os << "note: the reproducer is in " << *folder << "\n";
  else
    os << "note: there is no reproducer: " << toString(folder.takeError())
       << "; set TMPDIR\n";
}

} // namespace ingot
