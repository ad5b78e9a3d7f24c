// Constants, arithmetic and the grouping of ops into kernels.

include "ingot/Dialect/Ingot/IR/OpBase.td"

def Ingot_ConstantOp : Ingot_TensorOp<"constant",
    [ConstantLike, AllTypesMatch<["value", "result"]>]> {
  let summary = "a tensor known at compile time";
  let description = [{
    Small tensors are `dense` attributes and weights are `dense_resource`
    blobs. `ConstantData` reads both.
  }];
  let arguments = (ins ElementsAttr:$value);
  let assemblyFormat = "attr-dict $value";
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Ingot_DimOp : Ingot_Op<"dim", [Pure]> {
  let summary = "the value that an extent has in this run";
  let description = [{
    Symbols are ambient, so this may stand anywhere, also in an isolated region:
    `%n = ingot.dim #ingot.dims<seq~128 + 1> : index`.
  }];
  let arguments = (ins Ingot_Dim:$value);
  let results = (outs Index:$result);
  let assemblyFormat = "custom<Index>($value) attr-dict";
  let hasFolder = 1;
}

def Ingot_IotaOp : Ingot_TensorOp<"iota"> {
  let summary = "each element is its position along an axis, as an `i64`";
  let arguments = (ins I64Attr:$axis);
  let assemblyFormat = "`axis` $axis attr-dict `:` type($result)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Ingot_DrawOp : Ingot_Op<"draw", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "a new number each time it runs, to key a random generator";
  let description = [{
    With `repeatable` it is the count of such draws that the instance has made.
    Otherwise the operating system picks it. A graph has the tensor form, and
    its kernel the scalar one.
  }];
  let arguments = (ins UnitAttr:$repeatable);
  let results = (outs AnyTypeOf<[I64, 0DTensorOf<[I64]>]>:$result);
  let assemblyFormat =
      "(`repeatable` $repeatable^)? attr-dict `:` type($result)";
}

def Ingot_MapOp : Ingot_Op<"map", [RecursiveMemoryEffects, IsolatedFromAbove]> {
  let summary = "applies a scalar function to every element";
  let description = [{
    All inputs have the result's rank, and a static 1 broadcasts, even where
    no input is longer. A map without inputs fills its result.

    ```mlir
    %y = ingot.map %x, %bias : (tensor<4x8xf32>, tensor<1x8xf32>) -> tensor<4x8xf32> {
    ^bb0(%a: f32, %b: f32):
      %sum = arith.addf %a, %b : f32
      ingot.yield %sum : f32
    }
    ```
  }];
  let arguments = (ins Variadic<Ingot_Tensor>:$inputs);
  let results = (outs Ingot_Tensor:$result);
  let regions = (region SizedRegion<1>:$body);
  let skipDefaultBuilders = 1;
  defvar bodyBuilder = "::llvm::function_ref<::mlir::Value("
      "::mlir::OpBuilder &, ::mlir::Location, ::mlir::ValueRange)>";
  let builders = [
    // The result has the shape that the inputs broadcast to.
    OpBuilder<(ins "::mlir::ValueRange":$inputs, bodyBuilder:$bodyBuilder)>,
    OpBuilder<(ins "::llvm::ArrayRef<Dim>":$shape,
                   "::mlir::ValueRange":$inputs, bodyBuilder:$bodyBuilder)>,
    OpBuilder<(ins "::llvm::ArrayRef<int64_t>":$shape,
                   "::mlir::ValueRange":$inputs, bodyBuilder:$bodyBuilder), [{
      build($_builder, $_state, toShape(shape), inputs, bodyBuilder);
    }]>];
  let assemblyFormat = !strconcat("$inputs", Ingot_Signature.format, " $body");
  let hasRegionVerifier = 1;
  let hasFolder = 1;
  let hasCanonicalizer = 1;
}

def Ingot_ReduceOp : Ingot_InferredOp<"reduce"> {
  let summary = "combines the elements along some axes";
  let description = [{
    `axes` ascend, and stay in the result with extent 1. `max` and `min` pass
    NaN on.
  }];
  let arguments = (ins Ingot_Tensor:$input, Ingot_Combiner:$combiner,
                       DenseI64ArrayAttr:$axes);
  let assemblyFormat = !strconcat(
      "$combiner $input `axes` $axes",
      Ingot_Signature.format);
  let hasFolder = 1;
}

def Ingot_PoolOp : Ingot_InferredOp<"pool"> {
  let summary = "combines the elements under a sliding window";
  let description = [{
    Every attribute has an entry for each axis, so the op has no layout: batch
    and channels have a window of 1. Padding holds the combiner's identity.
  }];
  let arguments = !con((ins Ingot_Tensor:$input, Ingot_Combiner:$combiner,
                            DenseI64ArrayAttr:$window), Ingot_Window.args);
  let assemblyFormat = !strconcat(
      "$combiner $input `window` $window",
      Ingot_Window.format,
      Ingot_Signature.format);
  let hasFolder = 1;
}

def Ingot_MatmulOp : Ingot_InferredOp<"matmul"> {
  let summary = "matrix product";
  let description = [{
    `[..., M, K] x [..., K, N] -> [..., M, N]`. `rhs` is a matrix that all
    batches share, or it has the rank of `lhs` and batch extents of 1 broadcast.
  }];
  let arguments = !con((ins Ingot_Tensor:$lhs, Ingot_Tensor:$rhs),
                       Ingot_Products.args);
  let builders = [
    OpBuilder<(ins "::mlir::Value":$lhs, "::mlir::Value":$rhs), [{
      build($_builder, $_state, lhs, rhs, ::mlir::TypeAttr(), false);
    }]>];
  let assemblyFormat = !strconcat("$lhs `,` $rhs", Ingot_Signature.format);
}

def Ingot_KernelOp : Ingot_Op<"kernel",
    [RecursiveMemoryEffects, IsolatedFromAbove]> {
  let summary = "ops that run as one function";
  let description = [{
    The body's arguments are the inputs. `kind` is the row of the dispatch table
    and `algorithm` is what the report says. `problem` describes the op that the
    kernel was built around, before any rewriting, and keys schedule files.

    Results may differ in type, but not in shape, once the transposes directly
    before the yield are disregarded: one loop nest writes them all.
  }];
  let arguments = (ins Variadic<Ingot_Tensor>:$inputs, StrAttr:$kind,
                       StrAttr:$algorithm, StrAttr:$problem);
  let results = (outs Variadic<Ingot_Tensor>:$results);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = !strconcat(
      "$kind `(` $inputs `)`",
      Ingot_Signature.format,
      " $body");
  let hasRegionVerifier = 1;
}

def Ingot_YieldOp : Ingot_Op<"yield",
    [Pure, Terminator, ReturnLike, ParentOneOf<["MapOp", "KernelOp"]>]> {
  let summary = "ends the body of a map or a kernel";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}
