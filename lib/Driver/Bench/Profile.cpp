#include "Profile.h"

#include "ingot/Support/Printable.h"

using namespace llvm;

namespace ingot {

static bool isTypical(const SymbolValue &symbol) {
  return symbol.value == symbol.typical;
}

/// A symbol that depends on data is not among `symbols`, and so never holds.
static bool countsHold(const KernelSpec &kernel,
                       ArrayRef<SymbolValue> symbols) {
  return all_of(kernel.symbols, [&](StringRef name) {
    return any_of(symbols, [&](const SymbolValue &symbol) {
      return symbol.name == name && isTypical(symbol);
    });
  });
}

Work Work::of(const KernelSpec &kernel, KernelProfile taken,
              ArrayRef<SymbolValue> symbols) {
  if (taken.calls == 0)
    return {};
  Work work{taken.seconds, taken.calls, std::nullopt, std::nullopt};
  work.isNominal = StringRef(kernel.algorithm).starts_with("winograd");
  if (countsHold(kernel, symbols)) {
    work.flops = kernel.flops * static_cast<double>(taken.calls);
    work.otherFlops = kernel.arithmetic == "f32" ? 0 : *work.flops;
    work.bytes = kernel.bytes * static_cast<double>(taken.calls);
  }
  return work;
}

static std::optional<double> add(std::optional<double> lhs,
                                 std::optional<double> rhs) {
  return lhs && rhs ? std::optional(*lhs + *rhs) : std::nullopt;
}

Work &Work::operator+=(const Work &other) {
  seconds += other.seconds;
  calls += other.calls;
  flops = add(flops, other.flops);
  bytes = add(bytes, other.bytes);
  otherFlops += other.otherFlops;
  isNominal |= other.isNominal;
  return *this;
}

static std::optional<double> billionsPerSecond(std::optional<double> count,
                                               double seconds) {
  if (!count || *count <= 0 || seconds <= 0)
    return std::nullopt;
  return *count / seconds * 1e-9;
}

std::optional<double> Work::gflops() const {
  return billionsPerSecond(flops, seconds);
}

std::optional<double> Work::gigabytesPerSecond() const {
  return billionsPerSecond(bytes, seconds);
}

std::optional<double> Work::shareOf(std::optional<double> ceiling) const {
  std::optional<double> rate = gflops();
  // A little work on masks or indices leaves a total its meaning.
  constexpr double kNegligible = 0.01;
  if (!rate || !ceiling || otherFlops > kNegligible * flops.value_or(0))
    return std::nullopt;
  return *rate / *ceiling;
}

Work Profile::total() const {
  Work sum;
  for (const Work &one : work)
    sum += one;
  return sum;
}

json::Value toJSON(const Profile &profile) {
  json::Array kernels;
  for (const Work &work : profile.work)
    kernels.push_back(
        json::Object{{"seconds", work.seconds},
                     {"calls", work.calls},
                     {"gflops", work.gflops()},
                     {"ceiling_share", work.shareOf(profile.ceiling)},
                     {"gigabytes_per_second", work.gigabytesPerSecond()}});
  return json::Object{{"runs_on", printable(profile.runsOn)},
                      {"runs", profile.runs},
                      {"seconds", profile.seconds},
                      {"ceiling_gflops", profile.ceiling},
                      {"kernels", std::move(kernels)}};
}

} // namespace ingot
