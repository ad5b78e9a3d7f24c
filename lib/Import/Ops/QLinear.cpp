// ONNX Runtime's quantised forms of the ops that are no products. Each is
//
//   quantize(op(dequantize(x), ...))
//
// and fusion keeps the floats out of memory.

#include "Families.h"
#include "Quantization.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <climits>

using namespace mlir;

namespace ingot::importer {

static constexpr StringLiteral kUnaryInputs =
    "X:q X_scale:f X_zero_point:q Y_scale:f Y_zero_point:q";

using Unary = Tensor (*)(const Node &, TensorBuilder &, Tensor);

static BuildFunction unary(Unary apply) {
  return [apply](const Node &node, TensorBuilder &b) {
    Tensor x = dequantizeInput(node, b, 0);
    bool isLast = node.getInt("channels_last", 0) && x.rank() > 2;
    Ints order = axisRange(0, x.rank());
    if (isLast)
      std::rotate(order.begin() + 1, order.end() - 1, order.end());
    Tensor y = apply(node, b, b.transpose(x, order));
    y = b.transpose(y, invertPermutationVector(order));
    return quantizeWith(node, b, y, 3, node.input(0).element());
  };
}

static BuildFunction binary(Tensor (TensorBuilder::*apply)(Tensor, Tensor)) {
  return [apply](const Node &node, TensorBuilder &b) {
    Tensor x = dequantizeInput(node, b, 0), y = dequantizeInput(node, b, 3);
    return quantizeWith(node, b, (b.*apply)(x, y), 6, node.input(0).element());
  };
}

static Tensor sigmoid(const Node &, TensorBuilder &b, Tensor x) {
  return b.map(x, [](Scalar a) { return 1 / (1 + exp(-a)); });
}

static Tensor leakyRelu(const Node &node, TensorBuilder &b, Tensor x) {
  return b.map(x, [&](Scalar a) {
    return select(a < 0.0, a * node.getFloat("alpha"), a);
  });
}

/// Before opset 13, Softmax runs over all the axes from `axis` on.
static Tensor softmax(const Node &node, TensorBuilder &b, Tensor x) {
  int64_t axis = normalizeAxis(node.getInt("axis"), x.rank());
  Ints axes = axisRange(axis, node.getInt("opset") < 13 ? x.rank() : axis + 1);
  Tensor powers = b.map(x, b.reduce(x, Combiner::Max, axes),
                        [](Scalar a, Scalar most) { return exp(a - most); });
  return b.map(powers, b.reduce(powers, Combiner::Sum, axes),
               [](Scalar power, Scalar sum) { return power / sum; });
}

static Tensor globalAveragePool(const Node &, TensorBuilder &b, Tensor x) {
  return b.mean(x, axisRange(2, x.rank()));
}

static Tensor buildConcat(const Node &node, TensorBuilder &b) {
  if (node.numInputs() % 3 != 2)
    refuse("it has {0}, but each tensor needs a scale and a zero point",
           counted(node.numInputs(), "input"));
  std::vector<Tensor> pieces;
  for (size_t index = 2; index < node.numInputs(); index += 3)
    pieces.push_back(dequantizeInput(node, b, index));
  Tensor all = concatenate(b, pieces, node.getInt("axis"), /*isNewAxis=*/false);
  return quantizeWith(node, b, all, 0, node.input(2).element());
}

static Tensor buildWhere(const Node &node, TensorBuilder &b) {
  Tensor x = dequantizeInput(node, b, 1), y = dequantizeInput(node, b, 4);
  return quantizeWith(node, b, b.map(node.input(0), x, y, select), 7,
                      node.input(1).element());
}

void addQLinearOps(OpRegistry &ops) {
  auto add = [&](StringRef op, OpSchema schema, BuildFunction build) {
    ops.add("com.microsoft", op, std::move(schema), std::move(build));
  };
  OpSchema pair =
      quantizedSchema(7, "A:q A_scale:f A_zero_point:q B:q B_scale:f "
                         "B_zero_point:q C_scale:f C_zero_point:q");
  add("QLinearAdd", pair, binary(&TensorBuilder::add));
  add("QLinearMul", pair, binary(&TensorBuilder::mul));
  add("QLinearSigmoid", quantizedSchema(4, kUnaryInputs), unary(sigmoid));
  add("QLinearLeakyRelu",
      quantizedSchema(4, kUnaryInputs, {floatOr("alpha", 0.01F)}),
      unary(leakyRelu));
  add("QLinearSoftmax",
      quantizedSchema(4, kUnaryInputs,
                      {intOr("axis", -1), requiredInt("opset")}),
      unary(softmax));
  add("QLinearGlobalAveragePool",
      quantizedSchema(5, kUnaryInputs, {intOr("channels_last", 0)}),
      unary(globalAveragePool));
  add("QLinearAveragePool",
      quantizedSchema(
          4, kUnaryInputs,
          {{"auto_pad", AttributeKind::String, false, std::string("NOTSET")},
           {"kernel_shape", AttributeKind::Ints, true},
           {"pads", AttributeKind::Ints},
           {"strides", AttributeKind::Ints},
           intOr("ceil_mode", 0),
           intOr("channels_last", 0),
           intOr("count_include_pad", 0)}),
      unary(averagePool));
  add("QLinearWhere",
      quantizedSchema(9, "condition:b X:q x_scale:f x_zero_point:q Y:q "
                         "y_scale:f y_zero_point:q z_scale:f z_zero_point:q"),
      buildWhere);
  OpSchema concat = quantizedSchema(5, "Y_scale:f Y_zero_point:q inputs",
                                    {requiredInt("axis")});
  concat.maxInputs = INT_MAX;
  add("QLinearConcat", concat, buildConcat);
}

} // namespace ingot::importer
