// The part of Constraints that keeps a branch's or a loop's demands to itself.

#include "Constraints.h"
#include "ingot/Dialect/Ingot/IR/Dialect.h"
#include "mlir/IR/Builders.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace ingot::importer {

void Constraints::within(Local &local, function_ref<void()> build) {
  std::vector<Fact> outer = facts;
  llvm::SaveAndRestore outerRanges(ranges);
  llvm::SaveAndRestore learnt(hasLearnt), wasLocal(isLocal, true);
  llvm::scope_exit leave([&] {
    local.facts = std::exchange(facts, outer);
    llvm::erase_if(local.facts, [&](const Fact &fact) {
      return llvm::is_contained(outer, fact);
    });
  });
  for (const Fact &fact : local.facts)
    add(fact);
  build();
}

void Constraints::assume(Dim margin) {
  add({.kind = Fact::NonNegative, .lhs = margin, .isAssumed = true});
}

ArrayAttr Constraints::checksOf(const Local &local, Builder &b) const {
  SmallVector<Attribute> checks;
  for (const Fact &fact : local.facts)
    if (!fact.isAssumed)
      for (Dim margin : fact.margins())
        checks.push_back(b.getDictionaryAttr(
            {{"nonnegative", b.getAttr<DimsAttr>(margin)},
             {"message", b.getStringAttr(describe(fact))}}));
  return b.getArrayAttr(checks);
}

Constraints::Checkpoint Constraints::checkpoint() const {
  return {symbols.size(), facts, ranges, origins, hasLearnt};
}

void Constraints::rollBack(Checkpoint to) {
  truncate(to.symbols);
  facts = std::move(to.facts);
  ranges = std::move(to.ranges);
  origins = std::move(to.origins);
  hasLearnt = to.hasLearnt;
}

bool Constraints::predate(ArrayRef<Dim> dims, size_t moment) const {
  return llvm::all_of(dims, [&](Dim dim) {
    return llvm::all_of(
        dim.symbols(), [&](Dim symbol) { return positionOf(symbol) < moment; });
  });
}

} // namespace ingot::importer
