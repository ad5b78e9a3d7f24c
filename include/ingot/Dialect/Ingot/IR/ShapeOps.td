// Ops that move elements and compute nothing.

include "ingot/Dialect/Ingot/IR/OpBase.td"

def Ingot_ReshapeOp : Ingot_TensorOp<"reshape"> {
  let summary = "the same elements in row-major order, in another shape";
  let description = [{
    Dynamic element counts are not compared: a constraint of the module may be
    what makes them equal.
  }];
  let arguments = (ins Ingot_Tensor:$input);
  let assemblyFormat = !strconcat("$input", Ingot_Signature.format);
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Ingot_BroadcastOp : Ingot_TensorOp<"broadcast"> {
  let summary = "repeats a tensor along its axes of extent 1";
  let arguments = (ins Ingot_Tensor:$input);
  let assemblyFormat = !strconcat("$input", Ingot_Signature.format);
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Ingot_TransposeOp : Ingot_InferredOp<"transpose"> {
  let summary = "axis `i` of the result is axis `permutation[i]` of the input";
  let arguments = (ins Ingot_Tensor:$input, DenseI64ArrayAttr:$permutation);
  let assemblyFormat = !strconcat(
      "$input $permutation",
      Ingot_Signature.format);
  let hasFolder = 1;
  let hasCanonicalizer = 1;
}

def Ingot_SliceOp : Ingot_InferredOp<"slice"> {
  let summary = "`sizes` elements from `starts`, `steps` apart, on each axis";
  let description = "A step may be negative. Every element taken is in bounds.";
  let arguments = (ins Ingot_Tensor:$input, Ingot_Dims:$starts,
                       Ingot_Dims:$sizes, DenseI64ArrayAttr:$steps);
  let builders = [
    OpBuilder<(ins "::mlir::Value":$input, "::llvm::ArrayRef<int64_t>":$starts,
                   "::llvm::ArrayRef<int64_t>":$sizes,
                   "::llvm::ArrayRef<int64_t>":$steps), [{
      build($_builder, $_state, input, toShape(starts), toShape(sizes), steps);
    }]>];
  let assemblyFormat = !strconcat(
      "$input `starts` custom<Dims>($starts) `sizes` custom<Dims>($sizes)",
      " `steps` $steps",
      Ingot_Signature.format);
  let hasFolder = 1;
}

def Ingot_ConcatOp : Ingot_InferredOp<"concat"> {
  let summary = "joins tensors along an axis";
  let arguments = (ins Variadic<Ingot_Tensor>:$inputs, I64Attr:$axis);
  let assemblyFormat = !strconcat(
      "$inputs `axis` $axis",
      Ingot_Signature.format);
  let hasFolder = 1;
}

def Ingot_PadOp : Ingot_InferredOp<"pad"> {
  let summary = "extends each axis at both ends";
  let description = [{
    Amounts are not negative. `value` is what the `constant` mode fills with,
    and is absent in the others.
  }];
  let arguments = (ins Ingot_Tensor:$input, Ingot_PadMode:$mode,
                       Ingot_Dims:$low, Ingot_Dims:$high,
                       OptionalAttr<TypedAttrInterface>:$value);
  let builders = [
    OpBuilder<(ins "::mlir::Value":$input, "PadMode":$mode,
                   "::llvm::ArrayRef<int64_t>":$low,
                   "::llvm::ArrayRef<int64_t>":$high,
                   "::mlir::TypedAttr":$value), [{
      build($_builder, $_state, input, mode, toShape(low), toShape(high), value);
    }]>];
  let assemblyFormat = !strconcat(
      "$mode $input `low` custom<Dims>($low) `high` custom<Dims>($high)",
      Ingot_Signature.format);
  let hasFolder = 1;
}

def Ingot_GatherOp : Ingot_Op<"gather", [InferTypeOpAdaptor, NoMemoryEffect]> {
  let summary = "picks positions along an axis";
  let description = [{
    The shape of `indices` takes the place of `axis`. A negative index counts
    from the end, and one out of range fails the run.
  }];
  let arguments = (ins Ingot_Tensor:$input, Ingot_Tensor:$indices,
                       I64Attr:$axis);
  let results = (outs Ingot_Tensor:$result);
  let assemblyFormat = !strconcat(
      "$input `,` $indices `axis` $axis",
      Ingot_Signature.format);
  let hasFolder = 1;
}
