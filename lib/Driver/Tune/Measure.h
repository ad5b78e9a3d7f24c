// Compares two builds of a model: their numbers, and their times.

#ifndef INGOT_LIB_DRIVER_TUNE_MEASURE_H
#define INGOT_LIB_DRIVER_TUNE_MEASURE_H

#include "ingot/Link/Loader.h"

#include <optional>

namespace ingot::tune {

/// Says how `got` differs from `want` by more than rounding, if it does. The
/// model's products have operands of `precision`.
std::optional<std::string> findMismatch(const Array &got, const Array &want,
                                        llvm::StringRef precision = "f32");

/// Whether `work` kills a copy of this process. No other thread may be at work.
bool crashes(llvm::function_ref<void()> work);

/// Whether `array` has a finite element other than zero.
bool isInformative(const Array &array);

/// The seconds of two rivals, in pairs that were measured back to back.
struct Duel {
  std::vector<double> holder, challenger;

  /// Whether the challenger is worth a second measurement.
  bool isPromising() const;
  /// Whether the challenger is faster beyond noise.
  bool isWon() const;
  Duel reversed() const { return {challenger, holder}; }
};

/// The seconds of a run, and of each call in it.
struct Timing {
  double whole;
  std::vector<double> calls;
};

struct Race {
  std::vector<Timing> holder, challenger;

  Duel whole() const;
  /// Of the time that each spends in some of its calls.
  Duel of(llvm::ArrayRef<size_t> holderCalls,
          llvm::ArrayRef<size_t> challengerCalls) const;
};

/// Runs the two in turns. Returns nothing if `mustStop` said so in between.
llvm::Expected<std::optional<Race>> race(const LoadedModel &holder,
                                         const LoadedModel &challenger,
                                         llvm::ArrayRef<Array> inputs,
                                         int threads,
                                         llvm::function_ref<bool()> mustStop);

} // namespace ingot::tune

#endif // INGOT_LIB_DRIVER_TUNE_MEASURE_H
