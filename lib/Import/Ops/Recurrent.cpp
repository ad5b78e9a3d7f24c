// RNN, GRU and LSTM. One product applies the input weights to all the steps,
// and a scan does the rest:
//
//   projected = matmul(X, transpose(W)) + B
//   scan(projected) { (h, x) -> cell(x + matmul(h, transpose(R))) }
//
// The states of 16-bit floats are kept in float32.

#include "Activation.h"
#include "Families.h"
#include "Loops.h"
#include "Quantization.h"

using namespace mlir;

namespace ingot::importer {

namespace {
enum Input : uint8_t {
  X,
  W,
  R,
  B,
  Lengths,
  InitialH,
  InitialC,
  Peepholes,
  WScale,
  WZeroPoint,
  RScale,
  RZeroPoint
};

/// What one direction of a layer computes with.
struct Direction {
  Dim hidden;
  /// `[hidden, gates * hidden]`.
  Tensor recurrence;
  /// Null unless a GRU must keep it apart from the input bias.
  Tensor recurrenceBias;
  Tensor peepholes;
  SmallVector<Activation, 3> activations;
  std::optional<double> clip;

  /// Activation `index` of a gate's clipped input.
  Scalar activate(size_t index, Scalar x) const {
    return activations[index](clip ? atMost(atLeast(x, -*clip), *clip) : x);
  }
  /// The columns of `count` gates from `first` on.
  Tensor gates(TensorBuilder &b, Tensor x, int64_t first,
               int64_t count = 1) const {
    return b.slice(x, x.rank() - 1, hidden * first, hidden * count);
  }
};

/// What sets the three ops apart.
struct Cell {
  int64_t gates, states;
  SmallVector<StringRef, 3> activations;
  /// The new states, from the old ones and the step's projected input.
  Sequence (*step)(const Node &, TensorBuilder &, const Direction &,
                   ArrayRef<Tensor> states, Tensor projected);
};
} // namespace

static Sequence stepRnn(const Node &, TensorBuilder &b, const Direction &d,
                        ArrayRef<Tensor> states, Tensor projected) {
  return {b.map(b.matmul(states[0], d.recurrence), projected,
                [&](Scalar h, Scalar x) { return d.activate(0, h + x); })};
}

/// Whether a GRU's reset gate scales the recurrent product, with its bias,
/// instead of the state. All its gates then share one product.
static bool resetsProduct(const Node &node) {
  return node.getInt("linear_before_reset", 0);
}

/// The gates are update, reset and candidate.
static Sequence stepGru(const Node &node, TensorBuilder &b, const Direction &d,
                        ArrayRef<Tensor> states, Tensor projected) {
  Tensor h = states[0];
  auto blend = [&](Scalar update, Scalar candidate, Scalar old) {
    Scalar kept = d.activate(0, update);
    return (1 - kept) * d.activate(1, candidate) + kept * old;
  };
  if (resetsProduct(node)) {
    Tensor product = b.matmul(h, d.recurrence);
    if (d.recurrenceBias)
      product = b.add(product, d.recurrenceBias);
    SmallVector<Tensor> inputs;
    for (int64_t gate = 0; gate < 3; ++gate)
      inputs.append({d.gates(b, projected, gate), d.gates(b, product, gate)});
    inputs.push_back(h);
    return {b.mapAll(inputs, [&](ArrayRef<Scalar> in) {
      return blend(in[0] + in[1], in[4] + d.activate(0, in[2] + in[3]) * in[5],
                   in[6]);
    })};
  }
  // A product for each gate, so that all the rest is in their epilogues.
  auto gate = [&](int64_t index, Tensor state) {
    return b.add(b.matmul(state, d.gates(b, d.recurrence, index)),
                 d.gates(b, projected, index));
  };
  Tensor update = gate(0, h);
  Tensor reset = b.map(gate(1, h), h, [&](Scalar r, Scalar old) {
    return d.activate(0, r) * old;
  });
  return {b.map(update, gate(2, reset), h, blend)};
}

/// The gates are input, output, forget and candidate. The first three have a
/// peephole, through which they see the cell.
static Sequence stepLstm(const Node &node, TensorBuilder &b, const Direction &d,
                         ArrayRef<Tensor> states, Tensor projected) {
  Tensor sums = b.add(b.matmul(states[0], d.recurrence), projected);
  auto gate = [&](int64_t index, Tensor cell) {
    Tensor sum = d.gates(b, sums, index);
    if (!d.peepholes)
      return sum;
    return b.map(sum, d.gates(b, d.peepholes, index), cell,
                 [](Scalar s, Scalar p, Scalar c) { return s + p * c; });
  };
  bool isCoupled = node.getInt("input_forget");
  Tensor old = states[1];
  Tensor cell = b.mapAll({gate(0, old), gate(2, old), d.gates(b, sums, 3), old},
                         [&](ArrayRef<Scalar> in) {
                           Scalar input = d.activate(0, in[0]);
                           Scalar forget =
                               isCoupled ? 1 - input : d.activate(0, in[1]);
                           return forget * in[3] + input * d.activate(1, in[2]);
                         });
  Tensor h = b.map(gate(1, cell), cell, [&](Scalar output, Scalar c) {
    return d.activate(0, output) * d.activations[2](c);
  });
  return {h, cell};
}

/// The activations of every direction. Each takes the parameters that it has
/// from the front of the lists.
static SmallVector<Activation>
readActivations(const Node &node, const Cell &cell, int64_t directions) {
  SmallVector<StringRef> names;
  for (int64_t i = 0; i < directions; ++i)
    llvm::append_range(names, cell.activations);
  if (node.has("activations")) {
    ArrayRef<std::string> given = node.getStrings("activations");
    // RNN's default has an entry for each of two directions.
    if (given.size() != names.size() && (cell.gates != 1 || given.size() != 2))
      refuse("attribute 'activations' has {0}, but must have {1}",
             counted(given.size(), "name"), names.size());
    llvm::copy(given.take_front(names.size()), names.begin());
  }
  SmallVector<Activation> activations(names.begin(), names.end());
  auto distribute = [&](StringRef attribute, auto member) {
    ArrayRef<float> values;
    if (node.has(attribute))
      values = node.getFloats(attribute);
    for (Activation &activation : activations)
      if (activation.*member && !values.empty())
        activation.*member = values.consume_front();
  };
  distribute("activation_alpha", &Activation::alpha);
  distribute("activation_beta", &Activation::beta);
  return activations;
}

/// `[batch, 1]`. A length beyond the steps fails the run, as an index does.
static Tensor readLengths(const Node &node, TensorBuilder &b, Dim steps,
                          Dim batch) {
  Tensor given = b.cast(inputOfShape(node, b, Lengths, batch), b.int64());
  Tensor indices = b.map(given, [&](Scalar length) {
    return select(length < 0.0, length.likeDim(steps + 1), length);
  });
  return b.reshape(b.gather(b.iota(steps + 1, 0), indices, 0), {batch, 1});
}

/// Only DynamicQuantizeLSTM has the inputs that hold scales.
static bool isQuantized(const Node &node) { return node.numInputs() > WScale; }

static Tensor ofDirection(TensorBuilder &b, Tensor all, int64_t direction) {
  return b.reshape(b.slice(all, 0, direction, 1), all.shape().drop_front());
}

/// One direction of W or R, as the right operand of a product. `shape` has the
/// directions, and that operand's rows and columns.
static Tensor readWeights(const Node &node, TensorBuilder &b, Input input,
                          ArrayRef<Dim> shape, int64_t direction) {
  auto read = [&](size_t index, ArrayRef<Dim> expected) {
    return ofDirection(b, inputOfShape(node, b, index, expected), direction);
  };
  if (!isQuantized(node))
    return b.transpose(b.widen(read(input, {shape[0], shape[2], shape[1]})),
                       {1, 0});
  auto parameter = [&](size_t index) {
    return b.expandRank(node.input(index).rank() < 2
                            ? read(index, shape[0])
                            : read(index, {shape[0], shape[2]}),
                        2);
  };
  size_t scale = input == W ? WScale : RScale;
  // This checks the zero point's type.
  zeroPointOf(node, b, scale + 1, node.input(input));
  return dequantize(b, read(input, shape), parameter(scale),
                    parameter(scale + 1), node.input(X).element().widened());
}

static Scalar orZero(Scalar condition, Scalar x) {
  return select(condition, x, x.like(0.0));
}

/// Returns the last states, and then the hidden state of every step. Beyond its
/// length a sequence keeps its states and gives zeros, and an empty one ends in
/// states of zero.
static Sequence runDirection(const Node &node, TensorBuilder &b,
                             const Cell &cell, const Direction &d,
                             Tensor projected, ArrayRef<Tensor> initial,
                             Tensor lengths, bool isReverse) {
  Sequence scanned = {projected};
  if (lengths)
    scanned.push_back(b.map(b.iota(projected.shape(), 0), lengths,
                            [](Scalar t, Scalar end) { return t < end; }));
  bool isStacked = node.hasOutput(0);
  Sequence results =
      scan(b, projected.dim(0), initial, scanned, isReverse,
           [&](TensorBuilder &inner, Tensor, ArrayRef<Tensor> states,
               ArrayRef<Tensor> slices) {
             Sequence next = cell.step(node, inner, d, states, slices[0]);
             Tensor shown = next.front();
             if (lengths) {
               shown = inner.map(slices[1], shown, orZero);
               for (auto [state, old] : llvm::zip_equal(next, states))
                 state = inner.map(slices[1], state, old, select);
             }
             if (isStacked)
               next.push_back(shown);
             return next;
           });
  if (lengths)
    for (Tensor &state : MutableArrayRef(results).take_front(cell.states))
      state = b.map(lengths, state, [](Scalar length, Scalar x) {
        return orZero(length > 0.0, x);
      });
  return results;
}

static Outputs buildLayer(const Node &node, TensorBuilder &b,
                          const Cell &cell) {
  StringRef order =
      node.getChoice("direction", {"forward", "reverse", "bidirectional"});
  int64_t directions = order == "bidirectional" ? 2 : 1;
  int64_t layout = node.getInt("layout", 0);
  if (layout != 0 && layout != 1)
    refuse("attribute 'layout' is {0}, but must be 0 or 1", layout);
  // Between the two layouts, for the input and the states.
  auto swapBatch = [&](Tensor x) {
    return layout ? b.transpose(x, {1, 0, 2}) : x;
  };
  Tensor x = inputOfRank(node, X, 3);
  x = b.widen(swapBatch(inputOfShape(node, b, X, x.shape().take_front(3))));
  Dim steps = x.dim(0), batch = x.dim(1);
  Dim hidden = inputOfRank(node, R, 3).dim(isQuantized(node) ? 1 : 2);
  Dim width = hidden * cell.gates;
  if (node.has("hidden_size") && !b.equate(hidden, node.getInt("hidden_size")))
    refuse("attribute 'hidden_size' is {0}, but {1} has the shape {2}",
           node.getInt("hidden_size"), node.describeInput(R),
           listed(node.input(R).shape()));
  if (node.has("clip") && !(node.getFloat("clip") > 0))
    refuse("attribute 'clip' is {0}, but must be positive",
           node.getFloat("clip"));
  SmallVector<Activation> activations = readActivations(node, cell, directions);
  Tensor lengths =
      node.hasInput(Lengths) ? readLengths(node, b, steps, batch) : Tensor();

  // For each of the last states and then the steps, each direction's part.
  std::vector<Sequence> parts(cell.states + 1);
  for (int64_t index = 0; index < directions; ++index) {
    auto own = [&](Tensor all) { return b.widen(ofDirection(b, all, index)); };
    auto parameter = [&](Input input, Dim size) {
      return own(inputOfShape(node, b, input, {directions, size}));
    };
    size_t count = cell.activations.size();
    Direction d{.hidden = hidden,
                .recurrence =
                    readWeights(node, b, R, {directions, hidden, width}, index),
                .activations = llvm::to_vector<3>(
                    ArrayRef(activations).slice(index * count, count))};
    if (node.has("clip"))
      d.clip = node.getFloat("clip");
    if (node.hasInput(Peepholes))
      d.peepholes = parameter(Peepholes, hidden * 3);

    Tensor projected = b.matmul(
        x, readWeights(node, b, W, {directions, x.dim(2), width}, index));
    if (node.hasInput(B)) {
      Sequence biases = split(b, parameter(B, width * 2), 0, {width, width});
      if (resetsProduct(node))
        d.recurrenceBias = biases[1];
      else
        biases[0] = b.add(biases[0], biases[1]);
      projected = b.add(projected, biases[0]);
    }

    Sequence initial;
    Shape shape = {directions, batch, hidden};
    std::swap(shape[0], shape[layout]);
    for (int64_t input : llvm::seq<int64_t>(InitialH, InitialH + cell.states))
      initial.push_back(
          node.hasInput(input)
              ? own(swapBatch(inputOfShape(node, b, input, shape)))
              : b.splat({batch, hidden}, x.element(), 0));
    Sequence results = runDirection(node, b, cell, d, projected, initial,
                                    lengths, order == "reverse" || index == 1);
    for (auto [part, result] : llvm::zip(parts, results))
      part.push_back(b.cast(result, node.input(X).element()));
  }

  Outputs outputs = Tensor();
  if (node.hasOutput(0)) {
    Tensor y = concatenate(b, parts.back(), 1, /*isNewAxis=*/true);
    outputs.front() = layout ? b.transpose(y, {2, 0, 1, 3}) : y;
  }
  for (const Sequence &state : ArrayRef(parts).drop_back())
    outputs.emplace_back(concatenate(b, state, layout, /*isNewAxis=*/true));
  return outputs;
}

void addRecurrentOps(OpRegistry &ops) {
  auto builderOf = [](const Cell &cell) {
    return [cell](const Node &node, TensorBuilder &b) {
      return buildLayer(node, b, cell);
    };
  };
  ops.add(
      "RNN",
      builderOf(
          {.gates = 1, .states = 1, .activations = {"Tanh"}, .step = stepRnn}));
  ops.add("GRU", builderOf({.gates = 3,
                            .states = 1,
                            .activations = {"Sigmoid", "Tanh"},
                            .step = stepGru}));
  Cell lstm = {.gates = 4,
               .states = 2,
               .activations = {"Sigmoid", "Tanh", "Tanh"},
               .step = stepLstm};
  ops.add("LSTM", builderOf(lstm));

  using enum AttributeKind;
  OpSchema quantized = quantizedSchema(
      12,
      "X:f W:q R:q B:f sequence_lens:i initial_h:f initial_c:f P:f "
      "W_scale:f W_zero_point:q R_scale:f R_zero_point:q",
      {{"activations", Strings},
       {"activation_alpha", Floats},
       {"activation_beta", Floats},
       {"clip", Float},
       {"direction", String},
       {"hidden_size", Int},
       intOr("input_forget", 0)});
  quantized.maxOutputs = 3;
  ops.add("com.microsoft", "DynamicQuantizeLSTM", quantized, builderOf(lstm));
}

} // namespace ingot::importer
