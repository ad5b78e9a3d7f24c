#ifndef INGOT_CONVERSION_LINALGLOWERING_TD
#define INGOT_CONVERSION_LINALGLOWERING_TD

include "mlir/IR/Interfaces.td"

def LinalgLowering : OpInterface<"LinalgLowering"> {
  let cppNamespace = "::ingot";
  let description = "An op that can stand in an `ingot.kernel`.";
  let methods = [
    InterfaceMethod<[{
        Builds the stages that compute this op from its operands, and returns
        a value for each of its results. The caller erases the op.
      }],
      "::llvm::SmallVector<::mlir::Value>", "lowerToStages",
      (ins "::ingot::StageBuilder &":$stages)>,
  ];
}

#endif // INGOT_CONVERSION_LINALGLOWERING_TD
