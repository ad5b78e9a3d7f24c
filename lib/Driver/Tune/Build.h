// A model compiled with one schedule file, with timers, and ready to run.

#ifndef INGOT_LIB_DRIVER_TUNE_BUILD_H
#define INGOT_LIB_DRIVER_TUNE_BUILD_H

#include "../Runnable.h"
#include "ingot/ScheduleFile/KernelKey.h"

namespace ingot::tune {

using Lines = std::vector<std::string>;

/// The schedules that a kernel's entry in the registry has for it.
struct Offer {
  Lines byDefault;
  /// All legal, the likeliest first.
  std::vector<Lines> candidates;
};

struct Build {
  struct Kernel {
    KernelKey key;
    /// With the schedule that it was given.
    ScheduleFile::Kernel text;
  };

  Runnable runnable;
  std::vector<Kernel> kernels;
  /// For each of `runnable.kernels`, its place in `kernels`.
  std::vector<size_t> kernelOfCall;
};

/// Compiles one model again and again.
class Builder {
public:
  explicit Builder(Options options);

  /// Finds the target and the algorithms. Says why if it fails.
  mlir::LogicalResult survey();

  /// With the file at `path`, or with none. Says why if it fails.
  mlir::FailureOr<Build> build(llvm::StringRef path);
  /// Prints no diagnostics, since `file` is not the user's.
  llvm::Expected<Build> build(const ScheduleFile &file);

  const std::string &target() const { return targetName; }
  /// Empty unless the choice for `op` is the tuner's to make.
  llvm::ArrayRef<std::string> algorithmsOf(const std::string &op) const;
  /// For a kernel of any build so far.
  const Offer &offerFor(const KernelKey &key) const {
    return offers.at(key.fingerprint);
  }

private:
  /// With `error`, keeps the first error there in place of printing it.
  mlir::FailureOr<Build> compile(llvm::StringRef path, std::string *error);

  Options options;
  std::string targetName;
  std::map<std::string, std::vector<std::string>> algorithms;
  std::map<std::string, Offer> offers;
};

} // namespace ingot::tune

#endif // INGOT_LIB_DRIVER_TUNE_BUILD_H
