// What linalg cannot express: sorting, searching, scattering, scanning.

include "ingot/Dialect/Ingot/IR/OpBase.td"

def Ingot_RoutineOp : Ingot_Op<"routine",
    [IsolatedFromAbove, NoMemoryEffect, NoTerminator, SingleBlock]> {
  let summary = "computes its results with loops, loads and stores";
  let description = [{
    The body gets a buffer for each input, which it must not write, and then one
    for each result. It only loads from and stores to them, so they may come to
    have any strides. Extents are `ingot.dim`s, a `memref.alloc` is a temporary,
    and a `cf.assert` fails the run but does not end it.

    The iterations of an `scf.parallel` at the top of the body are tasks on a
    CPU and threads on a GPU. So are those of one in an `scf.for` there, if that
    loop's bounds do not depend on data. One thread runs the rest.

    ```mlir
    %y = ingot.routine "reverse"(%x) : (tensor<8xf32>) -> tensor<8xf32> {
    ^bb0(%in: memref<8xf32>, %out: memref<8xf32>):
      ...
      scf.parallel (%i) = (%c0) to (%c8) step (%c1) {
        %j = arith.subi %c7, %i : index
        %v = memref.load %in[%j] : memref<8xf32>
        memref.store %v, %out[%i] : memref<8xf32>
      }
    }
    ```
  }];
  let arguments = (ins Variadic<Ingot_Tensor>:$inputs, StrAttr:$algorithm);
  let results = (outs Variadic<Ingot_Tensor>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = !strconcat(
      "$algorithm `(` $inputs `)`",
      Ingot_Signature.format,
      " $region");
  let hasRegionVerifier = 1;
}
