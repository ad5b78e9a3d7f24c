// Gives each tensor of the entry a buffer or a view of one, and has kernels
// write their results where they are wanted. Only what cannot be is copied.
//
//   %a = call @f(%x)                     call @f(%x, ingot.view %y[0])
//   %b = call @g(%x)              ->     call @g(%x, ingot.view %y[16])
//   return ingot.concat %a, %b           return

#include "Buffers.h"
#include "KernelSignature.h"
#include "Placement.h"
#include "ingot/Conversion/Passes.h"
#include "ingot/Memory/Passes.h"
#include "ingot/Support/LateSymbols.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace ingot {
#define GEN_PASS_DEF_BUFFERIZEENTRYPASS
#include "ingot/Memory/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

static MemRefType contiguous(Type tensor) {
  auto type = cast<ShapedType>(tensor);
  return MemRefType::get(type.getShape(), type.getElementType());
}

static bool isEmpty(Value value) {
  return llvm::is_contained(shapeOf(value), 0);
}

namespace {

/// Writes the entry anew, into a block whose arguments are the buffers of the
/// inputs and the outputs. A buffer is made when it is first needed.
class EntryWriter {
public:
  EntryWriter(Block &from, Block &to, SymbolTable &symbols)
      : from(from),
        outputs(to.getArguments().drop_front(from.getNumArguments())),
        placement(from, outputs), symbols(symbols),
        b(ImplicitLocOpBuilder::atBlockEnd(from.getParent()->getLoc(), &to)) {
    for (auto [tensor, buffer] :
         llvm::zip(from.getArguments(), to.getArguments()))
      buffers[tensor] = buffer;
    for (auto [result, output] :
         llvm::zip_equal(from.getTerminator()->getOperands(), outputs)) {
      if (Shape shape = shapeOf(result); isLate(shape))
        lateOutputs[output] = shape;
      else
        buffers[output] = output;
    }
  }

  void write() {
    // A kernel gets a function for each call, whose strides may differ.
    DenseMap<StringAttr, OwningOpRef<func::FuncOp>> kernels;
    for (auto call : from.getOps<func::CallOp>()) {
      StringAttr name = call.getCalleeAttr().getAttr();
      if (auto [entry, isNew] = kernels.try_emplace(name); isNew) {
        entry->second = symbols.lookup<func::FuncOp>(name);
        symbols.remove(*entry->second);
        entry->second->getOperation()->remove();
      }
    }

    for (Operation &op : from.without_terminator()) {
      b.setLoc(op.getLoc());
      if (auto call = dyn_cast<func::CallOp>(op))
        writeCall(call, *kernels[call.getCalleeAttr().getAttr()]);
      else if (auto concat = dyn_cast<ConcatOp>(op))
        for (const auto &[input, piece] : placement.piecesOf(concat))
          deliver(input, piece);
      else if (auto bind = dyn_cast<BindOp>(op))
        writeBind(bind);
    }
    for (auto [result, output] :
         llvm::zip_equal(from.getTerminator()->getOperands(), outputs)) {
      b.setLoc(result.getLoc());
      deliver(result, Place(output, result.getType()));
    }
    publishLateOutputs();
    func::ReturnOp::create(b, from.getTerminator()->getLoc());
  }

private:
  Value bufferAt(const Place &place) {
    Value owner = place.owner();
    auto constant = owner.getDefiningOp<ConstantOp>();
    if (constant && place.type().hasStaticShape())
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
  Place readable(Value value) {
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
  void deliver(Value value, const Place &place) {
    if (isEmpty(value) || placement.placeOf(value) == place)
      return;
    Value source = placement.sourceOf(value);
    if (std::optional<Place> fitted = place.reshaped(shapeOf(source)))
      writeCopy(*placement.placeOf(source), *fitted);
    else
      writeCopy(readable(value), place);
  }

  void writeCopy(const Place &source, const Place &destination) {
    func::FuncOp kernel = createCopyKernel(
        b.getLoc(), "copy_" + std::to_string(copies++),
        tensorType(source.layout().shape, source.type().getElementType()));
    callWith(kernel, {source, destination})
        ->setAttr(kFlopsAttr, b.getF64FloatAttr(0));
  }

  void writeBind(BindOp bind) {
    Value values = bind.getValues();
    BindOp::create(b, bind.getSymbolsAttr(),
                   values ? bufferAt(readable(values)) : Value(),
                   bind.getExtentsAttr());
  }

  /// The caller cannot know their sizes, so they have buffers of their own.
  void publishLateOutputs() {
    for (auto [number, result, output] :
         llvm::enumerate(from.getTerminator()->getOperands(), outputs))
      if (lateOutputs.contains(output))
        PublishOp::create(b, bufferAt(Place(output, result.getType())),
                          lateOutputs.at(output), number);
  }

  void writeCall(func::CallOp call, func::FuncOp kernel) {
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

  func::CallOp callWith(func::FuncOp kernel, ArrayRef<Place> places) {
    SmallVector<Value> operands;
    SmallVector<BufferShape> layouts;
    for (const Place &place : places) {
      operands.push_back(bufferAt(place));
      layouts.push_back(place.layout());
    }
    bufferizeSignature(kernel, operands, layouts);
    symbols.insert(kernel);
    return func::CallOp::create(b, kernel, operands);
  }

  Block &from;
  ValueRange outputs;
  Placement placement;
  SymbolTable &symbols;
  ImplicitLocOpBuilder b;
  /// By the owner of a `Place`.
  DenseMap<Value, Value> buffers;
  /// The shapes of the outputs that depend on data.
  DenseMap<Value, Shape> lateOutputs;
  /// For a strided source, the reshape that owns its copy.
  DenseMap<Value, Value> contiguousCopies;
  unsigned copies = 0;
};

} // namespace

static LogicalResult checkEntry(func::FuncOp entry, SymbolTable &symbols) {
  if (!llvm::all_of(entry.getArgumentTypes(), hasKnownShape))
    return emitError(entry.getLoc(),
                     "expected inputs that are tensors of known shapes");
  for (Operation &op : entry.front().without_terminator()) {
    if (!llvm::all_of(op.getResultTypes(), hasKnownShape))
      return emitError(op.getLoc(),
                       "expected results that are tensors of known shapes");
    if (auto call = dyn_cast<func::CallOp>(op)) {
      auto kernel = symbols.lookup<func::FuncOp>(call.getCallee());
      if (!kernel->hasAttr(kKindAttr) || !kernel.getBody().hasOneBlock())
        return emitError(op.getLoc())
               << "'@" << call.getCallee() << "' is not a kernel";
    } else if (!isa<ConstantOp, ReshapeOp, ConcatOp, BindOp>(op)) {
      return emitError(op.getLoc())
             << "'" << op.getName()
             << "' is in no kernel; the fuse and linalg stages come first";
    }
  }
  return success();
}

/// Moves the results, with their attributes, behind the arguments.
static void bufferizeEntrySignature(func::FuncOp entry, TypeRange buffers) {
  Builder b(entry.getContext());
  SmallVector<DictionaryAttr> attributes;
  entry.getAllArgAttrs(attributes);
  for (unsigned result = 0; result < entry.getNumResults(); ++result) {
    NamedAttrList output(entry.getResultAttrDict(result));
    output.set(kOutputAttr, b.getUnitAttr());
    attributes.push_back(output.getDictionary(b.getContext()));
  }
  FunctionType tensors = entry.getFunctionType();
  entry.removeResAttrsAttr();
  entry.setFunctionType(b.getFunctionType(buffers, {}));
  entry.setAllArgAttrs(attributes);
  unsigned position = 0;
  for (Type tensor :
       llvm::concat<const Type>(tensors.getInputs(), tensors.getResults())) {
    Shape shape = shapeOf(tensor);
    describeArgument(entry, position++, {shape, contiguousStrides(shape)});
  }
}

namespace {
struct BufferizeEntry : ingot::impl::BufferizeEntryPassBase<BufferizeEntry> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    func::FuncOp entry = findEntry(getOperation());
    if (!entry || failed(checkEntry(entry, symbols)))
      return signalPassFailure();

    Block &tensors = entry.front();
    Block &buffers = entry.getBody().emplaceBlock();
    for (Value input : tensors.getArguments())
      buffers.addArgument(contiguous(input.getType()), input.getLoc());
    for (Type output : entry.getResultTypes())
      buffers.addArgument(contiguous(output), entry.getLoc());
    EntryWriter(tensors, buffers, symbols).write();
    tensors.erase();
    bufferizeEntrySignature(entry, buffers.getArgumentTypes());
  }
};
} // namespace
