include "ingot/Conversion/LinalgLowering.td"
include "ingot/Dialect/Ingot/Transforms/Fusion/Interfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Acme_Dialect : Dialect {
  let name = "acme";
  let cppNamespace = "::acme";
}

def Acme_DilateOp : Op<Acme_Dialect, "dilate", [
    Pure, InferTypeOpAdaptor,
    DeclareOpInterfaceMethods<FusionOpInterface, ["getKernelLabel"]>,
    DeclareOpInterfaceMethods<LinalgLowering>]> {
  let summary = "Greyscale dilation: a convolution in max and plus";
  let description = [{
    result[n, h, w, c] = max over kh, kw of
        image[n, h * stride + kh, w * stride + kw, c] + filter[kh, kw, c]
  }];
  let arguments = (ins RankedTensorOf<[F32]>:$image,
                       RankedTensorOf<[F32]>:$filter, I64Attr:$stride);
  let results = (outs RankedTensorOf<[F32]>:$result);
  let assemblyFormat =
      "operands `stride` $stride attr-dict `:` functional-type(operands, results)";
}
