#ifndef INGOT_OPBASE_TD
#define INGOT_OPBASE_TD

include "ingot/Dialect/Ingot/IR/Dialect.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Ingot_Op<string mnemonic, list<Trait> traits = []>
    : Op<Ingot_Dialect, mnemonic, traits>;

// One tensor result that the op spells out.
class Ingot_TensorOp<string mnemonic, list<Trait> traits = []>
    : Ingot_Op<mnemonic, !listconcat([Pure], traits)> {
  let results = (outs AnyRankedTensor:$result);
}

// One tensor result that follows from the operands. Inference also checks them,
// and reports what is wrong at the location that it is given.
class Ingot_InferredOp<string mnemonic, list<Trait> traits = []>
    : Ingot_TensorOp<mnemonic, !listconcat([InferTypeOpAdaptor], traits)>;

def Ingot_Window {
  dag args = (ins DenseI64ArrayAttr:$strides, DenseI64ArrayAttr:$dilations,
                  DenseI64ArrayAttr:$low, DenseI64ArrayAttr:$high);
  string format = [{ `strides` $strides `dilations` $dilations
                     `low` $low `high` $high }];
}

def Ingot_Signature {
  string format = " attr-dict `:` functional-type(operands, results)";
}

#endif // INGOT_OPBASE_TD
