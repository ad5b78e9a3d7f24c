#include "ingot/Dialect/Ingot/IR/Combiner.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace ingot {

static arith::AtomicRMWKind kindOf(Combiner combiner, Type type) {
  using Kind = arith::AtomicRMWKind;
  bool real = isa<FloatType>(getElementTypeOrSelf(type));
  switch (combiner) {
  case Combiner::Sum:
    return real ? Kind::addf : Kind::addi;
  case Combiner::Prod:
    return real ? Kind::mulf : Kind::muli;
  case Combiner::Max:
    return real ? Kind::maximumf : Kind::maxs;
  case Combiner::Min:
    return real ? Kind::minimumf : Kind::mins;
  case Combiner::Umax:
    return Kind::maxu;
  case Combiner::Umin:
    return Kind::minu;
  }
  llvm_unreachable("unknown combiner");
}

TypedAttr identityOf(Combiner combiner, Type type) {
  OpBuilder builder(type.getContext());
  return arith::getIdentityValueAttr(kindOf(combiner, type), type, builder,
                                     builder.getUnknownLoc());
}

Value combine(OpBuilder &builder, Location loc, Combiner combiner,
              Value accumulator, Value value) {
  return arith::getReductionOp(kindOf(combiner, value.getType()), builder, loc,
                               accumulator, value);
}

} // namespace ingot
