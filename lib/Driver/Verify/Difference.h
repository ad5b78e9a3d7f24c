// How far one tensor is from another, and how far it may be.

#ifndef INGOT_LIB_DRIVER_VERIFY_DIFFERENCE_H
#define INGOT_LIB_DRIVER_VERIFY_DIFFERENCE_H

#include "ingot/Link/Array.h"
#include "llvm/ADT/StringMap.h"

#include <map>
#include <string>
#include <vector>

namespace ingot::verification {

using Tensors = std::map<std::string, Array>;

struct Difference;

struct Limits {
  /// On ‖got − want‖ / ‖want‖, for a tensor that is not in `floatsByTensor`.
  double floats = 0;
  /// On the share of the elements that differ.
  double integers = 0;
  llvm::StringMap<double> floatsByTensor;

  double of(const Difference &difference) const;
};

/// The limit on floats for a value of `--precision`, or for an element type.
double toleranceOf(llvm::StringRef precisionOrType);

struct Difference {
  /// Its name, if it was compared among others.
  std::string tensor;
  /// The type and shape that were wanted, if the tensors cannot be compared.
  std::string wantedForm;
  std::string form;
  bool isFloat = false;
  int64_t elements = 0;
  /// Integers that differ, or floats that do and are not both finite.
  int64_t mismatches = 0;
  /// Those of `mismatches` that are infinite where a number was wanted.
  int64_t overflows = 0;
  /// All the infinite elements that it got, wanted or not.
  int64_t infinities = 0;
  /// Of floats that are finite in both: ‖got − want‖ / ‖want‖, or the root mean
  /// square if `isBlank`. Of integers: the share that differs.
  double error = 0;
  /// No wanted element is both finite and other than zero.
  bool isBlank = true;
  /// The largest finite magnitude in either.
  double largest = 0;
  /// Such as "[0, 3] is 1.5, and should be 2". Empty if all are equal.
  std::string worst;

  bool isWithin(const Limits &limits) const;
  /// `error`, or infinity if no limit would let it pass.
  double severity() const;
  /// A few words, such as "3.1e-04" or "2 of 10 differ".
  std::string describe() const;
};

using Differences = std::map<std::string, Difference>;

/// Floats of any width can be compared, and so can integers.
Difference compare(const Array &got, const Array &want);
/// Those of `got` that `want` has too.
Differences compare(const Tensors &got, const Tensors &want);

bool isFloatType(llvm::StringRef elementType);

/// Such as "3.1e-04", or "0".
std::string describeError(double error);

} // namespace ingot::verification

#endif // INGOT_LIB_DRIVER_VERIFY_DIFFERENCE_H
