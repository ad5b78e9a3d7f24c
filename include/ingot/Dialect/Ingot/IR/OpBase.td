#ifndef INGOT_OPBASE_TD
#define INGOT_OPBASE_TD

include "ingot/Dialect/Ingot/IR/Dialect.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Ingot_Tensor : Type<CPred<"::ingot::hasKnownShape($_self)">,
    "a static tensor, or a dynamic one with its #ingot.dims",
    "::mlir::RankedTensorType">;

def Ingot_Dims : Attr<CPred<"::llvm::isa<::ingot::DimsAttr>($_self)">,
                      "extents"> {
  let storageType = "::ingot::DimsAttr";
  let returnType = "::llvm::ArrayRef<::ingot::Dim>";
  let convertFromStorage = "$_self.getDims()";
  let constBuilderCall = "::ingot::DimsAttr::get($_builder.getContext(), $0)";
}

def Ingot_Dim : Attr<And<[Ingot_Dims.predicate,
    CPred<"::llvm::cast<::ingot::DimsAttr>($_self).getDims().size() == 1">]>,
    "one extent"> {
  let storageType = Ingot_Dims.storageType;
  let returnType = "::ingot::Dim";
  let convertFromStorage = "$_self.getDims().front()";
  let constBuilderCall = Ingot_Dims.constBuilderCall;
}

class Ingot_Op<string mnemonic, list<Trait> traits = []>
    : Op<Ingot_Dialect, mnemonic, traits>;

// One tensor result that the op spells out.
class Ingot_TensorOp<string mnemonic, list<Trait> traits = []>
    : Ingot_Op<mnemonic, !listconcat([Pure], traits)> {
  let results = (outs Ingot_Tensor:$result);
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

// How a sum of products is computed. With an `accumulator`, each operand is
// widened to that type, which the result has. `tf32` allows f32 operands to be
// rounded to ten bits of mantissa.
def Ingot_Products {
  dag args = (ins OptionalAttr<TypeAttr>:$accumulator, UnitAttr:$tf32);
}

def Ingot_Signature {
  string format = " attr-dict `:` functional-type(operands, results)";
}

#endif // INGOT_OPBASE_TD
