#include "ingot/Target/Levels.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace ingot {

static Error checkPair(const Target &a, const Target &b) {
  if (&a == &b)
    return createStringError("the target '" + a.name + "' is named twice");
  std::string both = "the targets '" + a.name + "' and '" + b.name + "' are ";
  if (a.gpu.has_value() != b.gpu.has_value())
    return createStringError(both +
                             "a CPU and a GPU: compile an artifact for each");
  if (a.gpu)
    return createStringError(
        both + "both GPUs: keep the older, whose code also "
               "runs on the other, or compile an artifact for each");
  if (a.triple != b.triple)
    return createStringError(
        both + "of different architectures: compile an artifact for each");
  if (a.instructionSet == b.instructionSet)
    return createStringError(both + "the same level, " + a.instructionSet +
                             ": keep one of them");
  return Error::success();
}

Expected<Levels> lookupLevels(StringRef names) {
  Levels levels;
  for (StringRef name : split(names, ',')) {
    Expected<const Target &> target = Target::lookup(name.trim());
    if (!target)
      return target.takeError();
    for (const Target *earlier : levels)
      if (Error error = checkPair(*earlier, *target))
        return error;
    levels.push_back(&*target);
  }
  sort(levels, [](const Target *a, const Target *b) {
    return a->vectorBytes > b->vectorBytes;
  });
  return levels;
}

} // namespace ingot
