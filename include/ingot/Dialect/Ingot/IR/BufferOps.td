// Ops on memrefs, which appear once the entry function is bufferized.

include "ingot/Dialect/Ingot/IR/OpBase.td"

def Ingot_WeightOp : Ingot_Op<"weight", [Pure]> {
  let summary = "the read-only buffer that holds a constant";
  let arguments = (ins ElementsAttr:$value);
  let results = (outs AnyMemRef:$result);
  let assemblyFormat = "attr-dict $value `as` type($result)";
  let hasVerifier = 1;
}

def Ingot_ViewOp : Ingot_Op<"view", [Pure]> {
  let summary = "the memory `offset` bytes into a buffer, under another type";
  let description = [{
    The offset moves the pointer and is no part of the result's type, so kernels
    that differ only in where their operands lie can share code.
  }];
  let arguments = (ins AnyMemRef:$source, Index:$offset);
  let results = (outs AnyMemRef:$result);
  let assemblyFormat = "$source `[` $offset `]` attr-dict `:` type($source) "
                       "`to` type($result)";
}

def Ingot_ScratchOp : Ingot_Op<"scratch"> {
  let summary = "the scratch memory of the thread that runs this `scf.parallel`";
  let results = (outs Res<AnyMemRef, "", [MemAlloc]>:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}
