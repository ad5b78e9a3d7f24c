// A body's types must hold for every turn, so it is built until they do. Each
// extent of a state is first taken to stay as it starts, then to grow by the
// same step each turn, and at last to be a late symbol of its own.
//
//   [2, n] -> [2, n + 1]      [2, n + turn] -> [2, n + turn + 1]      holds
//
// A stacked result whose shape is unknown before the loop is one more state,
// which grows by a row each turn.

#include "Loops.h"

#include "../Body.h"
#include "Carried.h"
#include "Families.h"
#include "Packing.h"
#include "ingot/Dialect/Ingot/IR/ControlOps.h"

using namespace mlir;

namespace ingot::importer {
namespace {

/// The guess at one extent of a state.
struct Extent {
  Dim step = 0;
  std::optional<Dim> symbol;
};

struct State {
  GraphValue initial;
  std::vector<Tensor> tensors;
  std::vector<SmallVector<Extent>> extents;
  /// Which stacked result it gathers, if it is not one of the header's.
  std::optional<size_t> gathers;
};

/// One building of the body.
struct Trial {
  Body body;
  /// The states' tensors as the turn gets them, and as it leaves them.
  std::vector<Tensor> before, after;
  std::vector<Tensor> slices;
  Dim proceeds;
};

class LoopBuilder {
public:
  LoopBuilder(TensorBuilder &b, const LoopHeader &header, LoopBody buildTurn)
      : b(b), header(header), buildTurn(buildTurn),
        constraints(b.symbolicValues().constraints), moment(constraints.now()),
        turn(b.lateSymbol("turn",
                          std::min<int64_t>(header.count.typical() / 2, 64))),
        count(header.count * header.proceeds),
        mayEndEarly(header.count == Dim::kMaxSymbol) {
    for (const GraphValue &initial : header.states)
      states.push_back(startWith(initial));
  }

  Outputs build() {
    while (true) {
      Trial trial{Body(b, "turn")};
      Outputs next = run(trial);
      // Not `&&`: one trial is to teach all that it can.
      bool holds = fitStates(trial, next);
      if (fitSlices(trial) && holds)
        return finish(trial);
    }
  }

private:
  State startWith(const GraphValue &initial);
  Outputs run(Trial &trial);
  bool fitStates(Trial &trial, const Outputs &next);
  bool fitExtents(State &state, ArrayRef<Tensor> after, size_t position);
  bool fitSlices(const Trial &trial);
  Outputs finish(Trial &trial);

  bool isGathered(size_t slice) const {
    return llvm::any_of(states,
                        [&](const State &s) { return s.gathers == slice; });
  }

  TensorBuilder &b;
  const LoopHeader &header;
  LoopBody buildTurn;
  Constraints &constraints;
  /// The symbols from before this are those that no turn changes.
  size_t moment;
  Dim turn, count;
  bool mayEndEarly;
  std::vector<State> states;
};

} // namespace

static bool flagAt(ArrayRef<bool> flags, size_t index) {
  return !flags.empty() && flags[std::min(index, flags.size() - 1)];
}

State LoopBuilder::startWith(const GraphValue &initial) {
  State state{initial, flatten(b, initial)};
  for (Tensor x : state.tensors)
    state.extents.emplace_back(x.rank());
  return state;
}

/// Returns the states after the turn.
Outputs LoopBuilder::run(Trial &trial) {
  for (const State &state : states) {
    for (auto [x, extents] : llvm::zip_equal(state.tensors, state.extents)) {
      Shape shape;
      for (auto [first, extent] : llvm::zip_equal(x.shape(), extents))
        shape.push_back(extent.symbol.value_or(first + turn * extent.step));
      trial.before.push_back(trial.body.addArgument(shape, x.element()));
    }
  }
  Outputs values;
  ArrayRef<Tensor> rest = trial.before;
  for (const State &state : states)
    values.push_back(unflatten(state.initial, rest));
  SmallVector<Tensor> slices;
  for (Tensor x : header.scanned)
    slices.push_back(
        trial.body.addArgument(x.shape().drop_front(), x.element()));

  size_t own = header.states.size();
  trial.body.extend([&] {
    constraints.assume(header.count - 1 - turn);
    Turn made =
        buildTurn(turn, ArrayRef<GraphValue>(values).take_front(own), slices);
    trial.proceeds = made.proceeds;
    std::copy_n(made.results.begin(), own, values.begin());
    for (const GraphValue &slice : llvm::drop_begin(made.results, own)) {
      if (!std::holds_alternative<Tensor>(slice))
        refuse("a scan output is {0}, but must be a tensor", kindOf(slice));
      trial.slices.push_back(std::get<Tensor>(slice));
    }
    for (auto [state, value] : llvm::zip_equal(states, values)) {
      if (!state.gathers)
        continue;
      Tensor slice = trial.slices[*state.gathers];
      value = addRows(b, std::get<Tensor>(value),
                      b.expandRank(slice, slice.rank() + 1),
                      flagAt(header.writesBackwards, *state.gathers),
                      llvm::formatv("scan output {0} must have the same shape "
                                    "in every turn",
                                    *state.gathers)
                          .str());
    }
  });
  return values;
}

/// Each of the three `fit`s is true if the guesses held, and else mends them.
bool LoopBuilder::fitStates(Trial &trial, const Outputs &next) {
  bool holds = true;
  for (auto [position, state] : llvm::enumerate(states)) {
    GraphValue after;
    std::vector<Tensor> tensors;
    trial.body.extend([&] {
      after = generalize(b, next[position], state.initial, moment);
      tensors = flatten(b, after);
    });
    if (haveSameStructure(after, state.initial)) {
      holds &= fitExtents(state, tensors, position);
      llvm::append_range(trial.after, tensors);
    } else {
      state = startWith(generalize(b, state.initial, after, moment));
      holds = false;
    }
  }
  return holds;
}

bool LoopBuilder::fitExtents(State &state, ArrayRef<Tensor> after,
                             size_t position) {
  bool holds = true;
  for (auto [x, y, extents] :
       llvm::zip_equal(state.tensors, after, state.extents)) {
    if (x.element() != y.element() || x.rank() != y.rank())
      refuse(
          "carried value {0} starts as {1} and becomes {2}, but its type and "
          "its rank must not change in a loop that is left to run time",
          position, x.typeName(), y.typeName());
    for (auto [first, next, extent] :
         llvm::zip_equal(x.shape(), y.shape(), extents)) {
      if (extent.symbol || next == first + (turn + 1) * extent.step)
        continue;
      holds = false;
      Dim step =
          next.substitute([&](Dim s) { return s == turn ? 0 : s; }) - first;
      if (extent.step == 0 && step != 0 && constraints.predate(step, moment) &&
          b.shows(step))
        extent.step = step;
      else
        extent.symbol =
            b.lateSymbol("carried", std::max(first.typical(), next.typical()));
    }
  }
  return holds;
}

bool LoopBuilder::fitSlices(const Trial &trial) {
  mayEndEarly |= trial.proceeds != 1;
  size_t known = states.size();
  for (auto [index, slice] : llvm::enumerate(trial.slices)) {
    if (isGathered(index) ||
        (!mayEndEarly && constraints.predate(slice.shape(), moment)))
      continue;
    Shape none = {0};
    for (Dim extent : slice.shape())
      none.push_back(extentOutside(b, extent, moment));
    states.push_back(startWith(b.splat(none, slice.element(), 0)));
    states.back().extents[0][0].step = 1;
    states.back().gathers = index;
  }
  return states.size() == known;
}

Outputs LoopBuilder::finish(Trial &trial) {
  SmallVector<Value> inputs;
  SmallVector<Type> types;
  Shape symbols, initial, next;
  for (const State &state : states) {
    for (auto [x, extents] : llvm::zip_equal(state.tensors, state.extents)) {
      Shape last(trial.before[inputs.size()].shape());
      for (auto [axis, extent] : llvm::enumerate(extents)) {
        if (extent.symbol) {
          symbols.push_back(*extent.symbol);
          initial.push_back(x.shape()[axis]);
          next.push_back(trial.after[inputs.size()].shape()[axis]);
        } else if (!mayEndEarly) {
          last[axis] = x.shape()[axis] + count * extent.step;
        }
      }
      inputs.push_back(x.value);
      types.push_back(tensorType(last, x.element().type));
    }
  }
  if (mayEndEarly) {
    symbols.push_back(b.lateSymbol("proceeds", 1));
    initial.push_back(header.proceeds);
    next.push_back(trial.proceeds);
    count = header.count * symbols.back();
  }

  SmallVector<bool> scanned, stacked;
  for (auto [index, x] : llvm::enumerate(header.scanned)) {
    inputs.push_back(x.value);
    scanned.push_back(flagAt(header.readsBackwards, index));
  }
  std::vector<Tensor> returned = trial.after;
  for (auto [index, slice] : llvm::enumerate(trial.slices)) {
    if (isGathered(index))
      continue;
    Shape shape;
    for (Dim extent : slice.shape())
      shape.push_back(extentOutside(b, extent, moment));
    trial.body.extend([&] { returned.push_back(b.restate(slice, shape)); });
    types.push_back(tensorType(joined({count, shape}), slice.element().type));
    stacked.push_back(flagAt(header.writesBackwards, index));
  }
  trial.body.finish(returned);
  llvm::append_range(inputs, Body::capture(&trial.body));

  auto op = LoopOp::create(b.opBuilder(), b.location(), types, inputs, turn,
                           count, trial.body.name(), trial.before.size(),
                           scanned, stacked, symbols, initial, next);
  std::vector<Tensor> results =
      resultsOf(b, op, returned, joined({turn, symbols}));
  ArrayRef<Tensor> rest = results;
  size_t own = header.states.size();
  Outputs outputs(own + trial.slices.size());
  for (auto [position, state] : llvm::enumerate(states))
    outputs[state.gathers ? own + *state.gathers : position] =
        unflatten(state.initial, rest);
  for (size_t index = 0; index < trial.slices.size(); ++index)
    if (!isGathered(index))
      outputs[own + index] = rest.consume_front();
  return outputs;
}

Outputs loop(TensorBuilder &b, const LoopHeader &header, LoopBody body) {
  LoopHeader checked = header;
  for (Tensor &x : checked.scanned) {
    if (x.rank() == 0 || !b.equate(x.dim(0), header.count))
      refuse("cannot take {0} from {1}", counted(header.count, "slice"),
             x.typeName());
    x = b.restate(x, joined({header.count, x.shape().drop_front()}));
  }
  return LoopBuilder(b, checked, body).build();
}

std::vector<Tensor> scan(TensorBuilder &b, Dim count, ArrayRef<Tensor> states,
                         ArrayRef<Tensor> scanned, bool reverse,
                         ScanBody body) {
  auto tensorsOf = [](ArrayRef<GraphValue> values) {
    std::vector<Tensor> tensors;
    for (const GraphValue &value : values)
      tensors.push_back(std::get<Tensor>(value));
    return tensors;
  };
  LoopHeader header{.count = count,
                    .states = {states.begin(), states.end()},
                    .scanned = scanned,
                    .readsBackwards = {reverse},
                    .writesBackwards = {reverse}};
  return tensorsOf(
      loop(b, header,
           [&](Dim turn, ArrayRef<GraphValue> before, ArrayRef<Tensor> slices) {
             std::vector<Tensor> results = body(b, b.dims({}, turn, b.int64()),
                                                tensorsOf(before), slices);
             return Turn{{results.begin(), results.end()}};
           }));
}

} // namespace ingot::importer
