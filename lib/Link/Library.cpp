#include "Library.h"

#include "Note.h"

#include <algorithm>
#include <ar.h>
#include <cerrno>
#include <cstring>
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <optional>
#include <sys/stat.h>
#include <unistd.h>

namespace ingot {

#ifdef __x86_64__
static constexpr uint16_t kThisMachine = EM_X86_64;
#else
static constexpr uint16_t kThisMachine = EM_AARCH64;
#endif

static constexpr const char *kNotAnArtifact =
    "not a library that Ingot compiled; 'ingot compile' makes one from a model";
static constexpr const char *kMustBeLinked =
    ", which cannot be loaded; link it into a program, or compile the model "
    "with --emit shared";

static std::string machineName(uint16_t machine) {
  if (machine != EM_X86_64 && machine != EM_AARCH64)
    return "ELF machine " + std::to_string(machine);
  return machine == EM_X86_64 ? "x86-64" : "AArch64";
}

template <typename T>
static bool readAt(int file, uint64_t offset, T &value) {
  return pread(file, &value, sizeof value, static_cast<off_t>(offset)) ==
         sizeof value;
}

static std::optional<uint32_t> findAbiVersion(int file,
                                              const Elf64_Phdr &notes) {
  auto padded = [](uint64_t bytes) { return (bytes + 3) / 4 * 4; };
  ArtifactNote ours, note;
  for (uint64_t at = 0; at + sizeof note <= notes.p_filesz &&
                        readAt(file, notes.p_offset + at, note);
       at +=
       sizeof(Elf64_Nhdr) + padded(note.ownerBytes) + padded(note.valueBytes))
    if (note.type == ours.type &&
        std::memcmp(note.owner, ours.owner, sizeof ours.owner) == 0)
      return note.abiVersion;
  return std::nullopt;
}

/// What is wrong with a file, or nothing. dlopen would run the constructors of
/// any library, and maps a truncated one that then faults.
static std::string findProblem(int file, uint64_t size) {
  if (size == 0)
    return "the file is empty";
  Elf64_Ehdr header = {};
  if (pread(file, &header, sizeof header, 0) < 0)
    return std::strerror(errno);
  if (std::memcmp(header.e_ident, ARMAG, SARMAG) == 0)
    return std::string("this is a static library") + kMustBeLinked;
  static constexpr char kStart[] = {ELFMAG0, ELFMAG1,    ELFMAG2,
                                    ELFMAG3, ELFCLASS64, ELFDATA2LSB};
  if (std::memcmp(header.e_ident, kStart,
                  std::min<uint64_t>(size, sizeof kStart)) != 0)
    return kNotAnArtifact;
  if (header.e_type == ET_REL)
    return std::string("this is an object file") + kMustBeLinked;

  uint64_t needed = std::max<uint64_t>(
      {sizeof header, header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr),
       header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr)});
  std::optional<uint32_t> version;
  bool isProgram = false;
  Elf64_Phdr segment;
  for (size_t i = 0; i < header.e_phnum &&
                     readAt(file, header.e_phoff + i * sizeof segment, segment);
       ++i) {
    needed = std::max(needed, segment.p_offset + segment.p_filesz);
    isProgram |= segment.p_type == PT_INTERP;
    if (segment.p_type == PT_NOTE && !version)
      version = findAbiVersion(file, segment);
  }
  if (size < needed)
    return "the file is truncated: it has " + std::to_string(size) +
           " bytes of at least " + std::to_string(needed) +
           "; copy or compile it again";
  // Some downloaders set a file's length first. The sections' table is last.
  if (Elf64_Shdr last;
      header.e_shnum > 1 &&
      readAt(file, header.e_shoff + (header.e_shnum - 1) * sizeof last, last) &&
      last.sh_type == SHT_NULL)
    return "the file is truncated: its end is only zeros; copy or compile it "
           "again";
  if (!version)
    return kNotAnArtifact;
  if (*version > INGOT_ABI_VERSION)
    return "compiled by a newer Ingot: its ABI version is " +
           std::to_string(*version) + ", but this one loads up to " +
           std::to_string(INGOT_ABI_VERSION) +
           "; upgrade, or compile the model again";
  if (header.e_machine != kThisMachine)
    return "compiled for " + machineName(header.e_machine) +
           ", but this machine is " + machineName(kThisMachine) +
           "; compile with --target host";
  if (isProgram)
    return "this is a program, made by --emit exe; run it, or compile a "
           "library";
  return "";
}

/// dlopen returns a loaded library for any path spelt as that one's was, even
/// if the file has been replaced. So each file gets its own spelling, with the
/// bits of its identity as "./" and "/" before its name.
static std::string spellUniquely(const std::string &path,
                                 const struct stat &status) {
  size_t name = path.rfind('/') + 1;
  std::string spelling = path.substr(0, name);
  for (uint64_t bits : {uint64_t{status.st_dev}, uint64_t{status.st_ino}}) {
    spelling += "./";
    for (int i = 0; i < 64; ++i)
      spelling += (bits >> i & 1) ? "./" : "/";
  }
  return spelling + path.substr(name);
}

std::string Library::load(const std::string &path) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  struct stat opened, current;
  if (file < 0 || fstat(file, &opened) != 0)
    return std::strerror(errno);
  if (S_ISDIR(opened.st_mode))
    return std::strerror(EISDIR);
  if (!S_ISREG(opened.st_mode))
    return "not a regular file";
  if (std::string problem = findProblem(file, opened.st_size); !problem.empty())
    return problem;

  std::string spelling = spellUniquely(path, opened);
  handle = dlopen(spelling.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle) {
    std::string reason = dlerror();
    for (size_t at; (at = reason.find(spelling)) != std::string::npos;)
      reason.replace(at, spelling.size(), path);
    return "cannot be loaded: " + reason;
  }
  if (stat(path.c_str(), &current) != 0 || current.st_ino != opened.st_ino)
    return "the file was replaced while it was being loaded; try again";
  interface = static_cast<const IngotInterface *>(
      dlsym(handle, INGOT_INTERFACE_SYMBOL));
  return interface ? "" : kNotAnArtifact;
}

std::shared_ptr<Library> Library::open(const std::string &path,
                                       std::string &error) {
  auto library = std::make_shared<Library>();
  std::string problem = library->load(path);
  if (problem.empty())
    return library;
  error = path + ": " + problem;
  return nullptr;
}

Library::~Library() {
  if (handle)
    dlclose(handle);
  if (file >= 0)
    close(file);
}

} // namespace ingot
