#include "Placement.h"

#include "ingot/Support/LateSymbols.h"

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

  // The host reads a list in one piece.
  llvm::append_range(binds, body.getOps<BindOp>());
  for (BindOp bind : binds)
    if (bind.getValues())
      keepOwnBuffer(sourceOf(bind.getValues()));

  for (auto [result, output] :
       llvm::zip_equal(body.getTerminator()->getOperands(), outputs)) {
    outputShapes[output] = shapeOf(result);
    request(result, Place(output, result.getType()));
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
  Shape late = lateSymbolsOf(dims);
  return llvm::none_of(binds, [&](BindOp bind) {
    return op->isBeforeInBlock(bind) &&
           llvm::any_of(bind.getSymbols(),
                        [&](Dim s) { return llvm::is_contained(late, s); });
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
