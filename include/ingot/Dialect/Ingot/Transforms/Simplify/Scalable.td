include "mlir/IR/Interfaces.td"

def Scalable : OpInterface<"Scalable"> {
  let cppNamespace = "::ingot";
  let description = [{
    An op that is linear in an operand, so that scaling the operand can stand
    in for scaling the result.
  }];
  let methods = [
    InterfaceMethod<[{
      `scale` broadcasts to the op's one result. Finds an operand and builds a
      scale for it that has the same effect, if there is one. The op is left as
      it is, and what was built is dropped if the caller goes no further.
    }], "::std::optional<::ingot::ScaledOperand>", "moveScale",
    (ins "::mlir::OpBuilder &":$builder, "::mlir::Value":$scale)>,
  ];
}
