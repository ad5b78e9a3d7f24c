#include "ingot/Dialect/Ingot/IR/ControlOps.h"

#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Support/LateSymbols.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

#define GET_OP_CLASSES
#include "ingot/Dialect/Ingot/IR/ControlOps.cpp.inc"

namespace ingot {

SmallVector<StringRef, 2> bodiesOf(Operation *op) {
  if (auto branch = dyn_cast<IfOp>(op))
    return {branch.getThenBody(), branch.getElseBody()};
  if (auto loop = dyn_cast<LoopOp>(op))
    return {loop.getBody()};
  return {};
}

static LogicalResult verifyValues(Operation *op, ArrayRef<Dim> symbols,
                                  ArrayRef<Dim> values) {
  if (!llvm::all_of(symbols,
                    [](Dim dim) { return dim.symbolName() && isLate(dim); }))
    return op->emitOpError("expected to set nothing but late symbols");
  if (symbols.size() != values.size())
    return op->emitOpError()
           << "expected " << symbols.size()
           << " values for its symbols, but got " << values.size();
  return success();
}

/// `type`, once `symbols` have `values`.
static Type with(Type type, ArrayRef<Dim> symbols, ArrayRef<Dim> values) {
  Shape shape = shapeOf(type);
  for (Dim &extent : shape)
    extent = extent.substitute([&](Dim symbol) {
      const auto *found = llvm::find(symbols, symbol);
      return found == symbols.end() ? symbol : values[found - symbols.begin()];
    });
  return tensorType(shape, getElementTypeOrSelf(type));
}

static func::FuncOp findBody(Operation *op, FlatSymbolRefAttr name,
                             SymbolTableCollection &symbols) {
  auto body = symbols.lookupNearestSymbolFrom<func::FuncOp>(op, name);
  if (body && body.isPrivate() && body.getBody().hasOneBlock() &&
      llvm::all_of(body.getArgumentTypes(), hasKnownShape) &&
      llvm::all_of(body.getResultTypes(), hasKnownShape))
    return body;
  op->emitOpError() << "expected " << name
                    << " to be a private function of tensors, with one block";
  return {};
}

static LogicalResult expectTypes(Operation *op, const Twine &what,
                                 TypeRange expected, TypeRange actual) {
  if (llvm::equal(expected, actual))
    return success();
  return op->emitOpError() << "expected " << what << " (" << expected
                           << "), but got (" << actual << ")";
}

LogicalResult IfOp::verify() {
  return success(
      succeeded(verifyValues(*this, getSymbols(), getThenValues())) &&
      succeeded(verifyValues(*this, getSymbols(), getElseValues())));
}

LogicalResult IfOp::verifySymbolUses(SymbolTableCollection &symbols) {
  for (auto [name, values] : {std::pair(getThenBodyAttr(), getThenValues()),
                              std::pair(getElseBodyAttr(), getElseValues())}) {
    func::FuncOp body = findBody(*this, name, symbols);
    auto results = llvm::map_to_vector(getResultTypes(), [&](Type type) {
      return with(type, getSymbols(), values);
    });
    if (!body ||
        failed(expectTypes(*this, "@" + name.getValue() + " to take",
                           getOperandTypes(), body.getArgumentTypes())) ||
        failed(expectTypes(*this, "@" + name.getValue() + " to return", results,
                           body.getResultTypes())))
      return failure();
  }
  return success();
}

bool LoopOp::changes(Dim dim) {
  return llvm::any_of(dim.symbols(), [&](Dim symbol) {
    return symbol == getTurn() || llvm::is_contained(getSymbols(), symbol);
  });
}

LogicalResult LoopOp::verify() {
  if (failed(verifyValues(*this, getTurn(), getCount())) ||
      failed(verifyValues(*this, getSymbols(), getInitial())) ||
      failed(verifyValues(*this, getSymbols(), getNext())))
    return failure();
  size_t states = getStates(), scanned = getScanned().size();
  if (states > getNumOperands() || scanned > getNumOperands() - states ||
      getNumResults() != states + getStacked().size())
    return emitOpError("expected an input and a result for each state, an "
                       "input for each scanned tensor, and a result for each "
                       "stacked one");
  for (Value whole : llvm::concat<Value>(getInputs().slice(states, scanned),
                                         getResults().drop_front(states))) {
    Shape shape = shapeOf(whole);
    if (shape.empty() || shape[0] != getCount() ||
        llvm::any_of(shape, [&](Dim extent) { return changes(extent); }))
      return emitOpError()
             << "expected " << getCount().str()
             << " slices of a shape that does not change, but got "
             << whole.getType();
  }
  return success();
}

static Type sliceOf(Type whole) {
  return tensorType(ArrayRef<Dim>(shapeOf(whole)).drop_front(),
                    getElementTypeOrSelf(whole));
}

LogicalResult LoopOp::verifySymbolUses(SymbolTableCollection &symbols) {
  func::FuncOp body = findBody(*this, getBodyAttr(), symbols);
  if (!body)
    return failure();
  if (body.getNumArguments() != getNumOperands())
    return emitOpError() << "expected the body to take " << getNumOperands()
                         << " tensors, but it takes " << body.getNumArguments();
  Shape all(getSymbols()), first(getInitial()), next(getNext());
  all.push_back(getTurn());
  first.push_back(0);
  next.push_back(getTurn() + 1);

  size_t states = getStates();
  SmallVector<Type> given(getOperandTypes()), taken(body.getArgumentTypes());
  SmallVector<Type> returned, last;
  for (Type &state : MutableArrayRef(taken).take_front(states)) {
    returned.push_back(with(state, all, next));
    last.push_back(changes(getCount()) ? state
                                       : with(state, getTurn(), getCount()));
    state = with(state, all, first);
  }
  for (Type &whole : MutableArrayRef(given).slice(states, getScanned().size()))
    whole = sliceOf(whole);
  for (Value whole : getResults().drop_front(states))
    returned.push_back(sliceOf(whole.getType()));
  return success(
      succeeded(expectTypes(*this, "the first turn to take", given, taken)) &&
      succeeded(expectTypes(*this, "the body to return", returned,
                            body.getResultTypes())) &&
      succeeded(expectTypes(*this, "the last states to be", last,
                            getResults().take_front(states).getTypes())));
}

} // namespace ingot
