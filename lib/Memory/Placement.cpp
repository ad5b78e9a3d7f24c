#include "Placement.h"

using namespace mlir;
using namespace ingot;

Placement::Placement(Block &body, ValueRange outputs) {
  auto keepOwnBuffer = [&](Value value) {
    places.try_emplace(value, value, value.getType());
  };
  llvm::for_each(body.getArguments(), keepOwnBuffer);
  llvm::for_each(body.getOps<ConstantOp>(), keepOwnBuffer);
  for (auto reshape : body.getOps<ReshapeOp>()) {
    Value source = sourceOf(reshape.getInput());
    sources[reshape] = source;
  }

  for (auto [result, output] :
       llvm::zip_equal(body.getTerminator()->getOperands(), outputs))
    request(result, Place(output, result.getType()));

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
  if (std::optional<Place> fitted = place.reshaped(shapeOf(source)))
    places.try_emplace(source, *fitted);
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
