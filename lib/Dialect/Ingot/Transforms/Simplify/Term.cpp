#include "Term.h"

#include "ingot/Support/Constant.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace ingot {

std::optional<Term> Term::match(Operation *op,
                                const ConstantValues &constants) {
  auto map = dyn_cast_if_present<MapOp>(op);
  // Narrower floats overflow too soon for their products to be regrouped.
  if (!map || !isa<Float32Type, Float64Type>(map.getType().getElementType()))
    return std::nullopt;
  Block &body = map.getBody().front();
  Operation *math = body.getTerminator()->getOperand(0).getDefiningOp();
  if (!isa_and_present<arith::AddFOp, arith::SubFOp, arith::MulFOp,
                       arith::DivFOp>(math) ||
      !isMemoryEffectFree(map))
    return std::nullopt;

  auto inputOf = [&](Value scalar) {
    auto argument = dyn_cast<BlockArgument>(scalar);
    return argument ? map.getInputs()[argument.getArgNumber()] : Value();
  };
  bool inverted = isa<arith::SubFOp, arith::DivFOp>(math);
  for (int side = 0; side < (inverted ? 1 : 2); ++side) {
    Value other = math->getOperand(1 - side);
    Term term{map, inputOf(math->getOperand(side)),
              isa<arith::MulFOp, arith::DivFOp>(math), inverted,
              inputOf(other)};
    if (term.input && term.input.getType() == map.getType() &&
        !constants.contains(term.input) &&
        (term.tensor ? constants.contains(term.tensor)
                     : matchPattern(other, m_Constant(&term.scalar))))
      return term;
  }
  return std::nullopt;
}

Value Term::buildConstant(OpBuilder &builder) const {
  Location loc = map->getLoc();
  Type element = typeOf(input).getElementType();
  auto splat = [&](FloatAttr value) -> Value {
    Shape ones(typeOf(input).getRank(), 1);
    return ConstantOp::create(
        builder, loc, DenseElementsAttr::get(tensorType(ones, element), value));
  };
  Value constant = tensor ? tensor : splat(scalar);
  if (!inverted)
    return constant;
  Value identity = splat(FloatAttr::get(element, multiplies ? 1.0 : -0.0));
  return multiplies
             ? elementwise<arith::DivFOp>(builder, loc, identity, constant)
             : elementwise<arith::SubFOp>(builder, loc, identity, constant);
}

bool Term::hasWildFactor() const {
  auto isWild = [&](Attribute element) {
    APFloat value = cast<FloatAttr>(element).getValue();
    return inverted ? !value.isNormal() : !value.isFinite();
  };
  if (scalar)
    return isWild(scalar);
  auto constant = tensor.getDefiningOp<ConstantOp>();
  if (!constant)
    return false;
  ConstantData data(constant.getValue());
  return llvm::any_of(llvm::seq(constant.getType().getNumElements()),
                      [&](int64_t i) { return isWild(data.at(i)); });
}

} // namespace ingot
