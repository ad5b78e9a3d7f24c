// Arithmetic on one element, for the bodies of maps. The operators pick the
// `arith` op that suits the type and its signedness:
//
//   builder.map(x, [](Scalar x) { return 1 / (1 + exp(-x)); })

#ifndef INGOT_IMPORT_SCALAR_H
#define INGOT_IMPORT_SCALAR_H

#include "ingot/Support/Dim.h"
#include "mlir/IR/Builders.h"

#include <string>
#include <variant>

namespace ingot::importer {

/// An element type, with the signedness that the IR's integers lack.
struct ElementType {
  mlir::Type type;
  /// True of `bool` too.
  bool isUnsigned = false;

  /// Refuses a `TensorProto.DataType` that Ingot does not compute in.
  static ElementType fromOnnx(mlir::MLIRContext *context, int64_t dataType);

  bool isFloat() const { return llvm::isa<mlir::FloatType>(type); }
  bool isBool() const { return type.isInteger(1); }
  unsigned bits() const { return type.getIntOrFloatBitWidth(); }
  /// float32 for the 16-bit floats, and otherwise the type itself.
  ElementType widened() const;
  /// `value`, rounded to this type.
  mlir::TypedAttr attr(double value) const;
  /// Such as "float32", "uint8" or "bool".
  std::string name() const;

  bool operator==(const ElementType &) const = default;
};

class Scalar {
public:
  /// A number takes the type of the scalar that it meets.
  using Operand = std::variant<Scalar, double>;

  Scalar(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value value,
         bool isUnsigned)
      : builder(&builder), loc(loc), result(value), isUnsigned(isUnsigned) {}

  mlir::Value value() const { return result; }
  ElementType type() const { return {result.getType(), isUnsigned}; }

  /// An extent, which may be dynamic, as an int64.
  static Scalar ofDim(mlir::OpBuilder &builder, mlir::Location loc, Dim dim);

  /// `operand` as a scalar of this one's type.
  Scalar like(const Operand &operand) const;
  /// An extent, which may be dynamic, as a scalar of this one's type.
  Scalar likeDim(Dim dim) const;
  /// Converts as ONNX's Cast does.
  Scalar to(ElementType target) const;
  /// The same bits as another type of the same width.
  Scalar reinterpret(ElementType target) const;

  /// Applies an op of `arith` or `math` to this scalar and `others`.
  template <typename Op, typename... Scalars>
  Scalar apply(Scalars... others) const {
    return wrap(Op::create(*builder, loc, result, others.value()...));
  }

  Scalar operator-() const;
  Scalar operator+(const Operand &rhs) const;
  Scalar operator-(const Operand &rhs) const;
  Scalar operator*(const Operand &rhs) const;
  /// Integer division truncates, and gives 0 for a divisor of 0.
  Scalar operator/(const Operand &rhs) const;
  /// Has the sign of the dividend. An integer divisor of 0 gives 0.
  Scalar operator%(const Operand &rhs) const;

  /// As in C, only `!=` holds where an operand is NaN.
  Scalar operator==(const Operand &rhs) const;
  Scalar operator!=(const Operand &rhs) const;
  Scalar operator<(const Operand &rhs) const;
  Scalar operator<=(const Operand &rhs) const;
  Scalar operator>(const Operand &rhs) const;
  Scalar operator>=(const Operand &rhs) const;

  Scalar operator~() const;
  Scalar operator&(Scalar rhs) const;
  Scalar operator|(Scalar rhs) const;
  Scalar operator^(Scalar rhs) const;

private:
  Scalar wrap(mlir::Value value) const;
  template <auto Float, auto Signed, auto Unsigned>
  Scalar compare(const Operand &rhs) const;

  mlir::OpBuilder *builder;
  mlir::Location loc;
  mlir::Value result;
  bool isUnsigned;
};

inline Scalar operator+(double lhs, Scalar rhs) { return rhs.like(lhs) + rhs; }
inline Scalar operator-(double lhs, Scalar rhs) { return rhs.like(lhs) - rhs; }
inline Scalar operator/(double lhs, Scalar rhs) { return rhs.like(lhs) / rhs; }

Scalar select(Scalar condition, Scalar chosen, Scalar otherwise);
/// These two keep a NaN in `x` but not one in `bound`, which lets each be one
/// instruction on x86.
Scalar atLeast(Scalar x, const Scalar::Operand &bound);
Scalar atMost(Scalar x, const Scalar::Operand &bound);
Scalar abs(Scalar x);
Scalar exp(Scalar x);
Scalar log(Scalar x);
Scalar sqrt(Scalar x);
Scalar tanh(Scalar x);
/// A float to a known power, by multiplications where a few are enough.
Scalar pow(Scalar x, double exponent);

} // namespace ingot::importer

#endif // INGOT_IMPORT_SCALAR_H
