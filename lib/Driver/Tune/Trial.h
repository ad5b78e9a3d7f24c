// What the tuner tries, and how that is written into a schedule file.

#ifndef INGOT_LIB_DRIVER_TUNE_TRIAL_H
#define INGOT_LIB_DRIVER_TUNE_TRIAL_H

#include "Build.h"

namespace ingot::tune {

/// Another algorithm for an op, or else another schedule for one kernel.
struct Trial {
  KernelKey key;
  std::string algorithm;
  /// None stands for the default schedule.
  Lines lines;
  /// What a file's `tried` calls it.
  std::string id;

  void applyTo(ScheduleFile &file, llvm::StringRef target) const;
  /// The calls whose time it decides, in the builds without and with it.
  std::array<std::vector<size_t>, 2> calls(const Build &before,
                                           const Build &after) const;
  /// Whether it goes back to what `byDefault` has.
  bool restores(const Build &byDefault) const;
  std::string describe() const;
};

struct Agenda {
  /// Trials that can share a build, since each has calls of its own.
  std::vector<Trial> next;
  /// How many trials are left in all, as far as is known.
  size_t remaining = 0;
};

/// What `file`, which `best` was built from, has not tried yet. Algorithms come
/// first, since they decide which kernels there are.
Agenda planTrials(const Builder &builder, const Build &best,
                  const ScheduleFile &file, int threads);

/// Gives each kernel of `build` its own place in `file`, so that none takes
/// over the schedule that is tried on another.
void pinKernels(const Builder &builder, const Build &build, ScheduleFile &file);

/// Notes that what `build` has for the trial's op or kernel has been measured,
/// and the trial too.
void markTried(const Builder &builder, const Build &build, const Trial &trial,
               ScheduleFile &file, int threads);

} // namespace ingot::tune

#endif // INGOT_LIB_DRIVER_TUNE_TRIAL_H
