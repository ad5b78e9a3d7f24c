// Runs LLD in this process, on files that libIngot carries. It reads nothing
// from the system, so every architecture links alike on any machine. Its files
// have no names, so a kill leaves none behind.

#include "../Runtime/Embedded.h"
#include "Parts.h"
#include "ingot/Runtime/Interface.h"
#include "ingot/Support/Blame.h"
#include "lld/Common/Driver.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ObjCopy/ConfigManager.h"
#include "llvm/ObjCopy/ObjCopy.h"
#include "llvm/Object/ArchiveWriter.h"
#include "llvm/Object/Binary.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/TargetParser/Triple.h"

#include <deque>
#include <fcntl.h>
#include <mutex>
#include <sys/mman.h>
#include <thread>
#include <unistd.h>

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

/// A linker command, and the files that it reads.
class Command {
public:
  Command() = default;
  Command(const Command &) = delete;
  ~Command() {
    for (int file : files)
      close(file);
  }

  void add(std::initializer_list<std::string> more) {
    append_range(arguments, more);
  }

  /// Returns the path of a new file.
  std::string file(StringRef contents) {
    int file = memfd_create("ingot-link", MFD_CLOEXEC);
    // A sandbox may forbid that call.
    if (SmallString<128> path; file < 0) {
      if (std::error_code code =
              sys::fs::createTemporaryFile("ingot", "link", file, path)) {
        failure = code;
        return "";
      }
      std::ignore = sys::fs::remove(path);
    }
    files.push_back(file);
    raw_fd_ostream out(file, /*shouldClose=*/false, /*unbuffered=*/true);
    out << contents;
    if (out.has_error())
      failure = out.error();
    out.clear_error();
    return pathOf(file);
  }

  std::string file(IngotFile contents) {
    return file(toStringRef({contents.bytes, contents.size}));
  }

  /// LLD would replace a regular file by its name, but writes into a pipe.
  Expected<std::unique_ptr<MemoryBuffer>> run() {
    int ends[2] = {};
    if (!failure && pipe2(ends, O_CLOEXEC) != 0)
      failure = errnoAsErrorCode();
    if (failure)
      return createStringError("cannot make the linker's files: " +
                               failure.message());
    files.push_back(ends[0]);
    SmallString<0> linked;
    std::thread reader([&] {
      failure = errorToErrorCode(sys::fs::readNativeFileToEOF(ends[0], linked));
    });
    add({"-o", pathOf(ends[1])});
    Error error = link();
    close(ends[1]);
    reader.join();
    if (error)
      return error;
    if (failure)
      return createStringError("linking failed: " + failure.message());
    return MemoryBuffer::getMemBufferCopy(linked);
  }

private:
  static std::string pathOf(int file) {
    return "/proc/self/fd/" + std::to_string(file);
  }

  Error link() {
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
    return Error::success();
  }

  std::vector<int> files;
  std::vector<std::string> arguments = {"ld.lld"};
  std::error_code failure;
};

} // namespace

/// As one archive, since each file takes a descriptor.
static Error addCode(Command &command, const ArtifactSpec &spec) {
  std::vector<NewArchiveMember> members;
  for (const CodeVariant &variant : spec.variants)
    for (const std::string &object : variant.objects)
      members.emplace_back(MemoryBufferRef(object, "code.o"));
  auto archive = writeArchiveToBuffer(members, SymtabWritingMode::NoSymtab,
                                      object::Archive::K_GNU,
                                      /*Deterministic=*/true, /*Thin=*/false);
  if (!archive)
    return archive.takeError();
  command.add({"--whole-archive", command.file((*archive)->getBuffer()),
               "--no-whole-archive"});
  return Error::success();
}

/// Gives the runtime's functions the model's names.
static void addAliases(Command &command, StringRef name) {
  std::string aliases;
  for (auto [symbol, function] :
       zip_equal(exportedSymbols(name), interfaceFunctions()))
    aliases += (symbol + " = ingot_rt_" + function.suffix + ";\n").str();
  command.add({command.file(aliases)});
}

/// Exports the interface under the model's name, and nothing else.
static void addExports(Command &command, StringRef name) {
  std::string script = "{ global: " INGOT_INTERFACE_SYMBOL "; " +
                       join(exportedSymbols(name), "; ") + "; local: *; };";
  // With -Bsymbolic, no other model in the program can stand in for this one.
  command.add(
      {"-shared", "-Bsymbolic", "--version-script", command.file(script)});
}

/// The flags of a file that the system loads.
static void addLayout(Command &command, const ArtifactSpec &spec) {
  command.add({"--eh-frame-hdr", "--hash-style=gnu", "-zdefs", "-znow",
               "-zmax-page-size=" + std::to_string(weightPageBytes(spec))});
  // Last in memory, the weights can grow with nothing else moving.
  command.add({"--script",
               command.file(("SECTIONS { " + kWeightsSection + " : { KEEP(*(" +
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
  bool isX86 = Triple(spec.variants.front().target->triple).isX86();
  const IngotRuntimeFiles &files =
      isX86 ? ingot_rt_x86_64_files : ingot_rt_aarch64_files;
  Command command;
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
         command.file(files.program)});

  if (Error error = addCode(command, spec))
    return error;
  command.add(
      {command.file(descriptor), command.file(files.runtime),
       command.file(spec.variants.front().device ? files.cuda : files.cpu)});
  if (isRelocatable(kind)) {
    auto linked = command.run();
    return linked ? hideInternals(**linked, spec.name) : linked.takeError();
  }
  command.add(
      {"--as-needed", command.file(files.libm), command.file(files.libc)});
  return command.run();
}

} // namespace ingot
