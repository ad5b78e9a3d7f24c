// The GELUs, and products with a scale, a transpose or an activation.

#include "../Activation.h"
#include "../Matmul.h"
#include "Microsoft.h"

using namespace mlir;

namespace ingot::importer::microsoft {

template <Scalar (*Gelu)(Scalar)>
static Tensor buildGelu(const Node &node, TensorBuilder &b) {
  if (!node.hasInput(1))
    return mapInFloat(b, node.input(0), Gelu);
  Tensor x = inputOfRank(node, 0, 1);
  Tensor sum =
      b.add(b.widen(x), b.widen(inputOfShape(node, b, 1, x.shape().back())));
  return b.cast(b.map(sum, Gelu), x.element());
}

static Tensor buildQuickGelu(const Node &node, TensorBuilder &b) {
  double alpha = node.getFloat("alpha");
  return mapInFloat(b, node.input(0),
                    [&](Scalar x) { return x * sigmoid(x * alpha); });
}

static Tensor buildFusedMatMul(const Node &node, TensorBuilder &b) {
  auto operand = [&](size_t index, StringRef batchFlag, StringRef flag) {
    Tensor x = inputOfRank(node, index, node.getInt(batchFlag) ? 3 : 1);
    Ints order = axisRange(0, x.rank());
    // The rows come first, and the batch after them.
    if (node.getInt(batchFlag))
      std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
    if (node.getInt(flag) && x.rank() > 1)
      std::swap(order[x.rank() - 2], order.back());
    return b.transpose(x, order);
  };
  Tensor lhs = operand(0, "transBatchA", "transA");
  Tensor rhs = operand(1, "transBatchB", "transB");
  return scaled(b, multiplyAnyRanks(node, b, lhs, rhs), node.getFloat("alpha"));
}

static Tensor buildFusedGemm(const Node &node, TensorBuilder &b) {
  Tensor y = std::get<Tensor>(buildAs("Gemm", node, b).front());
  if (!node.has("activation"))
    return y;
  Activation activation(node.getString("activation"));
  if (node.has("activation_alpha"))
    activation.alpha = node.getFloat("activation_alpha");
  if (node.has("activation_beta"))
    activation.beta = node.getFloat("activation_beta");
  return mapInFloat(b, y, activation);
}

static Tensor buildFusedConv(const Node &node, TensorBuilder &b) {
  Tensor y = std::get<Tensor>(buildAs("Conv", node, b).front());
  if (node.hasInput(3))
    y = b.add(y, inputOfShape(node, b, 3, y.shape()));
  if (!node.has("activation"))
    return y;
  auto parameters = [&](size_t count) {
    ArrayRef<float> given;
    if (node.has("activation_params"))
      given = node.getFloats("activation_params");
    if (given.size() != count)
      refuse("attribute 'activation_params' has {0}, but {1} takes {2}",
             counted(given.size(), "value"), node.getString("activation"),
             count);
    return given;
  };
  if (node.getString("activation") == "Clip") {
    ArrayRef<float> bounds = parameters(2);
    return b.map(
        y, [&](Scalar a) { return atMost(atLeast(a, bounds[0]), bounds[1]); });
  }
  Activation activation(node.getString("activation"));
  if (activation.alpha) {
    ArrayRef<float> given = parameters(activation.beta ? 2 : 1);
    activation.alpha = given.front();
    activation.beta = given.back();
  }
  return mapInFloat(b, y, activation);
}

void addFusedOps(OpRegistry &ops) {
  using enum AttributeKind;
  ops.add(kDomain, "Gelu", {.inputs = {floats("X")}}, buildGelu<exactGelu>);
  ops.add(
      kDomain, "BiasGelu",
      {.minInputs = 2, .maxInputs = 2, .inputs = {floats("A"), floats("B")}},
      buildGelu<exactGelu>);
  ops.add(kDomain, "FastGelu",
          {.maxInputs = 2, .inputs = {floats("X"), floats("bias")}},
          buildGelu<tanhGelu>);
  ops.add(kDomain, "QuickGelu",
          {.attributes = {floatOr("alpha", 1.702)}, .inputs = {floats("X")}},
          buildQuickGelu);
  ops.add(kDomain, "FusedMatMul",
          {.minInputs = 2,
           .maxInputs = 2,
           .attributes = {floatOr("alpha", 1), intOr("transA", 0),
                          intOr("transB", 0), intOr("transBatchA", 0),
                          intOr("transBatchB", 0)},
           .inputs = {floats("A"), floats("B")}},
          buildFusedMatMul);
  ops.add(kDomain, "FusedGemm",
          {.minInputs = 2,
           .maxInputs = 3,
           .attributes = {floatOr("alpha", 1),
                          floatOr("beta", 1),
                          intOr("transA", 0),
                          intOr("transB", 0),
                          {"activation", String},
                          {"activation_alpha", Float},
                          {"activation_beta", Float},
                          {"activation_gamma", Float}},
           .inputs = {floats("A"), floats("B"), floats("C")}},
          buildFusedGemm);
  ops.add(kDomain, "FusedConv",
          {.minInputs = 2,
           .maxInputs = 4,
           .attributes = {{"auto_pad", String, /*required=*/false, "NOTSET"},
                          {"dilations", AttributeKind::Ints},
                          intOr("group", 1),
                          {"kernel_shape", AttributeKind::Ints},
                          {"pads", AttributeKind::Ints},
                          {"strides", AttributeKind::Ints},
                          {"activation", String},
                          {"activation_params", Floats}},
           .inputs = {floats("X"), floats("W"), floats("B"), floats("Z")}},
          buildFusedConv);
}

} // namespace ingot::importer::microsoft
