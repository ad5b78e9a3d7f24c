// Puts the weights into a linked file. LLD would hold them in memory twice and
// cannot place more than 2 GB, so it links a placeholder, last in memory:
//
//   code | data | placeholder | symbols, section headers
//   code | data | weights ....................| symbols, section headers
//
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

int64_t weightAlignment(const ArtifactSpec &spec) {
  return weightBytes(spec) >= 2 * kHugePageBytes ? kHugePageBytes : kPageBytes;
}

/// Writes in whole huge pages, since the size of a write decides the size of
/// the pages that cache it, and so whether they can be mapped as huge ones.
static void streamWeights(const ArtifactSpec &spec, int64_t total,
                          raw_ostream &out) {
  ArrayRef<WeightSpec> rest = spec.weights;
  std::vector<char> page;
  for (int64_t begin = 0; begin < total; begin += kHugePageBytes) {
    int64_t end = std::min(begin + kHugePageBytes, total);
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
  // LLD wrote this file, and the headers are changed in our own copy of it.
  auto file = cantFail(object::ELFFile<Elf>::create(image));
  auto edit = []<typename T>(const T &header) -> T & {
    return const_cast<T &>(header);
  };
  ArrayRef<Elf::Shdr> sections = cantFail(file.sections());
  const Elf::Shdr *placeholder = find_if(sections, [&](const Elf::Shdr &one) {
    return cantFail(file.getSectionName(one)) == kWeightsSection;
  });
  const Elf::Phdr *segment = nullptr;
  for (const Elf::Phdr &one : cantFail(file.program_headers()))
    if (one.p_type == ELF::PT_LOAD)
      segment = &one;
  if (placeholder == sections.end() || !segment ||
      segment->p_offset != placeholder->sh_offset ||
      segment->p_memsz != placeholder->sh_size)
    return createStringError(
        "linking failed: the weights are not alone in the last segment");

  uint64_t start = placeholder->sh_offset, old = placeholder->sh_size;
  // Growing by a multiple of 64 keeps what follows aligned.
  uint64_t growth = alignTo(weightBytes(spec), 64);
  for (const Elf::Shdr &section : sections)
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

} // namespace ingot
