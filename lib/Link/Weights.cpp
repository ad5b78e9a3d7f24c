// Puts the weights into a linked file. LLD would hold them in memory twice and
// cannot place more than 2 GB, so it links a placeholder, last in memory:
//
//   code | data | placeholder | symbols, section headers
//   code | data | weights ....................| symbols, section headers
//
// In a relocatable object nothing has an address, so they simply go at the end.
// The result is an ordinary ELF file, which `strip` and debuggers understand.

#include "Parts.h"
#include "llvm/Object/ELF.h"

using namespace llvm;

namespace ingot {

using Elf = object::ELF64LE;

/// The largest base page of any target.
static constexpr int64_t kPageBytes = 64 << 10;
static constexpr int64_t kHugePageBytes = 2 << 20;

int64_t weightBytes(const ArtifactSpec &spec) {
  int64_t end = 0;
  for (const WeightSpec &weight : spec.weights)
    end = std::max(end,
                   weight.offset + static_cast<int64_t>(weight.bytes.size()));
  return end;
}

int64_t weightPageBytes(const ArtifactSpec &spec) {
  return weightBytes(spec) >= 2 * kHugePageBytes ? kHugePageBytes : kPageBytes;
}

int64_t weightAlignment(const ArtifactSpec &spec, ArtifactKind kind) {
  // The runtime gives advice on the pages of larger ones.
  if (weightBytes(spec) < kHugePageBytes)
    return 4 << 10;
  // Only alignment can ask another linker for huge pages. It pads the file.
  return isRelocatable(kind) ? weightPageBytes(spec) : kPageBytes;
}

/// The headers are changed in our own copy of a file that LLD wrote.
template <typename T>
static T &edit(const T &header) {
  return const_cast<T &>(header);
}

static const Elf::Shdr *findSection(const object::ELFFile<Elf> &file,
                                    StringRef name) {
  for (const Elf::Shdr &section : cantFail(file.sections()))
    if (cantFail(file.getSectionName(section)) == name)
      return &section;
  return nullptr;
}

/// Writes in whole huge pages, since the size of a write decides the size of
/// the pages that cache it, and so whether they can be mapped as huge ones.
static void streamWeights(const ArtifactSpec &spec, int64_t total,
                          raw_ostream &out) {
  ArrayRef<WeightSpec> rest = spec.weights;
  std::vector<char> page;
  out.SetUnbuffered();
  for (int64_t begin = 0, end = 0; begin < total; begin = end) {
    auto written = static_cast<int64_t>(out.tell() % kHugePageBytes);
    end = std::min(begin + kHugePageBytes - written, total);
    page.assign(end - begin, 0);
    for (; !rest.empty(); rest = rest.drop_front()) {
      auto [offset, bytes] = rest.front();
      int64_t last = offset + static_cast<int64_t>(bytes.size());
      int64_t from = std::max(offset, begin), to = std::min(last, end);
      if (from < to)
        copy(bytes.slice(from - offset, to - from), &page[from - begin]);
      if (last > end)
        break;
    }
    out.write(page.data(), page.size());
  }
}

Error spliceWeights(StringRef code, const ArtifactSpec &spec,
                    raw_ostream &out) {
  std::string image = code.str();
  auto file = cantFail(object::ELFFile<Elf>::create(image));
  const Elf::Shdr *placeholder = findSection(file, kWeightsSection);
  const Elf::Phdr *segment = nullptr;
  for (const Elf::Phdr &one : cantFail(file.program_headers()))
    if (one.p_type == ELF::PT_LOAD)
      segment = &one;
  if (!placeholder || !segment || segment->p_offset != placeholder->sh_offset ||
      segment->p_memsz != placeholder->sh_size)
    return createStringError(
        "linking failed: the weights are not alone in the last segment");

  uint64_t start = placeholder->sh_offset, old = placeholder->sh_size;
  // Growing by a multiple of 64 keeps what follows aligned.
  uint64_t growth = alignTo(weightBytes(spec), 64);
  for (const Elf::Shdr &section : cantFail(file.sections()))
    if (&section > placeholder)
      edit(section).sh_offset += growth;
  edit(*placeholder).sh_size += growth;
  edit(*segment).p_filesz += growth;
  edit(*segment).p_memsz += growth;
  edit(file.getHeader()).e_shoff += growth;

  out << StringRef(image).take_front(start);
  streamWeights(spec, static_cast<int64_t>(old + growth), out);
  out << StringRef(image).drop_front(start + old);
  return Error::success();
}

static uint64_t weightsOffset(StringRef object) {
  return alignTo(object.size(), 64);
}

uint64_t objectBytes(StringRef object, const ArtifactSpec &spec) {
  // A linker may drop an empty section, and the code refers to this one.
  return weightsOffset(object) + alignTo(weightBytes(spec) + 1, 64);
}

Error appendWeights(StringRef object, const ArtifactSpec &spec,
                    raw_ostream &out) {
  std::string image = object.str();
  image.resize(weightsOffset(object));
  auto file = cantFail(object::ELFFile<Elf>::create(image));
  const Elf::Shdr *placeholder = findSection(file, kLargeWeightsSection);
  if (!placeholder)
    return createStringError("linking failed: the weights have no section");
  uint64_t bytes = objectBytes(object, spec) - image.size();
  edit(*placeholder).sh_offset = image.size();
  edit(*placeholder).sh_size = bytes;
  if (file.getHeader().e_machine == ELF::EM_X86_64)
    edit(*placeholder).sh_flags |= ELF::SHF_X86_64_LARGE;
  out << image;
  streamWeights(spec, static_cast<int64_t>(bytes), out);
  return Error::success();
}

} // namespace ingot
