#include "Trial.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace ingot::tune {

using Entry = ScheduleFile::Entry;

/// The best choice depends on the threads, so another number starts afresh.
static std::string idOf(const Twine &choice, int threads) {
  return digest((choice + " on " + Twine(threads)).str(), 8);
}

static std::string idOf(const KernelKey &key, const Lines &lines, int threads) {
  return idOf(key.fingerprint + join(lines, "\n"), threads);
}

static ScheduleFile::Kernel *findKernel(Entry &entry, const KernelKey &key) {
  for (ScheduleFile::Kernel &kernel : entry.kernels)
    if (kernel.kind == key.kind && kernel.fingerprint == key.fingerprint)
      return &kernel;
  return nullptr;
}

void Trial::applyTo(ScheduleFile &file, StringRef target) const {
  if (algorithm.empty()) {
    findKernel(entryFor(file, target, key), key)->lines = lines;
    return;
  }
  // One entry takes the place of all the op's, whose schedules no longer fit.
  Entry chosen{.target = target.str(), .op = key.op, .algorithm = algorithm};
  auto isReplaced = [&](const Entry &entry) {
    return entry.isFor(target, key.op);
  };
  for (const Entry &entry : make_filter_range(file.entries, isReplaced)) {
    chosen.tried.insert(entry.tried.begin(), entry.tried.end());
    append_range(chosen.comments, entry.comments);
  }
  auto place = find_if(file.entries, isReplaced) - file.entries.begin();
  erase_if(file.entries, isReplaced);
  file.entries.insert(file.entries.begin() + place, std::move(chosen));
}

std::array<std::vector<size_t>, 2> Trial::calls(const Build &before,
                                                const Build &after) const {
  std::array builds = {&before, &after};
  auto isOwn = [&](const Build &build, size_t call) {
    const KernelKey &other = build.kernels[build.kernelOfCall[call]].key;
    return algorithm.empty() ? other.fingerprint == key.fingerprint
                             : other.op == key.op;
  };
  // An algorithm may leave to another kernel what its rival takes in.
  StringSet<> nodes;
  if (!algorithm.empty())
    for (const Build *build : builds)
      for (auto [index, call] : enumerate(build->runnable.kernels))
        if (isOwn(*build, index))
          nodes.insert_range(call.nodes);

  std::array<std::vector<size_t>, 2> found;
  for (auto [build, calls] : zip_equal(builds, found))
    for (auto [index, call] : enumerate(build->runnable.kernels))
      if (isOwn(*build, index) ||
          any_of(call.nodes,
                 [&](const std::string &node) { return nodes.contains(node); }))
        calls.push_back(index);
  return found;
}

bool Trial::restores(const Build &byDefault) const {
  if (algorithm.empty())
    return lines.empty();
  return any_of(byDefault.kernels, [&](const Build::Kernel &kernel) {
    return kernel.key.op == key.op && kernel.key.algorithm == algorithm;
  });
}

std::string Trial::describe() const {
  return (algorithm.empty() ? "a schedule" : algorithm) + " for " + key.op;
}

Agenda planTrials(const Builder &builder, const Build &best,
                  const ScheduleFile &file, int threads) {
  StringMap<StringSet<>> triedByOp;
  for (const Entry &entry : file.entries)
    if (entry.target == builder.target())
      triedByOp[entry.op].insert_range(entry.tried);

  Agenda agenda;
  std::vector<Trial> algorithms, schedules;
  StringSet<> seen;
  for (const auto &[key, text] : best.kernels) {
    bool isFirst = true;
    auto consider = [&](std::vector<Trial> &list, Trial trial) {
      if (triedByOp[key.op].contains(trial.id))
        return;
      ++agenda.remaining;
      if (std::exchange(isFirst, false))
        list.push_back(std::move(trial));
    };
    if (seen.insert(key.op).second)
      for (const std::string &name : builder.algorithmsOf(key.op))
        if (name != key.algorithm)
          consider(algorithms, {key, name, {}, idOf(name, threads)});

    isFirst = true;
    const Offer &offer = builder.offerFor(key);
    for (const Lines &lines : offer.candidates)
      if (lines != text.lines)
        consider(schedules,
                 {key, "", lines == offer.byDefault ? Lines() : lines,
                  idOf(key, lines, threads)});
  }
  agenda.next = std::move(algorithms.empty() ? schedules : algorithms);
  return agenda;
}

void pinKernels(const Builder &builder, const Build &build,
                ScheduleFile &file) {
  for (const auto &[key, text] : build.kernels) {
    Entry &entry = entryFor(file, builder.target(), key);
    if (findKernel(entry, key))
      continue;
    entry.kernels.push_back(text);
    if (text.lines == builder.offerFor(key).byDefault)
      entry.kernels.back().lines.clear();
  }
}

void markTried(const Builder &builder, const Build &build, const Trial &trial,
               ScheduleFile &file, int threads) {
  std::set<std::string> &tried =
      entryFor(file, builder.target(), trial.key).tried;
  tried.insert(trial.id);
  if (!trial.algorithm.empty()) {
    tried.insert(idOf(trial.key.algorithm, threads));
    return;
  }
  for (const auto &[key, text] : build.kernels)
    if (key.fingerprint == trial.key.fingerprint)
      tried.insert(idOf(key, text.lines, threads));
}

} // namespace ingot::tune
