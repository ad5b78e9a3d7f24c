// Branches and loops that the host runs. Their bodies are private functions,
// which the graph passes treat like the entry. They steer by Dims alone, so a
// condition that depends on data comes through a late symbol.

include "ingot/Dialect/Ingot/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"

class Ingot_ControlOp<string mnemonic>
    : Ingot_Op<mnemonic, [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let results = (outs Variadic<Ingot_Tensor>:$results);
  let hasVerifier = 1;
}

def Ingot_IfOp : Ingot_ControlOp<"if"> {
  let summary = "calls one function if `condition` is not 0, and else another";
  let description = [{
    Where the branches' results differ in an extent, the op's has one of the
    late `symbols`. Each branch sets those to values of its own as it ends.

    ```mlir
    %y = ingot.if #ingot.dims<$c~1> sets #ingot.dims<$n~3> to [3] or [5]
           then @a else @b(%x)
           : (tensor<3xf32>) -> tensor<?xf32, #ingot.dims<$n~3>>
    ```
  }];
  let arguments = (ins Variadic<Ingot_Tensor>:$inputs, Ingot_Dim:$condition,
                       FlatSymbolRefAttr:$thenBody, FlatSymbolRefAttr:$elseBody,
                       Ingot_Dims:$symbols, Ingot_Dims:$thenValues,
                       Ingot_Dims:$elseValues);
  let assemblyFormat = !strconcat(
      "custom<Dims>($condition) `sets` custom<Dims>($symbols)",
      " `to` custom<Dims>($thenValues) `or` custom<Dims>($elseValues)",
      " `then` $thenBody `else` $elseBody `(` $inputs `)`",
      Ingot_Signature.format);
}

def Ingot_LoopOp : Ingot_ControlOp<"loop"> {
  let summary = "calls a function while the symbol `turn` is below `count`";
  let description = [{
    `turn` counts from 0. The late `symbols` start as `initial`, and all become
    `next` when a turn ends. `count` is evaluated before each turn, so it may
    depend on them. They and `turn` keep their last values after the loop.

    The inputs are the first `states`, then a tensor for each flag of `scanned`,
    and then what the body only reads. The body gets the same, but of a scanned
    tensor only the turn's slice along axis 0. It returns the next states, and a
    slice for each flag of `stacked`. A flag that is set counts the slices from
    the end. The results are the last states and the stacked slices.

    ```mlir
    %sum, %sums = ingot.loop #ingot.dims<$i~4> below [8]
        states 1 scanned [false] stacked [false] sets [] to [] then [] @add(%zero, %x)
        : (tensor<f32>, tensor<8xf32>) -> (tensor<f32>, tensor<8xf32>)
    ```
  }];
  let arguments = (ins Variadic<Ingot_Tensor>:$inputs, Ingot_Dim:$turn,
                       Ingot_Dim:$count, FlatSymbolRefAttr:$body,
                       I64Attr:$states, DenseBoolArrayAttr:$scanned,
                       DenseBoolArrayAttr:$stacked, Ingot_Dims:$symbols,
                       Ingot_Dims:$initial, Ingot_Dims:$next);
  let assemblyFormat = !strconcat(
      "custom<Dims>($turn) `below` custom<Dims>($count)",
      " `states` $states `scanned` $scanned `stacked` $stacked",
      " `sets` custom<Dims>($symbols) `to` custom<Dims>($initial)",
      " `then` custom<Dims>($next) $body `(` $inputs `)`",
      Ingot_Signature.format);
  let extraClassDeclaration = [{
    /// Whether `dim` may differ from one turn's start to the next.
    bool changes(::ingot::Dim dim);
  }];
}

// In the bufferized entry, they are `scf.if`, `scf.while`, binds and these.

def Ingot_RequireOp : Ingot_Op<"require"> {
  let summary = "ends the run with `message` if `margin` is negative";
  let arguments = (ins Ingot_Dim:$margin, StrAttr:$message);
  let assemblyFormat = "custom<Dims>($margin) `else` $message attr-dict";
}

def Ingot_SwapOp : Ingot_Op<"swap"> {
  let summary = "has two slots of the pool trade their memory";
  let arguments = (ins I64Attr:$first, I64Attr:$second);
  let assemblyFormat = "$first `and` $second attr-dict";
}
