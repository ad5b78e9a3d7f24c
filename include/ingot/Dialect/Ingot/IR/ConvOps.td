// Convolutions, and the pieces that their algorithms are rewritten into.
// Window attributes have an entry for each spatial axis.

include "ingot/Dialect/Ingot/IR/OpBase.td"

def Ingot_ConvOp : Ingot_InferredOp<"conv"> {
  let summary = "convolution over one or more spatial axes, without bias";
  let description = [{
    `nchw`: `[N, C, in...] x [O, C / groups, window...] -> [N, O, out...]`

    `nhwc`: `[N, in..., C] x [window..., C / groups, O] -> [N, out..., O]`
  }];
  let arguments = !con((ins Ingot_Tensor:$input, Ingot_Tensor:$weights,
                            Ingot_Layout:$layout),
                       Ingot_Window.args, (ins I64Attr:$groups),
                       Ingot_Products.args);
  defvar Ints = "::llvm::ArrayRef<int64_t>";
  let builders = [
    OpBuilder<(ins "::mlir::Value":$input, "::mlir::Value":$weights,
                   "Layout":$layout, Ints:$strides, Ints:$dilations, Ints:$low,
                   Ints:$high, "uint64_t":$groups), [{
      build($_builder, $_state, input, weights, layout, strides, dilations, low,
            high, groups, ::mlir::TypeAttr(), false);
    }]>];
  let assemblyFormat = !strconcat(
      "$layout $input `,` $weights",
      Ingot_Window.format,
      " `groups` $groups",
      Ingot_Signature.format);
}

def Ingot_Im2colOp : Ingot_InferredOp<"im2col"> {
  let summary = "lays the window under each output position out as a row";
  let description = [{
    `[N, in..., C] -> [N, out..., window... * C]`, with zero padding.
  }];
  let arguments = !con((ins Ingot_Tensor:$input, DenseI64ArrayAttr:$window),
                       Ingot_Window.args);
  let assemblyFormat = !strconcat(
      "$input `window` $window",
      Ingot_Window.format,
      Ingot_Signature.format);
}

def Ingot_Col2imOp : Ingot_InferredOp<"col2im"> {
  let summary = "adds overlapping windows up into an image";
  let description = [{
    `[N, in..., window..., C] -> [N, out..., C]`. Element `(i, k)` lands at
    `i * stride + k * dilation - low`. `low` and `high` crop the result, and
    extend it with zeros where they are negative. After a matrix product, this
    is a transposed convolution.
  }];
  let arguments = !con((ins Ingot_Tensor:$input), Ingot_Window.args);
  let assemblyFormat = !strconcat(
      "$input",
      Ingot_Window.format,
      Ingot_Signature.format);
}

def Ingot_WinogradInputOp : Ingot_InferredOp<"winograd_input"> {
  let summary = "cuts an image into tiles d and computes Bᵀ d B of each";
  let description = [{
    For F(`tile` × `tile`, 3 × 3): `[N, H, W, C] -> [P, P, N, TH, TW, C]`, where
    P is `tile + 2`. The image is padded with zeros by `low` and `high`, and
    then as far as the last tile needs.
  }];
  let arguments = (ins Ingot_Tensor:$input, I64Attr:$tile,
                       DenseI64ArrayAttr:$low, DenseI64ArrayAttr:$high);
  let assemblyFormat = !strconcat(
      "$input `tile` $tile `low` $low `high` $high",
      Ingot_Signature.format);
}

def Ingot_WinogradFilterOp : Ingot_InferredOp<"winograd_filter"> {
  let summary = "computes G g Gᵀ of each filter g, but for G's fractions";
  let description = [{
    `[C, 3, 3, O] -> [P, P, 1, 1, C, O]`, where P is `tile + 2`. Each row of G
    is divided by its first coefficient that is not zero, which leaves mostly
    additions. A `winograd_output` with `rescale` makes up for that.
  }];
  let arguments = (ins Ingot_Tensor:$input, I64Attr:$tile);
  let assemblyFormat = !strconcat("$input `tile` $tile",
                                  Ingot_Signature.format);
}

def Ingot_WinogradOutputOp : Ingot_TensorOp<"winograd_output"> {
  let summary = "computes Aᵀ m A of each tile m and joins them into an image";
  let description = [{
    `[P, P, N, TH, TW, O] -> [N, H, W, O]`. The result may end inside the last
    tiles. With `rescale`, the filters came from `winograd_filter`.
  }];
  let arguments = (ins Ingot_Tensor:$input, UnitAttr:$rescale);
  let assemblyFormat = !strconcat("$input (`rescale` $rescale^)?",
                                  Ingot_Signature.format);
  let hasVerifier = 1;
}
