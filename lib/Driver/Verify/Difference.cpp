#include "Difference.h"

#include "../../Runtime/Half.h"
#include "../Runnable.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

using namespace llvm;

namespace ingot::verification {

/// Holds any 64-bit integer, and the square of any double.
using Wide = long double;
using Reader = Wide (*)(const char *data, int64_t index);

static constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <typename T>
static Wide read(const char *data, int64_t index) {
  T value;
  std::memcpy(&value, data + index * sizeof value, sizeof value);
  return value;
}

static Wide readHalf(const char *data, int64_t index) {
  return std::bit_cast<float>(
      halfToFloat(static_cast<uint16_t>(read<uint16_t>(data, index))));
}

static Wide readBfloat(const char *data, int64_t index) {
  return std::bit_cast<float>(static_cast<uint32_t>(read<uint16_t>(data, index))
                              << 16);
}

static Reader readerOf(const Array &array) {
  return StringSwitch<Reader>(array.elementType())
      .Case("float64", read<double>)
      .Case("float32", read<float>)
      .Case("float16", readHalf)
      .Case("bfloat16", readBfloat)
      .Case("int64", read<int64_t>)
      .Case("int32", read<int32_t>)
      .Case("int16", read<int16_t>)
      .Case("int8", read<int8_t>)
      .Case("uint64", read<uint64_t>)
      .Case("uint32", read<uint32_t>)
      .Case("uint16", read<uint16_t>)
      .Default(read<uint8_t>);
}

bool isFloatType(StringRef elementType) {
  return elementType.contains("float");
}

double toleranceOf(StringRef precisionOrType) {
  return StringSwitch<double>(precisionOrType)
      .Cases({"bf16", "bfloat16"}, 5e-2)
      .Cases({"f16", "tf32", "float16"}, 1e-2)
      .Default(1e-4);
}

std::string describeError(double error) {
  return error == 0 ? "0" : formatv("{0:e1}", error).str();
}

static std::string describeForm(const Array &array) {
  return describeType({"", array.elementType().str(), array.shape()});
}

static std::string describeIndex(int64_t index, ArrayRef<int64_t> shape) {
  std::vector<std::string> coordinates(shape.size());
  for (size_t axis : reverse(seq(shape.size()))) {
    coordinates[axis] = std::to_string(index % shape[axis]);
    index /= shape[axis];
  }
  return "[" + join(coordinates, ", ") + "]";
}

static std::string describeElement(Wide value, bool isFloat) {
  std::string text;
  raw_string_ostream(text) << format("%.*Lg", isFloat ? 7 : 20, value);
  return std::isnan(value) ? "nan" : text;
}

Difference compare(const Array &got, const Array &want) {
  Difference found{.form = describeForm(got),
                   .isFloat = isFloatType(want.elementType()),
                   .elements = product_of(want.shape())};
  if (got.shape() != want.shape() ||
      isFloatType(got.elementType()) != found.isFloat) {
    found.wantedForm = describeForm(want);
    return found;
  }

  Reader readGot = readerOf(got), readWant = readerOf(want);
  const char *gotData = got.bytes().data(), *wantData = want.bytes().data();
  Wide squares = 0, norm = 0, widest = 0, largest = 0;
  int64_t worst = -1, finite = 0;
  for (int64_t i = 0; i < found.elements; ++i) {
    Wide x = readGot(gotData, i), y = readWant(wantData, i), gap = 0;
    found.infinities += std::isinf(x);
    if (std::isfinite(y))
      norm += y * y;
    if (std::isfinite(x) && std::isfinite(y)) {
      ++finite;
      gap = std::abs(x - y);
      squares += gap * gap;
      largest = std::max({largest, std::abs(x), std::abs(y)});
      found.mismatches += !found.isFloat && x != y;
    } else if (x != y && !(std::isnan(x) && std::isnan(y))) {
      gap = kInfinity;
      ++found.mismatches;
      found.overflows += std::isinf(x) && std::isfinite(y);
    }
    if (gap > widest) {
      widest = gap;
      worst = i;
    }
  }
  found.isBlank = norm == 0;
  found.largest = static_cast<double>(largest);
  if (worst < 0)
    return found;
  if (!found.isFloat)
    found.error = static_cast<double>(found.mismatches) /
                  static_cast<double>(found.elements);
  else if (finite)
    found.error =
        static_cast<double>(std::sqrt(squares / (norm == 0 ? finite : norm)));
  found.worst = formatv(
      "{0} is {1}, and should be {2}", describeIndex(worst, want.shape()),
      describeElement(readGot(gotData, worst), found.isFloat),
      describeElement(readWant(wantData, worst), found.isFloat));
  return found;
}

Differences compare(const Tensors &got, const Tensors &want) {
  Differences found;
  for (const auto &[name, array] : got)
    if (auto wanted = want.find(name); wanted != want.end()) {
      found[name] = compare(array, wanted->second);
      found[name].tensor = name;
    }
  return found;
}

double Difference::severity() const {
  return !wantedForm.empty() || (isFloat && mismatches) ? kInfinity : error;
}

double Limits::of(const Difference &difference) const {
  if (!difference.isFloat)
    return integers;
  auto own = floatsByTensor.find(difference.tensor);
  return own == floatsByTensor.end() ? floats : own->second;
}

bool Difference::isWithin(const Limits &limits) const {
  return severity() <= limits.of(*this);
}

std::string Difference::describe() const {
  if (!wantedForm.empty())
    return "should be " + wantedForm;
  if (!mismatches)
    return describeError(error);
  if (!isFloat)
    return formatv("{0} of {1} differ", mismatches, elements);
  return formatv("{0} of {1} {2}", mismatches, elements,
                 overflows == mismatches ? "overflow to inf"
                                         : "differ in inf or NaN");
}

} // namespace ingot::verification
