// Lets an expansion be written as a formula. Each operator builds the `arith`
// op for its operands' type, on scalars and on vectors alike.
//
//   select(x < 0, -x, x * 2)   ->   arith.cmpf, negf, mulf and select

#ifndef INGOT_LLVM_MATH_EXPR_H
#define INGOT_LLVM_MATH_EXPR_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <array>
#include <limits>

namespace ingot::expansion {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// The layout of f32 or of f64.
struct Format {
  int width;
  int fractionBits;
  int bias;

  bool isSingle() const { return width == 32; }
  int precision() const { return fractionBits + 1; }
};

/// A real number, as a sum of ever smaller doubles.
using Constant = std::array<double, 3>;

/// `count` numbers whose sum is `constant`. All but the last have `bits` bits.
llvm::SmallVector<double> split(Constant constant, int bits, int count);

struct Builder : mlir::ImplicitLocOpBuilder {
  Builder(mlir::Operation *op, mlir::OpBuilder &builder);

  /// Whether `fma` rounds only once.
  bool hasFma;
};

/// A float, an integer or a condition; or a literal, which takes the type of
/// the other operands.
class Expr {
public:
  Expr(Builder &builder, mlir::Value value) : owner(&builder), ir(value) {}
  Expr(double literal) : literal(literal) {}

  Builder &builder() const { return *owner; }
  mlir::Value value() const { return ir; }
  bool isLiteral() const { return !ir; }
  bool isFloat() const;
  int width() const;
  Format format() const;

  /// `other`, or if that is a literal, a constant of this type.
  Expr like(Expr other) const;
  /// An integer constant of this type, for those that a double cannot hold.
  Expr likeBits(uint64_t bits) const;
  /// The value, if it is the same known float in every lane.
  std::optional<double> constant() const;

  template <typename Op, typename... Operands>
  Expr apply(Operands... operands) const {
    return {*owner, Op::create(*owner, ir, like(operands).ir...)};
  }
  /// Converts each element to the type `element`.
  template <typename Op>
  Expr convert(mlir::Type element) const {
    return {*owner, Op::create(*owner, withElement(element), ir)};
  }
  /// These two keep the bits.
  Expr asInteger() const;
  Expr asFloat() const;
  /// The nearest float of the same width to a signed integer.
  Expr toFloat() const;

private:
  mlir::Type withElement(mlir::Type element) const;
  Expr splat(mlir::TypedAttr element) const;

  Builder *owner = nullptr;
  mlir::Value ir;
  double literal = 0;
};

Expr operator+(Expr a, Expr b);
Expr operator-(Expr a, Expr b);
Expr operator*(Expr a, Expr b);
Expr operator/(Expr a, Expr b);
Expr operator-(Expr x);

Expr operator&(Expr a, Expr b);
Expr operator|(Expr a, Expr b);
Expr operator^(Expr a, Expr b);
Expr operator<<(Expr a, Expr b);
/// Shifts zeros in.
Expr operator>>(Expr a, Expr b);

/// Integers are signed. Of these, only `!=` holds for NaN.
Expr operator==(Expr a, Expr b);
Expr operator!=(Expr a, Expr b);
Expr operator<(Expr a, Expr b);
Expr operator<=(Expr a, Expr b);
Expr operator>(Expr a, Expr b);
Expr operator>=(Expr a, Expr b);

Expr select(Expr condition, Expr ifTrue, Expr ifFalse);
/// These two pass NaN on, and yet are one instruction on x86.
Expr atMost(Expr x, double limit);
Expr atLeast(Expr x, double limit);

/// a * b + c. See `Builder::hasFma`.
Expr fma(Expr a, Expr b, Expr c);
inline Expr abs(Expr x) { return x.apply<mlir::math::AbsFOp>(); }
inline Expr sqrt(Expr x) { return x.apply<mlir::math::SqrtOp>(); }
inline Expr trunc(Expr x) { return x.apply<mlir::math::TruncOp>(); }
inline Expr copySign(Expr magnitude, Expr sign) {
  return magnitude.apply<mlir::math::CopySignOp>(sign);
}

/// The constant term comes first.
Expr polynomial(Expr x, llvm::ArrayRef<double> coefficients);

/// A polynomial with as many terms as each type needs.
struct Polynomial {
  llvm::ArrayRef<double> f32, f64;

  Expr operator()(Expr x) const {
    return polynomial(x, x.format().isSingle() ? f32 : f64);
  }
};

/// A whole number, as a float and as an integer of the same width.
struct Whole {
  Expr real, integer;
};

/// The whole number nearest to x * factor, which must be far below 2^precision.
Whole nearest(Expr x, double factor);
/// 2^n, for an integer n for which that is a normal float.
Expr powerOfTwo(Expr n);
/// x * 2^n, for an integer n of up to twice that range.
Expr scale(Expr x, Expr n);

using Exprs = llvm::SmallVector<Expr, 4>;

/// `rare()` in the lanes where `condition` holds, and `usual` in the others.
/// A branch skips `rare` if there is no such lane.
Exprs selectRarely(Expr condition, llvm::function_ref<Exprs()> rare,
                   const Exprs &usual);
/// Applies `step` to `state` for as long as `condition` holds in any lane.
Exprs repeatWhile(const Exprs &state,
                  llvm::function_ref<Expr(const Exprs &)> condition,
                  llvm::function_ref<Exprs(const Exprs &)> step);

} // namespace ingot::expansion

#endif // INGOT_LLVM_MATH_EXPR_H
