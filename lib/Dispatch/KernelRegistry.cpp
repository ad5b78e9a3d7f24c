#include "ingot/Dispatch/KernelRegistry.h"

#include "ingot/Dialect/Ingot/IR/Routine.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <algorithm>

using namespace llvm;

namespace ingot {

static const KernelEntry &referenceEntry() {
  static const KernelEntry entry{kReferenceEntry.str(), nullptr};
  return entry;
}

KernelRegistry::KernelRegistry() {
  fallbacks.emplace(kReferenceKey, referenceEntry());
}

KernelRegistry &KernelRegistry::global() {
  static KernelRegistry registry;
  return registry;
}

/// An entry under any other key would silently never be chosen.
void KernelRegistry::checkSelects(StringRef key) const {
  std::optional<KeyKind> kind = keyTable.kindOf(key);
  if (!kind)
    reportFatalUsageError("an entry is registered for '" + key +
                          "', which is not a dispatch key");
  if (kind == KeyKind::Wrapper || kind == KeyKind::Reference)
    reportFatalUsageError("dispatch key '" + key + "' takes no entries");
}

void KernelRegistry::registerExact(StringRef op, const KeySet &keys,
                                   KernelEntry entry) {
  for (const std::string &key : keys)
    checkSelects(key);
  rows[op.str()].exact[keys] = std::move(entry);
}

void KernelRegistry::registerCatchAll(StringRef op, KernelEntry entry) {
  rows[op.str()].catchAll = std::move(entry);
}

void KernelRegistry::registerFallback(StringRef key, KernelEntry entry) {
  checkSelects(key);
  fallbacks[key.str()] = std::move(entry);
}

void KernelRegistry::registerAutocast(StringRef op, AutocastEntry entry) {
  autocasts[op.str()] = std::move(entry);
}

const AutocastEntry &KernelRegistry::autocastOf(mlir::Operation *op) const {
  static const AutocastEntry kept;
  auto found = autocasts.find(op->getName().getStringRef());
  if (found == autocasts.end())
    return kept;
  const AutocastEntry &entry = found->second;
  return !entry.applies || entry.applies(op) ? entry : kept;
}

std::vector<std::string> KernelRegistry::wrappersIn(const KeySet &keys) const {
  std::vector<std::string> wrappers = keyTable.ordered(keys);
  std::erase_if(wrappers, [&](const std::string &key) {
    return keyTable.kindOf(key) != KeyKind::Wrapper;
  });
  return wrappers;
}

Resolution KernelRegistry::resolve(StringRef op, const KeySet &keys) const {
  static const KernelEntry routine{kRoutineKind.str(), nullptr};
  if (op == kRoutineKind)
    return {wrappersIn(keys), {{&routine, "a routine brings its own loops"}}};

  std::vector<Candidate> candidates;
  if (auto found = rows.find(op); found != rows.end()) {
    const Row &row = found->second;
    std::vector<KeySet> matches;
    for (const KeySet &needed : make_first_range(row.exact))
      if (std::ranges::includes(keys, needed))
        matches.push_back(needed);
    sort(matches, [&](const KeySet &lhs, const KeySet &rhs) {
      return keyTable.outranks(lhs, rhs);
    });
    for (const KeySet &match : matches)
      candidates.push_back(
          {&row.exact.at(match), formatv("exact entry of {0} for {1}", op,
                                         join(keyTable.ordered(match), ", "))});
    if (row.catchAll)
      candidates.push_back({&*row.catchAll, ("catch-all of " + op).str()});
  }

  KeySet withReference = keys;
  withReference.emplace(kReferenceKey);
  for (const std::string &key : keyTable.ordered(withReference))
    if (auto found = fallbacks.find(key); found != fallbacks.end())
      candidates.push_back({&found->second, "fallback of " + key});

  auto last = find_if(candidates, [](const Candidate &candidate) {
    return !candidate.entry->schedule;
  });
  candidates.erase(std::next(last), candidates.end());
  return {wrappersIn(keys), std::move(candidates)};
}

Resolution KernelRegistry::resolveToReference(const KeySet &keys) const {
  return {wrappersIn(keys),
          {{&referenceEntry(), "-O0 uses the reference for every kernel"}}};
}

void KernelRegistry::print(raw_ostream &os) const {
  auto line = [&](StringRef op, StringRef keys, StringRef entry) {
    os << formatv("  {0,-14} {1,-22} {2}\n", op, keys, entry);
  };
  line("op", "keys", "entry");
  for (const auto &[op, row] : rows) {
    for (const auto &[keys, entry] : row.exact)
      line(op, join(keyTable.ordered(keys), ", "), entry.name);
    if (row.catchAll)
      line(op, "*", row.catchAll->name);
  }
  for (const std::string &key : keyTable.all()) {
    if (keyTable.kindOf(key) == KeyKind::Wrapper)
      line("*", key, "(wraps the call, then dispatches again)");
    else if (auto found = fallbacks.find(key); found != fallbacks.end())
      line("*", key, found->second.name);
  }
}

static StringRef nameOf(AutocastPolicy policy) {
  switch (policy) {
  case AutocastPolicy::Keep:
    return "keep";
  case AutocastPolicy::Narrow:
    return "narrow";
  case AutocastPolicy::Follow:
    return "follow";
  case AutocastPolicy::Widen:
    return "widen";
  }
  llvm_unreachable("unknown policy");
}

void KernelRegistry::printAutocast(raw_ostream &os) const {
  auto line = [&](StringRef op, const Twine &policy) {
    os << formatv("  {0,-22} ", op) << policy << '\n';
  };
  line("op", "policy");
  for (const auto &[op, entry] : autocasts)
    line(op, nameOf(entry.policy) + (entry.applies ? " or keep" : ""));
  line("*", nameOf(AutocastPolicy::Keep));
}

} // namespace ingot
