#include "BlockWriter.h"

#include "Buffers.h"
#include "KernelSignature.h"
#include "ingot/Conversion/Passes.h"

using namespace mlir;
using namespace ingot;

MemRefType ingot::contiguous(Type tensor) {
  auto type = cast<ShapedType>(tensor);
  return MemRefType::get(type.getShape(), type.getElementType());
}

static bool isEmpty(Value value) {
  return llvm::is_contained(shapeOf(value), 0);
}

BlockWriter::BlockWriter(EntryState &state, Block &from, ArrayRef<Place> inputs,
                         ArrayRef<Place> outputs)
    : state(state), b(state.b), from(from), outputs(outputs),
      placement(from, inputs, outputs) {}

void BlockWriter::write() {
  writeDeferred(&from.front());
  for (Operation &op : from.without_terminator()) {
    b.setLoc(op.getLoc());
    if (auto call = dyn_cast<func::CallOp>(op))
      writeCall(call, *state.kernels[call.getCalleeAttr().getAttr()]);
    else if (auto concat = dyn_cast<ConcatOp>(op))
      for (const auto &[input, piece] : placement.piecesOf(concat))
        deliver(input, piece);
    else if (auto bind = dyn_cast<BindOp>(op))
      writeBind(bind);
    else if (auto branch = dyn_cast<IfOp>(op))
      writeIf(branch);
    else if (auto loop = dyn_cast<LoopOp>(op))
      writeLoop(loop);
  }
  for (auto [result, output] :
       llvm::zip_equal(from.getTerminator()->getOperands(), outputs)) {
    b.setLoc(result.getLoc());
    deliver(result, output);
  }
}

Value BlockWriter::bufferAt(const Place &place) {
  Value owner = place.owner();
  auto constant = owner.getDefiningOp<ConstantOp>();
  if (constant && place.type().hasStaticShape() && place.offsetBytes() == 0 &&
      place.type().getNumElements() == constant.getType().getNumElements())
    return WeightOp::create(b, place.type(), constant.getValue());
  Value &buffer = buffers[owner];
  if (!buffer && constant)
    buffer =
        WeightOp::create(b, contiguous(owner.getType()), constant.getValue());
  else if (!buffer)
    buffer = createAlloc(b, b.getLoc(), contiguous(owner.getType()),
                         lateOutputs.contains(owner) ? lateOutputs.at(owner)
                                                     : shapeOf(owner));
  if (buffer.getType() == place.type() && place.offsetBytes() == 0)
    return buffer;
  return createView(b, b.getLoc(), place.type(), buffer, place.offsetBytes());
}

/// Where `value` can be read. A reshape that no strides express is a copy of
/// its source, which all such reshapes of that source share.
Place BlockWriter::readable(Value value) {
  if (std::optional<Place> place = placement.placeOf(value))
    return *place;
  Value source = placement.sourceOf(value);
  auto [copy, isNew] = contiguousCopies.try_emplace(source, value);
  Value owner = copy->second;
  if (isNew)
    writeCopy(*placement.placeOf(source), Place(owner, source.getType()));
  return {owner, value.getType()};
}

/// Copies `value` to `place`, unless it was made there.
void BlockWriter::deliver(Value value, const Place &place) {
  if (isEmpty(value) || placement.placeOf(value) == place)
    return;
  Value source = placement.sourceOf(value);
  if (std::optional<Place> fitted = place.reshaped(shapeOf(source)))
    writeCopy(*placement.placeOf(source), *fitted);
  else
    writeCopy(readable(value), place);
}

void BlockWriter::writeCopy(const Place &source, const Place &destination) {
  func::FuncOp kernel = createCopyKernel(
      b.getLoc(), "copy_" + std::to_string(state.copies++),
      tensorType(source.layout().shape, source.type().getElementType()));
  callWith(kernel, {source, destination})
      ->setAttr(kFlopsAttr, b.getF64FloatAttr(0));
}

void BlockWriter::writeBind(BindOp bind) {
  Value list;
  if (Value values = bind.getValues()) {
    Place place = readable(values);
    // The host reads it in one piece, which a body's argument may not be.
    if (!place.type().getLayout().isIdentity()) {
      place = Place(values, values.getType());
      deliver(values, place);
    }
    list = bufferAt(place);
  }
  BindOp::create(b, bind.getSymbolsAttr(), list, bind.getExtentsAttr());
  writeDeferred(bind->getNextNode());
}

void BlockWriter::writeCall(func::CallOp call, func::FuncOp kernel) {
  if (llvm::all_of(call.getResults(), isEmpty))
    return;
  SmallVector<Place> places;
  for (Value input : call.getOperands())
    places.push_back(readable(input));
  for (Value result : call.getResults())
    places.push_back(readable(result));
  callWith(kernel.clone(), places)
      ->setDiscardableAttrs(call->getDiscardableAttrDictionary());
}

func::CallOp BlockWriter::callWith(func::FuncOp kernel,
                                   ArrayRef<Place> places) {
  SmallVector<Value> operands;
  SmallVector<BufferShape> layouts;
  for (const Place &place : places) {
    operands.push_back(bufferAt(place));
    layouts.push_back(place.layout());
  }
  bufferizeSignature(kernel, operands, layouts);
  state.symbols.insert(kernel);
  return func::CallOp::create(b, kernel, operands);
}
