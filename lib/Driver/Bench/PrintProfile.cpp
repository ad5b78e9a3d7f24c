#include "../Table.h"
#include "Profile.h"
#include "ingot/Support/Printable.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

using namespace llvm;

namespace ingot {

static constexpr size_t kSlowestShown = 5;

namespace {

using Row = std::vector<std::string>;

class Printer {
public:
  Printer(raw_ostream &os, const Profile &profile, std::optional<size_t> width)
      : os(os), profile(profile), total(profile.total()), width(width),
        showsCalls(any_of(profile.work,
                          [](const Work &work) { return work.calls != 1; })) {}

  void printKernels() const;
  void printSlowest() const;
  void printKinds() const;
  void printNotes() const;

private:
  Row times(std::string first, const Work &work) const;
  Row timesAndRates(std::string first, const Work &work) const;
  StringRef fallbackMark(size_t index) const;
  /// Adds the algorithm to `name`, unless the kernel's kind says the same.
  std::string withAlgorithm(std::string name, size_t index) const;

  raw_ostream &os;
  const Profile &profile;
  Work total;
  std::optional<size_t> width;
  /// Loops and branches call a kernel more or less than once.
  bool showsCalls;
};

} // namespace

static Row headings(std::string first) {
  return {std::move(first), "ms", "%", "GFLOP/s", "ceiling", "GB/s"};
}

static std::string rate(std::optional<double> value) {
  return value ? formatv("{0:F1}", *value).str() : "-";
}

Row Printer::times(std::string first, const Work &work) const {
  // The kernels of a small model take less than a microsecond.
  const char *style = total.seconds < 1e-3 ? "{0:F5}" : "{0:F3}";
  return {std::move(first), formatv(style, work.seconds * 1e3),
          formatv("{0:F1}",
                  total.seconds > 0 ? 100 * work.seconds / total.seconds : 0)};
}

Row Printer::timesAndRates(std::string first, const Work &work) const {
  Row row = times(std::move(first), work);
  std::optional<double> share = work.shareOf(profile.ceiling);
  row.push_back(rate(work.gflops()));
  row.push_back(
      share
          ? formatv("{0}{1:F0}%", work.isNominal ? "*" : "", 100 * *share).str()
          : "-");
  row.push_back(rate(work.gigabytesPerSecond()));
  return row;
}

StringRef Printer::fallbackMark(size_t index) const {
  return !profile.isFallback.empty() && profile.isFallback[index]
             ? " (fallback)"
             : "";
}

std::string Printer::withAlgorithm(std::string name, size_t index) const {
  const KernelSpec &kernel = profile.kernels[index];
  if (kernel.algorithm != kernel.kind)
    name += " " + kernel.algorithm;
  return name + fallbackMark(index).str();
}

/// Such as "/layer1/conv1/Conv +2".
static std::string firstAndCount(ArrayRef<std::string> names) {
  if (names.size() <= 1)
    return join(names, "");
  return names.front() + " +" + std::to_string(names.size() - 1);
}

void Printer::printKernels() const {
  Row heading = headings("#");
  if (showsCalls)
    heading.emplace_back("calls");
  Table table(/*numberColumns=*/heading.size());
  append_range(heading, width ? Row{"kernel, algorithm", "nodes"}
                              : Row{"kernel", "algorithm", "problem", "nodes"});
  table.add(heading);
  for (auto [index, kernel, work] : enumerate(profile.kernels, profile.work)) {
    Row row = timesAndRates(std::to_string(index), work);
    if (showsCalls)
      row.push_back(std::to_string(work.calls));
    Row words =
        width ? Row{withAlgorithm(kernel.name, index),
                    firstAndCount(kernel.nodes)}
              : Row{kernel.name, kernel.algorithm + fallbackMark(index).str(),
                    kernel.problem, join(kernel.nodes, ", ")};
    append_range(row, map_range(words, printable));
    table.add(std::move(row));
  }
  // The end of a node's name says the most.
  table.print(os, width, Table::Keep::End);
}

void Printer::printSlowest() const {
  auto order = to_vector(seq(profile.work.size()));
  std::ranges::sort(order, {}, [&](size_t index) {
    return std::pair(-profile.work[index].seconds, index);
  });
  Table table(/*numberColumns=*/3);
  table.add({"#", "ms", "%", "problem"});
  for (size_t index : ArrayRef(order).take_front(kSlowestShown)) {
    const KernelSpec &kernel = profile.kernels[index];
    Row row = times(std::to_string(index), profile.work[index]);
    row.push_back(
        printable(kernel.problem.empty() ? kernel.name : kernel.problem));
    table.add(std::move(row));
  }
  table.print(os << "\nslowest:\n", width);
}

void Printer::printKinds() const {
  struct Group {
    std::string name;
    size_t kernels = 0;
    Work work;
  };
  std::map<std::string, Group> byName;
  for (auto [index, kernel, work] : enumerate(profile.kernels, profile.work)) {
    std::string name =
        withAlgorithm(kernel.kind.empty() ? kernel.name : kernel.kind, index);
    Group &group = byName[name];
    group.name = printable(name);
    ++group.kernels;
    group.work += work;
  }
  auto groups = to_vector_of<Group, 0>(make_second_range(byName));
  std::ranges::sort(groups, {},
                    [](const Group &group) { return -group.work.seconds; });
  groups.push_back({"all", profile.kernels.size(), total});

  Row heading = headings("kernels");
  Table table(/*numberColumns=*/heading.size());
  heading.emplace_back("kind, algorithm");
  table.add(heading);
  for (const Group &group : groups) {
    Row row = timesAndRates(std::to_string(group.kernels), group.work);
    row.push_back(group.name);
    table.add(std::move(row));
  }
  table.print(os << "\nby kind:\n", width);
}

void Printer::printNotes() const {
  os << "\n";
  if (!profile.ceiling)
    return;
  os << formatv("ceiling {0:F1} GFLOP/s: f32 multiply-adds alone, for {1} on "
                "{2}\n",
                *profile.ceiling, profile.target, profile.runsOn);
  if (any_of(profile.work, [&](const Work &work) {
        return work.isNominal && work.shareOf(profile.ceiling);
      }))
    os << "* Winograd counts as the direct convolution, so it can pass 100%\n";
  if (any_of(profile.work,
             [](const Work &work) { return work.otherFlops > 0; }))
    os << "arithmetic in other types than f32 has a rate, but no share\n";
}

void printProfile(raw_ostream &os, const Profile &profile,
                  std::optional<size_t> width) {
  Printer printer(os, profile, width);
  printer.printKernels();
  if (profile.kernels.size() > 2 * kSlowestShown)
    printer.printSlowest();
  if (profile.kernels.size() > 1)
    printer.printKinds();
  printer.printNotes();
}

} // namespace ingot
