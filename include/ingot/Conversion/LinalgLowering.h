// How an op inside an `ingot.kernel` becomes stages of linalg.
//
//   static Value lowerFlip(FlipOp op, StageBuilder &stages) { ... }
//   ...
//   attachLowering<lowerFlip>(context);

#ifndef INGOT_CONVERSION_LINALGLOWERING_H
#define INGOT_CONVERSION_LINALGLOWERING_H

#include "ingot/Conversion/StageBuilder.h"
#include "mlir/IR/OpDefinition.h"

#include "ingot/Conversion/LinalgLowering.h.inc"

namespace ingot {
namespace detail {

template <typename Op, auto lower>
struct LoweringModel
    : LinalgLowering::ExternalModel<LoweringModel<Op, lower>, Op> {
  llvm::SmallVector<mlir::Value> lowerToStages(mlir::Operation *op,
                                               StageBuilder &stages) const {
    return {lower(llvm::cast<Op>(op), stages)};
  }
};

} // namespace detail

/// Makes `lower(Op, StageBuilder &)` the lowering of `Op`, whose dialect must
/// be loaded. It returns a `Value`, or a `SmallVector<Value>` of several.
template <auto lower>
void attachLowering(mlir::MLIRContext &context) {
  using Op = typename llvm::function_traits<decltype(lower)>::template arg_t<0>;
  Op::template attachInterface<detail::LoweringModel<Op, lower>>(context);
}

} // namespace ingot

#endif // INGOT_CONVERSION_LINALGLOWERING_H
