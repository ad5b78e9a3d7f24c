// Small buffers keep addresses small, but not what an address is divided out
// of, so this also bounds the magnitude of each index. An index that is read
// from memory or carried by a loop is taken for a position in some buffer.
//
// Upstream's range analysis does not see the conditions that guard an unsigned
// division, and so would give up on every padded access.

#include "IndexWidth.h"

#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Support/Constant.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace ingot;

static constexpr double kLimit = INT32_MAX;

static bool isIndex(Value value) {
  return getElementTypeOrSelf(value).isIndex();
}

static bool isSmallBuffer(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  auto function =
      dyn_cast<FunctionOpInterface>(value.getParentBlock()->getParentOp());
  // The type of a dynamic buffer is that of a pointer by now.
  if (!argument || !function ||
      function.getArgAttr(argument.getArgNumber(), kShapeAttr))
    return false;
  auto type = cast<MemRefType>(value.getType());
  double span = 1;
  for (auto [extent, stride] :
       llvm::zip(type.getShape(), type.getStridesAndOffset().first))
    span += std::abs(static_cast<double>(extent - 1)) *
            std::abs(static_cast<double>(stride));
  return span * static_cast<double>(elementBytes(type.getElementType())) <=
         kLimit;
}

/// Whether `cast` makes an index of a wide integer that is still to be checked.
static bool isCheckedLater(Operation *cast) {
  Type source = getElementTypeOrSelf(cast->getOperand(0));
  return source.getIntOrFloatBitWidth() > 32 &&
         llvm::any_of(
             cast->getUsers(),
             llvm::IsaPred<arith::CmpIOp, arith::MinSIOp, arith::MinUIOp,
                           arith::MaxSIOp, arith::RemSIOp, arith::RemUIOp>);
}

namespace {

class Magnitudes {
public:
  void set(Value value, double most) { known[value] = most; }
  double of(Value value) const { return known.lookup(value); }

  /// Bounds the indices that `op` defines, and returns the largest.
  double visit(Operation *op) {
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      double most =
          std::max(of(loop.getLowerBound()), of(loop.getUpperBound()));
      set(loop.getInductionVar(), most);
      return most + of(loop.getStep());
    }
    if (op->getNumResults() != 1 || !isIndex(op->getResult(0)))
      return 0;
    double most = ofResult(op);
    set(op->getResult(0), most);
    return most;
  }

private:
  static double ofConstant(Attribute value) {
    auto magnitude = [](const APInt &number) {
      return std::abs(number.signedRoundToDouble());
    };
    if (auto scalar = dyn_cast<IntegerAttr>(value))
      return magnitude(scalar.getValue());
    double most = 0;
    if (auto lanes = dyn_cast<DenseIntElementsAttr>(value))
      for (const APInt &lane : lanes)
        most = std::max(most, magnitude(lane));
    return most;
  }

  double ofResult(Operation *op) const {
    if (Attribute value; matchPattern(op, m_Constant(&value)))
      return ofConstant(value);
    auto lhs = [&] { return of(op->getOperand(0)); };
    auto rhs = [&] { return of(op->getOperand(1)); };
    auto leastRhs = [&] {
      APInt value;
      return matchPattern(op->getOperand(1), m_ConstantInt(&value)) ? rhs() : 0;
    };
    return llvm::TypeSwitch<Operation *, double>(op)
        .Case<arith::AddIOp, arith::SubIOp, arith::OrIOp, arith::XOrIOp>(
            [&](auto) { return lhs() + rhs(); })
        .Case([&](arith::MulIOp) { return lhs() * rhs(); })
        .Case([&](arith::ShLIOp) { return lhs() * std::exp2(rhs()); })
        .Case<arith::DivSIOp, arith::DivUIOp, arith::FloorDivSIOp,
              arith::CeilDivSIOp, arith::CeilDivUIOp>(
            [&](auto) { return std::ceil(lhs() / std::max(leastRhs(), 1.0)); })
        .Case<arith::ShRSIOp, arith::ShRUIOp>(
            [&](auto) { return std::ceil(lhs() / std::exp2(leastRhs())); })
        .Case([&](arith::AndIOp) {
          APInt mask;
          bool keepsLowBits =
              matchPattern(op->getOperand(1), m_ConstantInt(&mask)) &&
              mask.isNonNegative();
          return keepsLowBits ? rhs() : lhs() + rhs();
        })
        .Case<arith::RemSIOp, arith::RemUIOp>(
            [&](auto) { return std::min(lhs(), rhs()); })
        .Case<arith::IndexCastOp, arith::IndexCastUIOp>(
            [&](auto) { return isCheckedLater(op) ? INFINITY : 0; })
        .Default([&](Operation *) {
          double most = 0;
          for (Value operand : op->getOperands())
            most = std::max(most, of(operand));
          return most;
        });
  }

  DenseMap<Value, double> known;
};

} // namespace

bool ingot::hasNarrowIndices(gpu::LaunchOp launch, ValueRange parameters) {
  std::optional<int64_t> blocks = getConstantIntValue(launch.getGridSizeX());
  std::optional<int64_t> threads = getConstantIntValue(launch.getBlockSizeX());
  if (!blocks || !threads || llvm::any_of(parameters, [](Value parameter) {
        return isa<MemRefType>(parameter.getType()) ? !isSmallBuffer(parameter)
                                                    : isIndex(parameter);
      }))
    return false;
  Magnitudes magnitudes;
  magnitudes.set(launch.getBlockIds().x, static_cast<double>(*blocks - 1));
  magnitudes.set(launch.getGridSize().x, static_cast<double>(*blocks));
  magnitudes.set(launch.getThreadIds().x, static_cast<double>(*threads - 1));
  magnitudes.set(launch.getBlockSize().x, static_cast<double>(*threads));
  return !launch.getBody()
              .walk<WalkOrder::PreOrder>([&](Operation *op) {
                return magnitudes.visit(op) <= kLimit ? WalkResult::advance()
                                                      : WalkResult::interrupt();
              })
              .wasInterrupted();
}
