// The part of Constraints that moves the symbols' typical values to where the
// model could run, since cost models and made-up inputs rely on that.

#include "Constraints.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Support/LateSymbols.h"
#include "ingot/Support/Limits.h"

#include <cmath>
#include <set>

using namespace mlir;

namespace ingot::importer {

size_t Constraints::countFailures(Dim symbol, int64_t value) const {
  auto valueOf = [&](Dim s) { return s == symbol ? value : s.typical(); };
  return llvm::count_if(facts, [&](const Fact &fact) {
    return llvm::any_of(fact.margins(), [&](Dim margin) {
      return !isLate(margin) && margin.substitute(valueOf).getStatic() < 0;
    });
  });
}

/// The nearest value within the bounds at which fewer facts fail, if any.
int64_t Constraints::betterTypical(const Symbol &symbol) const {
  constexpr int64_t kFarthest = 4096;
  Interval range = rangeOf(symbol.declared);
  auto confine = [&](int64_t value) {
    return static_cast<int64_t>(std::clamp<long double>(
        value, range.least, std::max(range.least, range.most)));
  };
  int64_t now = symbol.value.typical();
  if (confine(now) != now)
    return confine(now);
  size_t failures = countFailures(symbol.value, now);
  for (int64_t distance = 1; failures > 0 && distance <= kFarthest; ++distance)
    for (int64_t value : {now + distance, now - distance})
      if (value > 0 && confine(value) == value &&
          countFailures(symbol.value, value) < failures)
        return value;
  return now;
}

void Constraints::setTypical(Dim symbol, int64_t typical) {
  StringRef name = *symbol.symbolName();
  if (isLate(symbol))
    lateTypicals[name] = typical;
  else
    replace(symbol, Dim::symbol(name, typical),
            std::string(symbols[positionOf(symbol)].node));
}

/// Those of the tensors that typically have more elements than any may have.
static std::set<Dim, Dim::Less> oversizedSymbols(ModuleOp module) {
  std::set<Dim, Dim::Less> found;
  auto check = [&](Type type) {
    if (!isa<RankedTensorType>(type))
      return;
    Shape shape = shapeOf(type);
    double elements = 1;
    for (int64_t extent : typical(shape))
      elements *= std::max(static_cast<double>(extent), 1.0);
    if (elements > limits::kElements)
      for (Dim extent : shape)
        for (Dim symbol : extent.symbols())
          found.insert(symbol);
  };
  module.walk([&](Block *block) {
    llvm::for_each(block->getArgumentTypes(), check);
    for (Operation &op : *block)
      llvm::for_each(op.getResultTypes(), check);
  });
  return found;
}

bool Constraints::lowerTypicalValues(ModuleOp module) {
  // Enough to bring any to 1. A bound may put a value back each time.
  constexpr int kMostLowerings = 12;
  constexpr int64_t kLargestHalved = 1024;
  if (lowerings == kMostLowerings)
    return false;
  bool isLowered = false;
  for (Dim symbol : oversizedSymbols(module)) {
    int64_t now = symbol.typical();
    if (now <= 1)
      continue;
    setTypical(symbol,
               now > kLargestHalved ? std::llround(std::sqrt(now)) : now / 2);
    isLowered = true;
  }
  lowerings += isLowered ? 1 : 0;
  return isLowered;
}

void Constraints::settleTypicalValues(ModuleOp module) {
  for (const Symbol &symbol : symbols) {
    if (symbol.value.symbolName() != symbol.declared.symbolName() ||
        isLate(symbol.declared))
      continue;
    if (int64_t typical = betterTypical(symbol);
        typical != symbol.value.typical()) {
      setTypical(symbol.value, typical);
      throw ImportAgain();
    }
  }
  if (lowerTypicalValues(module))
    throw ImportAgain();
}

} // namespace ingot::importer
