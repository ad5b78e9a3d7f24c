#ifndef INGOT_TRANSFORMS_FUSION_INTERFACES_TD
#define INGOT_TRANSFORMS_FUSION_INTERFACES_TD

include "mlir/IR/OpBase.td"

def FusionOpInterface : OpInterface<"FusionOpInterface"> {
  let cppNamespace = "::ingot";
  let description = [{
    Says what an op can share a kernel with. An op without this interface is
    opaque: it runs in a kernel of its own, whose kind is the op's name. Only
    an opaque or an outside op may have other than one result.
  }];
  let methods = [
    InterfaceMethod<"The part that the op plays in a kernel.",
      "::ingot::FusionRole", "getFusionRole">,
    InterfaceMethod<"What the op's loads of an operand can take in.",
      "::ingot::Absorbs", "getAbsorption", (ins "unsigned":$operand), [{}],
      [{ return ::ingot::Absorbs::Movement; }]>,
    InterfaceMethod<[{
        For a movement or a permutation: whether the result's last axis is
        another axis of the input.
      }], "bool", "movesLastAxis", (ins), [{}], [{ return false; }]>,
    InterfaceMethod<[{
        For a map: about how many instructions an element takes. A cheap one
        may run on every load of that element.
      }], "int", "getCost", (ins), [{}], [{ return ::ingot::kCostly; }]>,
    InterfaceMethod<[{
        For an anchor: whether it only fetches elements, so that it can share a
        kernel with others that do.
      }], "bool", "isLookup", (ins), [{}], [{ return false; }]>,
    InterfaceMethod<"Describes a kernel that is built around the op.",
      "::ingot::KernelLabel", "getKernelLabel", (ins), [{}],
      [{ return ::ingot::KernelLabel(); }]>,
  ];
}

#endif // INGOT_TRANSFORMS_FUSION_INTERFACES_TD
