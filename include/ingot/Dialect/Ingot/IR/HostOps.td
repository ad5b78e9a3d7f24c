// What the host does between kernels when extents depend on data. These ops
// have side effects, so they keep their order, and none is ever in a kernel.

include "ingot/Dialect/Ingot/IR/OpBase.td"

def Ingot_BindOp : Ingot_Op<"bind"> {
  let summary = "gives late symbols their values";
  let description = [{
    The values are the elements of a list of `i64`, or else `extents`, which are
    all evaluated before any symbol changes. The run fails here if a value is
    out of range, or breaks a constraint. No op that mentions one of the symbols
    may move across this.

    ```mlir
    ingot.bind #ingot.dims<$rows~8, $columns~8> from %shape : tensor<2xi64>
    ingot.bind #ingot.dims<$most~8> to #ingot.dims<max($rows~8, batch~1)>
    ```
  }];
  let arguments = (ins Ingot_Dims:$symbols, Optional<AnyShaped>:$values,
                       OptionalAttr<Ingot_Dims>:$extents);
  let assemblyFormat = "qualified($symbols) (`from` $values^ `:` type($values))? "
                       "(`to` qualified($extents)^)? attr-dict";
  let hasVerifier = 1;
}

def Ingot_PooledOp : Ingot_Op<"pooled"> {
  let summary = "a buffer in a slot of the pool, which grows to hold it";
  let description = [{
    It ends the life of the buffer that the slot held before. With `keeps`, it
    starts with that buffer's bytes. If there is no memory, the entry returns.
  }];
  let arguments = (ins Ingot_Dims:$shape, I64Attr:$slot, UnitAttr:$keeps);
  let results = (outs AnyMemRef:$result);
  let assemblyFormat = "qualified($shape) `in` $slot (`keeps` $keeps^)? "
                       "attr-dict `as` type($result)";
}

def Ingot_GrowScratchOp : Ingot_Op<"grow_scratch"> {
  let summary = "makes each thread's scratch as large as each of `sizes`";
  let arguments = (ins Ingot_Dims:$sizes);
  let assemblyFormat = "qualified($sizes) attr-dict";
}

def Ingot_PublishOp : Ingot_Op<"publish"> {
  let summary = "hands the caller an output whose size depends on data";
  let description = [{
    `output` counts the model's outputs. The entry's argument for it is unused.
  }];
  let arguments = (ins AnyMemRef:$buffer, Ingot_Dims:$shape, I64Attr:$output);
  let assemblyFormat = "$buffer `of` qualified($shape) `output` $output "
                       "attr-dict `:` type($buffer)";
}
