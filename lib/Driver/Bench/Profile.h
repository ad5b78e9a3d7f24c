// What a run's time went into, and how near each kernel came to the ceiling.

#ifndef INGOT_LIB_DRIVER_BENCH_PROFILE_H
#define INGOT_LIB_DRIVER_BENCH_PROFILE_H

#include "ingot/Link/Loader.h"
#include "llvm/Support/JSON.h"

namespace ingot {

/// What one kernel, or several together, did in a run.
struct Work {
  double seconds = 0;
  int64_t calls = 0;
  /// Of all the calls. Absent where the counts do not hold for the sizes.
  std::optional<double> flops = 0, bytes = 0;
  /// Those of the flops that are not in f32, which the ceiling is for.
  double otherFlops = 0;
  /// Whether some count as those of a direct convolution, though fewer are
  /// done.
  bool isNominal = false;

  /// `symbols` has the sizes of the run.
  static Work of(const KernelSpec &kernel, KernelProfile taken,
                 llvm::ArrayRef<SymbolValue> symbols);
  Work &operator+=(const Work &other);

  /// Each is absent if nothing was counted.
  std::optional<double> gflops() const;
  std::optional<double> gigabytesPerSecond() const;
  std::optional<double> shareOf(std::optional<double> ceiling) const;
};

struct Profile {
  /// The number of threads, or the name of the GPU.
  std::string runsOn;
  std::string target;
  int64_t runs = 0;
  /// The median of whole runs.
  double seconds = 0;
  /// In GFLOP/s. A GPU has none.
  std::optional<double> ceiling;

  std::vector<KernelSpec> kernels;
  /// Indexed like `kernels`.
  std::vector<Work> work;
  /// Likewise, but empty for an artifact, which does not record it.
  std::vector<bool> isFallback;

  Work total() const;
};

/// The report's `profile`.
llvm::json::Value toJSON(const Profile &profile);

/// Prints every kernel, the slowest, and the totals of each kind. Given a
/// `width`, the lines are shortened to fit it.
void printProfile(llvm::raw_ostream &os, const Profile &profile,
                  std::optional<size_t> width);

} // namespace ingot

#endif // INGOT_LIB_DRIVER_BENCH_PROFILE_H
