// Writes the bodies of branches and loops into the entry, under `scf`.
//
//   %y = ingot.loop <$i> below [8]     ingot.bind <$i> to <0>
//          @body(%s, %x)          ->   scf.while ($i < 8) {
//                                        call @f(%two[$i % 2], %x[$i],
//                                                %two[($i + 1) % 2])
//                                        ingot.bind <$i> to <$i + 1>
//
// A body writes its results where they are wanted. One whose extents the op
// itself sets lies in a slot of the pool, which grows once they are known.

#include "BlockWriter.h"
#include "Buffers.h"
#include "ingot/Support/Constant.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace ingot;

void BlockWriter::writeDeferred(Operation *next) {
  if (deferred.empty())
    return;
  Shape unbound;
  for (; next; next = next->getNextNode())
    if (auto bind = dyn_cast<BindOp>(next))
      llvm::append_range(unbound, bind.getSymbols());
  for (Deferred &step : std::exchange(deferred, {})) {
    if (mentionsAny(step.dims, unbound))
      deferred.push_back(std::move(step));
    else
      step.write(*this);
  }
}

void BlockWriter::writeBody(func::FuncOp body, ArrayRef<Place> inputs,
                            ArrayRef<Place> results, ArrayRef<Deferred> more) {
  Location loc = b.getLoc();
  BlockWriter inner(state, body.front(), inputs, results);
  inner.buffers = buffers;
  if (auto checks = body->getAttrOfType<ArrayAttr>(kChecksAttr)) {
    for (auto check : checks.getAsRange<DictionaryAttr>()) {
      auto margin = check.getAs<DimsAttr>("nonnegative");
      inner.deferred.push_back({Shape(margin.getDims()), [=](BlockWriter &w) {
                                  RequireOp::create(
                                      w.b, loc, margin,
                                      check.getAs<StringAttr>("message"));
                                }});
    }
  }
  llvm::append_range(inner.deferred, more);
  inner.write();
  b.setLoc(loc);
}

Place BlockWriter::shared(Value value) {
  Place place = readable(value);
  Value owner = place.owner();
  if (!buffers.contains(owner) && !owner.getDefiningOp<ConstantOp>())
    if (auto view = bufferAt(place).getDefiningOp<ViewOp>())
      view.erase();
  return place;
}

void BlockWriter::takeSlot(Value owner, Type tensor, uint64_t slot,
                           bool keeps) {
  buffers[owner] =
      PooledOp::create(b, contiguous(tensor), shapeOf(tensor), slot, keeps);
}

void BlockWriter::bind(ArrayRef<Dim> symbols, ArrayRef<Dim> values) {
  if (!symbols.empty())
    BindOp::create(b, b.getAttr<DimsAttr>(symbols), Value(),
                   b.getAttr<DimsAttr>(values));
}

static Value compare(ImplicitLocOpBuilder &b, arith::CmpIPredicate predicate,
                     Dim x, Dim y) {
  Value left = materializeDim(b, b.getLoc(), x);
  return arith::CmpIOp::create(b, predicate, left,
                               materializeDim(b, b.getLoc(), y));
}

void BlockWriter::writeIf(IfOp op) {
  auto inputs = llvm::map_to_vector(op.getInputs(),
                                    [&](Value input) { return shared(input); });
  SmallVector<std::optional<uint64_t>> slots;
  for (Value result : op.getResults()) {
    if (mentionsAny(shapeOf(result), op.getSymbols())) {
      slots.emplace_back(state.slots++);
    } else {
      slots.emplace_back();
      shared(result);
    }
  }

  auto branch = scf::IfOp::create(
      b, compare(b, arith::CmpIPredicate::ne, op.getCondition(), 0),
      /*withElseRegion=*/true);
  for (auto [block, name, values] :
       {std::tuple(branch.thenBlock(), op.getThenBody(), op.getThenValues()),
        std::tuple(branch.elseBlock(), op.getElseBody(), op.getElseValues())}) {
    auto body = state.symbols.lookup<func::FuncOp>(name);
    SmallVector<Place> results;
    SmallVector<Deferred> growths;
    for (auto [result, type, slot] :
         llvm::zip_equal(op.getResults(), body.getResultTypes(), slots)) {
      results.push_back(slot ? Place(result, type) : readable(result));
      if (slot)
        growths.push_back({shapeOf(type), [result, type, slot](BlockWriter &w) {
                             w.takeSlot(result, type, *slot);
                           }});
    }
    b.setInsertionPointToStart(block);
    writeBody(body, inputs, results, growths);
    bind(op.getSymbols(), values);
  }
  b.setInsertionPointAfter(branch);
  for (auto [result, slot] : llvm::zip_equal(op.getResults(), slots))
    if (slot)
      takeSlot(result, result.getType(), *slot);
}

/// How a state gets from one turn to the next.
struct BlockWriter::Carry {
  /// Where a turn reads it and writes it.
  Place before, after;
  /// Only if its extents change: the slot that it is in between turns.
  std::optional<uint64_t> slot;
  /// Whether a turn writes it to the slot after that one.
  bool swaps = false;
};

static Value beforeReshapes(Value value) {
  while (auto reshape = value.getDefiningOp<ReshapeOp>())
    value = reshape.getInput();
  return value;
}

/// Whether the elements of `next`, in row-major order, start with `state`'s.
static bool extends(Value next, Value state) {
  next = beforeReshapes(next);
  auto concat = next.getDefiningOp<ConcatOp>();
  if (!concat)
    return next == state;
  Shape shape = shapeOf(next);
  return product(ArrayRef<Dim>(shape).take_front(concat.getAxis())) == 1 &&
         extends(concat.getInputs().front(), state);
}

/// Puts the first value of a state in place. A state that only grows at its end
/// stays in one buffer, and any other alternates between two.
BlockWriter::Carry BlockWriter::startState(LoopOp op, func::FuncOp body,
                                           unsigned position,
                                           SmallVectorImpl<Deferred> &growths) {
  Value first = op.getInputs()[position], result = op.getResult(position);
  Value taken = body.getArgument(position);
  Value next = body.front().getTerminator()->getOperand(position);
  Shape shape = shapeOf(taken);
  bool stays = extends(next, taken);
  if (llvm::any_of(shape, [&](Dim extent) { return op.changes(extent); })) {
    uint64_t slot = state.slots;
    state.slots += stays ? 1 : 2;
    takeSlot(taken, first.getType(), slot);
    deliver(first, Place(taken, first.getType()));
    Value owner = stays ? taken : result;
    growths.push_back({shapeOf(next), [=](BlockWriter &w) {
                         w.takeSlot(owner, next.getType(), slot + !stays,
                                    stays);
                       }});
    return {{taken, taken.getType()}, {owner, next.getType()}, slot, !stays};
  }

  Type element = getElementTypeOrSelf(taken);
  int64_t unit = kBufferAlignment / elementBytes(element);
  Dim size = product(shape), half = stays ? 0 : size.ceilDiv(unit) * unit;
  Type both = tensorType(half + size, element);
  buffers[taken] = createAlloc(b, b.getLoc(), contiguous(both), half + size);
  auto at = [&](Dim turn) {
    Place row = Place(taken, both).piece(0, turn.mod(2) * half, size);
    return *row.reshaped(shape);
  };
  deliver(first, at(0));
  return {at(op.getTurn()), at(op.getTurn() + 1)};
}

void BlockWriter::writeLoop(LoopOp op) {
  auto body = state.symbols.lookup<func::FuncOp>(op.getBody());
  Dim turn = op.getTurn();
  auto sliceOf = [&](Value whole, bool isBackwards) {
    return shared(whole).row(isBackwards ? op.getCount() - 1 - turn : turn);
  };
  std::vector<Carry> carries;
  SmallVector<Deferred> growths;
  SmallVector<Place> inputs, results;
  for (unsigned position = 0; position < op.getStates(); ++position) {
    carries.push_back(startState(op, body, position, growths));
    inputs.push_back(carries.back().before);
    results.push_back(carries.back().after);
  }
  for (bool isBackwards : op.getScanned())
    inputs.push_back(sliceOf(op.getInputs()[inputs.size()], isBackwards));
  for (Value input : op.getInputs().drop_front(inputs.size()))
    inputs.push_back(shared(input));
  for (bool isBackwards : op.getStacked())
    results.push_back(sliceOf(op.getResult(results.size()), isBackwards));

  Shape symbols{turn}, initial{0}, next{turn + 1};
  llvm::append_range(symbols, op.getSymbols());
  llvm::append_range(initial, op.getInitial());
  llvm::append_range(next, op.getNext());
  bind(symbols, initial);
  auto loop = scf::WhileOp::create(b, TypeRange(), ValueRange());
  b.createBlock(&loop.getBefore());
  scf::ConditionOp::create(
      b, compare(b, arith::CmpIPredicate::slt, turn, op.getCount()),
      ValueRange());
  b.createBlock(&loop.getAfter());
  for (const Carry &carry : carries)
    if (Value taken = carry.before.owner(); carry.slot)
      takeSlot(taken, taken.getType(), *carry.slot);
  writeBody(body, inputs, results, growths);
  for (const Carry &carry : carries)
    if (carry.swaps)
      SwapOp::create(b, *carry.slot, *carry.slot + 1);
  bind(symbols, next);
  scf::YieldOp::create(b);

  b.setInsertionPointAfter(loop);
  for (auto [carry, result] : llvm::zip(carries, op.getResults())) {
    if (carry.slot) {
      takeSlot(result, result.getType(), *carry.slot);
    } else {
      Value last = bufferAt(carry.before);
      buffers[result] = last;
    }
  }
}
