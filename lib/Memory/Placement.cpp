#include "Placement.h"

#include "ingot/Dialect/Ingot/IR/ControlOps.h"
#include "ingot/Support/LateSymbols.h"

using namespace mlir;
using namespace ingot;

bool ingot::mentionsAny(ArrayRef<Dim> dims, ArrayRef<Dim> symbols) {
  return llvm::any_of(lateSymbolsOf(dims), [&](Dim symbol) {
    return llvm::is_contained(symbols, symbol);
  });
}

Placement::Placement(Block &body, ArrayRef<Place> inputs,
                     ArrayRef<Place> outputs) {
  auto keepOwnBuffer = [&](Value value) {
    places.try_emplace(value, value, value.getType());
  };
  for (auto [argument, place] : llvm::zip_equal(body.getArguments(), inputs))
    places.try_emplace(argument, place);
  llvm::for_each(body.getOps<ConstantOp>(), keepOwnBuffer);
  for (auto reshape : body.getOps<ReshapeOp>()) {
    Value source = sourceOf(reshape.getInput());
    sources[reshape] = source;
  }

  // What these leave lies wherever their last turn or their branch put it.
  for (auto loop : body.getOps<LoopOp>())
    llvm::for_each(loop.getResults().take_front(loop.getStates()),
                   keepOwnBuffer);
  for (auto branch : body.getOps<IfOp>())
    for (Value result : branch.getResults())
      if (mentionsAny(shapeOf(result), branch.getSymbols()))
        keepOwnBuffer(result);

  // The host reads a list in one piece.
  llvm::append_range(binds, body.getOps<BindOp>());
  for (BindOp bind : binds)
    if (bind.getValues())
      keepOwnBuffer(sourceOf(bind.getValues()));

  for (auto [result, output] :
       llvm::zip_equal(body.getTerminator()->getOperands(), outputs)) {
    outputShapes[output.owner()] = shapeOf(result);
    request(result, output);
  }

  for (Operation &op : llvm::reverse(body.without_terminator())) {
    if (isa<ReshapeOp>(op))
      continue;
    auto concat = dyn_cast<ConcatOp>(op);
    if (concat)
      if (std::optional<Place> place = alreadyJoined(concat))
        request(concat, *place);
    llvm::for_each(op.getResults(), keepOwnBuffer);
    if (concat)
      for (const auto &[input, piece] : piecesOf(concat))
        request(input, piece);
  }
}

Value Placement::sourceOf(Value value) const {
  return sources.lookup_or(value, value);
}

std::optional<Place> Placement::placeOf(Value value) const {
  auto found = places.find(sourceOf(value));
  if (found == places.end())
    return std::nullopt;
  return found->second.reshaped(shapeOf(value));
}

SmallVector<std::pair<Value, Place>>
Placement::piecesOf(ConcatOp concat) const {
  const Place &whole = places.at(concat);
  auto axis = static_cast<int64_t>(concat.getAxis());
  SmallVector<std::pair<Value, Place>> pieces;
  Dim start = 0;
  for (Value input : concat.getInputs()) {
    Shape shape = shapeOf(input);
    if (!llvm::is_contained(shape, 0))
      pieces.emplace_back(input, whole.piece(axis, start, shape[axis]));
    start = start + shape[axis];
  }
  return pieces;
}

void Placement::request(Value value, const Place &place) {
  Value source = sourceOf(value);
  std::optional<Place> fitted = place.reshaped(shapeOf(source));
  if (fitted && !places.contains(source) &&
      existsAt(*fitted, source.getDefiningOp()))
    places.try_emplace(source, *fitted);
}

bool Placement::existsAt(const Place &place, Operation *op) const {
  if (binds.empty() || binds.back()->isBeforeInBlock(op))
    return true;
  auto output = outputShapes.find(place.owner());
  Shape dims =
      output == outputShapes.end() ? shapeOf(place.owner()) : output->second;
  dims.append(place.layout().strides);
  dims.push_back(place.offsetBytes());
  return llvm::none_of(binds, [&](BindOp bind) {
    return op->isBeforeInBlock(bind) && mentionsAny(dims, bind.getSymbols());
  });
}

/// Where a later concat has put the inputs side by side, as in a DenseNet.
std::optional<Place> Placement::alreadyJoined(ConcatOp concat) const {
  std::optional<Place> whole = placeOf(concat.getInputs().front());
  for (Value input : concat.getInputs().drop_front()) {
    std::optional<Place> next = placeOf(input);
    if (!whole || !next)
      return std::nullopt;
    whole = whole->joined(static_cast<int64_t>(concat.getAxis()), *next);
  }
  return whole;
}
