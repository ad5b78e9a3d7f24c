// Runs LLD in this process, on files that libIngot carries. It reads nothing
// from the system, so every architecture links alike on any machine.

#include "../Runtime/Embedded.h"
#include "Parts.h"
#include "ingot/Runtime/Interface.h"
#include "ingot/Support/Blame.h"
#include "lld/Common/Driver.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ObjCopy/ConfigManager.h"
#include "llvm/ObjCopy/ObjCopy.h"
#include "llvm/Object/Binary.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/TargetParser/Triple.h"

#include <cstdlib>
#include <deque>
#include <mutex>

LLD_HAS_DRIVER(elf)

using namespace llvm;

namespace ingot {
namespace {

/// LLD resets every cl::opt in the process to its default, those of the program
/// around it included. It does not find them while one of these exists.
class HiddenOptions {
public:
  HiddenOptions() {
    for (cl::SubCommand *command : cl::getRegisteredSubcommands())
      exchange(*command, hidden.emplace_back(command, cl::SubCommand()).second);
  }
  HiddenOptions(const HiddenOptions &) = delete;
  ~HiddenOptions() {
    for (auto &[command, options] : hidden)
      exchange(*command, options);
  }

private:
  static void exchange(cl::SubCommand &a, cl::SubCommand &b) {
    std::swap(a.OptionsMap, b.OptionsMap);
    std::swap(a.PositionalOpts, b.PositionalOpts);
    std::swap(a.SinkOpts, b.SinkOpts);
    std::swap(a.ConsumeAfterOpt, b.ConsumeAfterOpt);
  }

  std::deque<std::pair<cl::SubCommand *, cl::SubCommand>> hidden;
};

/// A linker command, and the directory that holds its inputs.
class Command {
public:
  explicit Command(StringRef directory) : directory(directory) {}

  void add(std::initializer_list<std::string> more) {
    append_range(arguments, more);
  }

  /// Returns the path of a new file.
  std::string file(const Twine &name, StringRef contents) {
    std::string path = (directory + "/" + name).str();
    std::error_code opening;
    raw_fd_ostream out(path, opening);
    if (!opening) {
      out << contents;
      out.close();
    }
    if (!failure)
      failure = opening ? opening : out.error();
    out.clear_error();
    return path;
  }

  std::string file(const Twine &name, IngotFile contents) {
    return file(name, toStringRef({contents.bytes, contents.size}));
  }

  Expected<std::unique_ptr<MemoryBuffer>> run() {
    if (failure)
      return createStringError("cannot write into " + directory + ": " +
                               failure.message() + "; set TMPDIR");
    std::string output = directory + "/linked";
    add({"-o", output});
    auto pointers = map_to_vector(
        arguments, [](const std::string &text) { return text.c_str(); });

    // LLD has global state.
    static std::mutex mutex;
    static bool canRun = true;
    std::scoped_lock lock(mutex);
    if (!canRun)
      return createStringError("the linker crashed earlier in this process");
    HiddenOptions hidden;
    std::string log;
    raw_string_ostream out(log);
    lld::Result result =
        lld::lldMain(pointers, out, out, {{lld::Gnu, &lld::elf::link}});
    canRun = result.canRunAgain;
    if (result.retCode != 0) {
      std::string reason = ("linking failed: " + StringRef(log).trim()).str();
      return tellsOfShortage(log) ? createStringError(reason)
                                  : make_error<InternalError>(reason);
    }
    return errorOrToExpected(MemoryBuffer::getFile(output));
  }

private:
  std::string directory;
  std::vector<std::string> arguments = {"ld.lld"};
  std::error_code failure;
};

} // namespace

/// Gives the runtime's functions the model's names.
static void addAliases(Command &command, StringRef name) {
  std::string aliases;
  for (auto [symbol, function] :
       zip_equal(exportedSymbols(name), interfaceFunctions()))
    aliases += (symbol + " = ingot_rt_" + function.suffix + ";\n").str();
  command.add({command.file("aliases.ld", aliases)});
}

/// Exports the interface under the model's name, and nothing else.
static void addExports(Command &command, StringRef name) {
  std::string script = "{ global: " INGOT_INTERFACE_SYMBOL "; " +
                       join(exportedSymbols(name), "; ") + "; local: *; };";
  // With -Bsymbolic, no other model in the program can stand in for this one.
  command.add({"-shared", "-Bsymbolic", "--version-script",
               command.file("exports.map", script)});
}

/// The flags of a file that the system loads.
static void addLayout(Command &command, const ArtifactSpec &spec) {
  command.add({"--eh-frame-hdr", "--hash-style=gnu", "-zdefs", "-znow",
               "-zmax-page-size=" + std::to_string(weightPageBytes(spec))});
  // Last in memory, the weights can grow with nothing else moving.
  command.add({"--script",
               command.file("weights.ld",
                            ("SECTIONS { " + kWeightsSection + " : { KEEP(*(" +
                             kWeightsSection + ")) } } INSERT AFTER .bss;")
                                .str())});
}

/// Makes every symbol local but the model's functions. Each model in a program
/// thus keeps its own runtime, whichever version of Ingot compiled it.
static Expected<std::unique_ptr<MemoryBuffer>>
hideInternals(const MemoryBuffer &linked, StringRef name) {
  objcopy::ConfigManager config;
  std::vector<std::string> symbols = exportedSymbols(name);
  for (const std::string &symbol : symbols)
    cantFail(config.Common.SymbolsToKeepGlobal.addMatcher(
        objcopy::NameOrPattern::create(symbol, objcopy::MatchStyle::Literal,
                                       [](Error error) { return error; })));
  auto input = object::createBinary(linked.getMemBufferRef());
  if (!input)
    return input.takeError();
  SmallString<0> bytes;
  raw_svector_ostream out(bytes);
  if (Error error = objcopy::executeObjcopyOnBinary(config, **input, out))
    return error;
  return MemoryBuffer::getMemBufferCopy(bytes);
}

Expected<std::unique_ptr<MemoryBuffer>>
linkCode(const ArtifactSpec &spec, ArtifactKind kind, StringRef descriptor) {
  SmallString<128> root;
  sys::path::system_temp_directory(/*ErasedOnReboot=*/true, root);
  std::string directory = (root + "/ingot-link-XXXXXX").str();
  if (!mkdtemp(directory.data()))
    return createStringError("cannot make a directory in " + root + ": " +
                             errnoAsErrorCode().message() + "; set TMPDIR");
  scope_exit cleanUp(
      [&] { std::ignore = sys::fs::remove_directories(directory); });

  bool isX86 = Triple(spec.variants.front().target->triple).isX86();
  const IngotRuntimeFiles &files =
      isX86 ? ingot_rt_x86_64_files : ingot_rt_aarch64_files;
  Command command(directory);
  command.add(
      {"--threads=1", "--gc-sections", "--build-id=none", "-znoexecstack"});
  if (kind != ArtifactKind::Executable)
    addAliases(command, spec.name);
  if (isRelocatable(kind))
    command.add(
        {"--relocatable", "--force-group-allocation", "--discard-locals"});
  else
    addLayout(command, spec);
  if (kind == ArtifactKind::Shared)
    addExports(command, spec.name);
  if (kind == ArtifactKind::Executable)
    command.add(
        {"-pie", "--dynamic-linker",
         isX86 ? "/lib64/ld-linux-x86-64.so.2" : "/lib/ld-linux-aarch64.so.1",
         command.file("program.o", files.program)});

  size_t objects = 0;
  for (const CodeVariant &variant : spec.variants)
    for (const std::string &object : variant.objects)
      command.add({command.file("code" + Twine(objects++) + ".o", object)});
  command.add(
      {command.file("descriptor.o", descriptor),
       command.file("runtime.o", files.runtime),
       command.file("device.o",
                    spec.variants.front().device ? files.cuda : files.cpu)});
  if (isRelocatable(kind)) {
    auto linked = command.run();
    return linked ? hideInternals(**linked, spec.name) : linked.takeError();
  }
  command.add({"--as-needed", command.file("libm.so", files.libm),
               command.file("libc.so", files.libc)});
  return command.run();
}

} // namespace ingot
