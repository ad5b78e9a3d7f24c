#ifndef INGOT_TRANSFORMS_LAYOUT_INTERFACES_TD
#define INGOT_TRANSFORMS_LAYOUT_INTERFACES_TD

include "mlir/IR/OpBase.td"

def LayoutOpInterface : OpInterface<"LayoutOpInterface"> {
  let cppNamespace = "::ingot";
  let description = [{
    Says in which orders an op can take its operands' axes and give its
    results'. An op without this interface keeps the orders that it has. All
    operands and results of an op with it are ranked tensors.
  }];
  let methods = [
    InterfaceMethod<[{
        A layout in which the op can run with `order` at `port`, if there is
        one. This is how a transpose moves through the op.
      }], "::std::optional<::ingot::OpLayout>", "getLayoutFor",
      (ins "unsigned":$port, "const ::ingot::AxisOrder &":$order), [{}],
      [{ return ::std::nullopt; }]>,
    InterfaceMethod<"The layout that the op must take, whatever it costs.",
      "::std::optional<::ingot::OpLayout>", "getRequiredLayout", (ins), [{}],
      [{ return ::std::nullopt; }]>,
    InterfaceMethod<[{
        If the op is slow in `layout`, a layout in which it is not. Being slow
        counts as much as a transpose of the first operand.
      }], "::std::optional<::ingot::OpLayout>", "getFasterLayout",
      (ins "const ::ingot::OpLayout &":$layout), [{}],
      [{ return ::std::nullopt; }]>,
    InterfaceMethod<[{
        Whether, at equal cost, a transpose should come after the op, since one
        before it would keep it out of its producer's kernel.
      }], "bool", "followsProducers", (ins), [{}], [{ return false; }]>,
    InterfaceMethod<[{
        Updates the attributes for a layout that the op has offered. The caller
        changes the operands and the result types.
      }], "void", "applyLayout", (ins "const ::ingot::OpLayout &":$layout), [{}],
      [{ return; }]>,
  ];
}

#endif // INGOT_TRANSFORMS_LAYOUT_INTERFACES_TD
