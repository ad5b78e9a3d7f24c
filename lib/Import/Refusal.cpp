#include "ingot/Import/Refusal.h"

#include "Problem.h"

using namespace llvm;

namespace ingot::importer {

void refuseWith(std::string message) { throw Refusal{{{std::move(message)}}}; }

void refuseIfAny(std::vector<Problem> problems) {
  if (!problems.empty())
    throw Refusal{std::move(problems)};
}

std::string listed(ArrayRef<int64_t> values) {
  return formatv("[{0}]", make_range(values.begin(), values.end()));
}

std::string listed(ArrayRef<Dim> values) {
  return formatv("[{0}]", make_range(values.begin(), values.end()));
}

std::string counted(Dim count, StringRef noun) {
  return formatv("{0} {1}{2}", count, noun, count == 1 ? "" : "s");
}

} // namespace ingot::importer
