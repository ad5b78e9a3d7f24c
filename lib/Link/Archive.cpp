// A static library with one member. LLVM's writer wants each member in memory,
// and this one holds the weights.
//
//   "!<arch>" | index of symbols | the member's name | member

#include "Parts.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace ingot {

static constexpr uint64_t kHeaderBytes = 60;
static constexpr uint64_t kMaxMemberBytes = 9'999'999'999;

/// The time, the owner and the group are 0, so that builds are reproducible.
static void writeHeader(StringRef name, uint64_t bytes, raw_ostream &out) {
  out << formatv("{0,-16}{1,-12}{1,-6}{1,-6}{2,-8}{3,-10}`\n", name, 0, 644,
                 bytes);
}

Error beginArchive(StringRef name, uint64_t memberBytes, raw_ostream &out) {
  if (memberBytes > kMaxMemberBytes)
    return createStringError(
        "a static library holds less than 10 GB, but the model has " +
        Twine(memberBytes) + " bytes: use --emit object or shared");
  assert(memberBytes % 2 == 0 && "an odd member needs padding after it");
  std::vector<std::string> symbols = exportedSymbols(name);
  std::string strings, names = (name + ".o/\n").str();
  for (const std::string &symbol : symbols)
    strings += symbol + '\0';
  strings.resize(alignTo(strings.size(), 2), '\0');
  names.resize(alignTo(names.size(), 2), '\n');

  StringRef magic = "!<arch>\n";
  uint64_t indexBytes = 4 * (1 + symbols.size()) + strings.size();
  uint64_t member = magic.size() + 2 * kHeaderBytes + indexBytes + names.size();
  out << magic;
  writeHeader("/", indexBytes, out);
  support::endian::Writer numbers(out, endianness::big);
  numbers.write<uint32_t>(symbols.size());
  for (size_t i = 0; i < symbols.size(); ++i)
    numbers.write<uint32_t>(member);
  out << strings;
  writeHeader("//", names.size(), out);
  out << names;
  writeHeader("/0", memberBytes, out);
  return Error::success();
}

} // namespace ingot
