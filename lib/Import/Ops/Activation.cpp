// Activations, each as one map.

#include "Activation.h"

#include "Families.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/StringExtras.h"

#include <numbers>

using namespace mlir;

namespace ingot::importer {

Scalar sigmoid(Scalar x) { return 1 / (1 + exp(-x)); }

static Scalar hardSigmoid(Scalar x, double alpha, double beta) {
  return atMost(atLeast(x * alpha + beta, 0.0), 1.0);
}

/// log(1 + exp(x)), in a form that does not overflow.
static Scalar softplus(Scalar x) {
  return atLeast(x, 0.0) + exp(-abs(x)).apply<math::Log1pOp>();
}

static Scalar elu(Scalar x, double alpha) {
  return select(x < 0.0, (exp(x) - 1.0) * alpha, x);
}

static Scalar leakyRelu(Scalar x, double alpha) {
  return select(x < 0.0, x * alpha, x);
}

static Scalar thresholdedRelu(Scalar x, double alpha) {
  return select(x > alpha, x, x.like(0.0));
}

static Scalar softsign(Scalar x) { return x / (1 + abs(x)); }

Scalar exactGelu(Scalar x) {
  Scalar curve = (x * (1 / std::numbers::sqrt2)).apply<math::ErfOp>();
  return x * 0.5 * (curve + 1.0);
}

Scalar tanhGelu(Scalar x) {
  using std::numbers::inv_sqrtpi, std::numbers::sqrt2;
  Scalar curve = tanh((x + pow(x, 3) * 0.044715) * (sqrt2 * inv_sqrtpi));
  return x * 0.5 * (curve + 1.0);
}

Activation::Activation(StringRef name) {
  using Self = const Activation &;
  struct Row {
    StringRef name;
    Scalar (*body)(Scalar, Self);
    std::optional<double> alpha, beta;
  };
  static const auto rows = std::to_array<Row>({
      {"Affine", [](Scalar x, Self f) { return x * *f.alpha + *f.beta; }, 1, 0},
      {"Elu", [](Scalar x, Self f) { return elu(x, *f.alpha); }, 1},
      {"HardSigmoid",
       [](Scalar x, Self f) { return hardSigmoid(x, *f.alpha, *f.beta); }, 0.2,
       0.5},
      {"LeakyRelu", [](Scalar x, Self f) { return leakyRelu(x, *f.alpha); },
       0.01},
      {"Relu", [](Scalar x, Self) { return atLeast(x, 0.0); }},
      {"ScaledTanh",
       [](Scalar x, Self f) { return tanh(x * *f.beta) * *f.alpha; }, 1, 1},
      {"Sigmoid", [](Scalar x, Self) { return sigmoid(x); }},
      {"Softplus", [](Scalar x, Self) { return softplus(x); }},
      {"Softsign", [](Scalar x, Self) { return softsign(x); }},
      {"Tanh", [](Scalar x, Self) { return tanh(x); }},
      {"ThresholdedRelu",
       [](Scalar x, Self f) { return thresholdedRelu(x, *f.alpha); }, 1},
  });
  const auto *row = llvm::find_if(
      rows, [&](const Row &r) { return r.name.equals_insensitive(name); });
  if (row == rows.end())
    refuse("the activation '{0}' is not one of: {1}", name,
           llvm::join(llvm::map_range(rows, std::mem_fn(&Row::name)), ", "));
  body = row->body;
  alpha = row->alpha;
  beta = row->beta;
}

static Tensor buildGelu(const Node &node, TensorBuilder &b) {
  bool isExact = node.getChoice("approximate", {"none", "tanh"}) == "none";
  return mapInFloat(b, node.input(0), isExact ? exactGelu : tanhGelu);
}

static Tensor buildClip(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0);
  if (node.opset() < 11) {
    double low = node.getFloat("min"), high = node.getFloat("max");
    return b.map(x, [&](Scalar a) { return atMost(atLeast(a, low), high); });
  }
  bool hasLow = node.hasInput(1), hasHigh = node.hasInput(2);
  if (!hasLow && !hasHigh)
    return x;
  SmallVector<Tensor> inputs = {x};
  for (size_t index : {1, 2})
    if (node.hasInput(index))
      inputs.push_back(scalarInput(node, b, index));
  return b.mapAll(inputs, [&](ArrayRef<Scalar> in) {
    Scalar raised = hasLow ? atLeast(in[0], in[1]) : in[0];
    return hasHigh ? atMost(raised, in.back()) : raised;
  });
}

static Tensor buildPRelu(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0), slope = node.input(1);
  checkBroadcast(node, b, 1, slope, x.shape());
  return b.map(x, slope,
               [](Scalar a, Scalar s) { return select(a < 0.0, a * s, a); });
}

void addActivationOps(OpRegistry &ops) {
  // The schemas give every attribute that is read here a default.
  auto add = [&](StringRef op, Scalar (*body)(Scalar, const Node &)) {
    ops.add(op, [body](const Node &node, TensorBuilder &b) {
      return mapInFloat(b, node.input(0),
                        [&](Scalar x) { return body(x, node); });
    });
  };
  add("Celu", [](Scalar x, const Node &node) {
    double alpha = node.getFloat("alpha");
    return select(x < 0.0, (exp(x / alpha) - 1.0) * alpha, x);
  });
  add("Elu", [](Scalar x, const Node &node) {
    return elu(x, node.getFloat("alpha"));
  });
  add("HardSigmoid", [](Scalar x, const Node &node) {
    return hardSigmoid(x, node.getFloat("alpha"), node.getFloat("beta"));
  });
  add("HardSwish",
      [](Scalar x, const Node &) { return x * hardSigmoid(x, 1.0 / 6, 0.5); });
  add("LeakyRelu", [](Scalar x, const Node &node) {
    return leakyRelu(x, node.getFloat("alpha"));
  });
  add("Mish", [](Scalar x, const Node &) { return x * tanh(softplus(x)); });
  add("Selu", [](Scalar x, const Node &node) {
    return elu(x, node.getFloat("alpha")) * node.getFloat("gamma");
  });
  add("Shrink", [](Scalar x, const Node &node) {
    double limit = node.getFloat("lambd"), bias = node.getFloat("bias");
    return select(x < -limit, x + bias,
                  select(x > limit, x - bias, x.like(0.0)));
  });
  add("Sigmoid", [](Scalar x, const Node &) { return sigmoid(x); });
  add("Softplus", [](Scalar x, const Node &) { return softplus(x); });
  add("Softsign", [](Scalar x, const Node &) { return softsign(x); });
  add("Swish", [](Scalar x, const Node &node) {
    return x * sigmoid(x * node.getFloat("alpha"));
  });
  add("ThresholdedRelu", [](Scalar x, const Node &node) {
    return thresholdedRelu(x, node.getFloat("alpha"));
  });
  ops.add("Relu", [](const Node &node, TensorBuilder &b) {
    return b.map(node.input(0), [](Scalar x) { return atLeast(x, 0.0); });
  });
  ops.add("Clip", buildClip);
  ops.add("Gelu", buildGelu);
  ops.add("PRelu", buildPRelu);
}

} // namespace ingot::importer
