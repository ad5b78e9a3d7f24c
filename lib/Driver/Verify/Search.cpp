#include "Search.h"

#include <set>

using namespace mlir;

namespace ingot::verification {

static constexpr int kMostBuilds = 24;

static size_t placeOf(const Graph &graph, StringRef tensor) {
  return graph.producers.lookup(tensor);
}

Region regionOf(const Graph &graph, const Differences &measured,
                const std::string &tensor) {
  Region region{tensor};
  std::set<size_t> nodes;
  llvm::StringSet<> seen;
  for (Names pending = {tensor}; !pending.empty();) {
    auto producer = graph.producers.find(pending.back());
    pending.pop_back();
    if (producer == graph.producers.end() ||
        !nodes.insert(producer->second).second)
      continue;
    for (const std::string &input : graph.nodes[producer->second].inputs) {
      if (!graph.producers.contains(input) || !seen.insert(input).second)
        continue;
      bool isMeasured = measured.contains(input);
      (isMeasured ? region.inputs : region.inner).push_back(input);
      if (!isMeasured)
        pending.push_back(input);
    }
  }
  region.nodes.assign(nodes.begin(), nodes.end());
  llvm::sort(region.inner, [&](StringRef a, StringRef b) {
    return std::pair(placeOf(graph, a), a) < std::pair(placeOf(graph, b), b);
  });
  return region;
}

Region findOrigin(const Graph &graph, const Differences &measured,
                  const Names &roots, const Limits &limits) {
  Names pending;
  llvm::StringSet<> seen;
  auto follow = [&](const Names &names) {
    bool isAnyWrong = false;
    for (const std::string &name : names)
      if (!measured.at(name).isWithin(limits)) {
        isAnyWrong = true;
        if (seen.insert(name).second)
          pending.push_back(name);
      }
    return isAnyWrong;
  };
  follow(roots);
  std::optional<Region> first;
  while (!pending.empty()) {
    Region region = regionOf(graph, measured, pending.back());
    pending.pop_back();
    if (!follow(region.inputs) && (!first || placeOf(graph, region.tensor) <
                                                 placeOf(graph, first->tensor)))
      first = std::move(region);
  }
  return std::move(first).value_or(Region());
}

bool persists(const Difference &real, const Difference &probed,
              const Limits &limits) {
  // An error near the limit may round to either side of it.
  return !probed.isWithin(limits) || 2 * probed.severity() >= real.severity();
}

/// At most `count` of `names`, evenly spread, and no more than fit.
static Names thinOut(const Names &names, size_t count, const Prober &prober) {
  for (count = std::min(count, names.size());; count = count * 3 / 4) {
    Names chosen;
    for (size_t i = 0; i < count; ++i)
      chosen.push_back(names[(2 * i + 1) * names.size() / (2 * count)]);
    if (count == 1 || prober.fits(chosen))
      return chosen;
  }
}

template <typename Predicate>
static Names only(Names names, Predicate keep) {
  llvm::erase_if(names, [&](const std::string &name) { return !keep(name); });
  return names;
}

Finding search(const Graph &graph, Prober &prober, const Differences &real,
               const Limits &limits) {
  Finding found{.measured = real};
  auto roots = llvm::to_vector(llvm::make_first_range(real));
  llvm::StringSet<> shy, broken;
  size_t width = graph.exposable.size();
  for (int builds = 0;; ++builds) {
    found.origin =
        findOrigin(graph, found.measured, {roots.begin(), roots.end()}, limits);
    Names open = only(found.origin.inner, [&](StringRef name) {
      return graph.exposable.contains(name) && !shy.contains(name) &&
             !broken.contains(name);
    });
    if (open.empty() || builds == kMostBuilds)
      break;
    Names stored =
        only(open, [&](StringRef name) { return prober.isStored(name); });
    Names chosen = thinOut(stored.empty() ? open : stored, width, prober);
    size_t count = chosen.size();

    const std::string &witness = found.origin.tensor;
    chosen.push_back(witness);
    FailureOr<Differences> probed = prober.measure(chosen, open);
    if (succeeded(probed) &&
        persists(found.measured.at(witness), probed->at(witness), limits))
      found.measured.merge(*probed);
    else if (count == 1)
      (succeeded(probed) ? shy : broken).insert(chosen.front());
    else
      width = std::max<size_t>(count / 4, 1);
  }
  found.shy = only(found.origin.inner,
                   [&](StringRef name) { return shy.contains(name); });
  return found;
}

FailureOr<Differences> survey(const Graph &graph, Prober &prober) {
  Names all = graph.tensors();
  Names stored =
      only(all, [&](StringRef name) { return prober.isStored(name); });
  Differences measured;
  for (ArrayRef<std::string> left = stored; !left.empty();) {
    size_t count = left.size();
    while (count > 1 && !prober.fits(left.take_front(count)))
      count = count * 7 / 8;
    FailureOr<Differences> probed = prober.measure(left.take_front(count), all);
    if (failed(probed))
      return failure();
    measured.merge(*probed);
    left = left.drop_front(count);
  }
  return measured;
}

} // namespace ingot::verification
