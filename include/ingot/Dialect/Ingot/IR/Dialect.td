#ifndef INGOT_DIALECT_TD
#define INGOT_DIALECT_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def Ingot_Dialect : Dialect {
  let name = "ingot";
  let cppNamespace = "::ingot";
  let summary = "A small set of orthogonal tensor operations for inference";
  let description = [{
    Differences between ONNX's opsets end in the importer, so a pass meets one
    reduction and one elementwise op, whose maths is written in `arith` and
    `math`. Integers are signless, as they are there. Locations carry the names
    of the ONNX nodes that an op came from.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::cf::ControlFlowDialect",
                           "::mlir::math::MathDialect"];
  let hasConstantMaterializer = 1;
  let hasOperationAttrVerify = 1;
  let useDefaultAttributePrinterParser = 1;
}

def Ingot_ScheduleAttr : AttrDef<Ingot_Dialect, "Schedule"> {
  let mnemonic = "schedule";
  let summary = "How a kernel's loops run, as lines of the schedule language";
  let parameters = (ins ArrayRefParameter<"::mlir::StringAttr">:$lines);
  let hasCustomAssemblyFormat = 1;
}

def Ingot_DimsAttr : AttrDef<Ingot_Dialect, "Dims"> {
  let mnemonic = "dims";
  let summary = "extents, which may depend on the inputs'";
  let description = [{
    `#ingot.dims<batch~1, (height~224 + 1) / 2, min("a b"~8, 4), 3>`. A symbol is
    followed by its typical value, and `/` rounds down.
  }];
  let parameters = (ins ArrayRefParameter<"::ingot::Dim">:$dims);
  let hasCustomAssemblyFormat = 1;
}

class Ingot_Enum<string name, string summary, list<string> cases>
    : I32EnumAttr<name, summary, !foreach(i, !range(cases),
        I32EnumAttrCase<!toupper(!substr(cases[i], 0, 1)) # !substr(cases[i], 1),
                        i, cases[i]>)> {
  let cppNamespace = "::ingot";
}

def Ingot_Combiner : Ingot_Enum<"Combiner", "how a reduction combines values",
                                ["sum", "prod", "max", "min", "umax", "umin"]>;
def Ingot_PadMode : Ingot_Enum<"PadMode", "what padding holds",
                               ["constant", "edge", "reflect", "wrap"]>;
def Ingot_Layout : Ingot_Enum<"Layout",
    "whether channels come before or after the spatial axes, at any rank",
    ["nchw", "nhwc"]>;

#endif // INGOT_DIALECT_TD
