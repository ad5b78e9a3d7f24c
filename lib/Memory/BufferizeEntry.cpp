// Gives each tensor of the entry a buffer or a view of one, and has kernels
// write their results where they are wanted. Only what cannot be is copied.
//
//   %a = call @f(%x)                     call @f(%x, ingot.view %y[0])
//   %b = call @g(%x)              ->     call @g(%x, ingot.view %y[16])
//   return ingot.concat %a, %b           return

#include "BlockWriter.h"
#include "Buffers.h"
#include "ingot/Memory/Passes.h"
#include "ingot/Support/LateSymbols.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace ingot {
#define GEN_PASS_DEF_BUFFERIZEENTRYPASS
#include "ingot/Memory/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

/// Checks `function`, and adds it and all the bodies under it to `graphs`.
static LogicalResult collectGraphs(func::FuncOp function, SymbolTable &symbols,
                                   SetVector<func::FuncOp> &graphs) {
  if (!graphs.insert(function))
    return emitError(function.getLoc())
           << "'@" << function.getName() << "' is the body of more than one op";
  if (!llvm::all_of(function.getArgumentTypes(), hasKnownShape))
    return emitError(function.getLoc(),
                     "expected inputs that are tensors of known shapes");
  for (Operation &op : function.front().without_terminator()) {
    if (!llvm::all_of(op.getResultTypes(), hasKnownShape))
      return emitError(op.getLoc(),
                       "expected results that are tensors of known shapes");
    if (auto call = dyn_cast<func::CallOp>(op)) {
      auto kernel = symbols.lookup<func::FuncOp>(call.getCallee());
      if (!kernel->hasAttr(kKindAttr) || !kernel.getBody().hasOneBlock())
        return emitError(op.getLoc())
               << "'@" << call.getCallee() << "' is not a kernel";
    } else if (!isa<ConstantOp, ReshapeOp, ConcatOp, BindOp, IfOp, LoopOp>(
                   op)) {
      return emitError(op.getLoc())
             << "'" << op.getName()
             << "' is in no kernel; the fuse and linalg stages come first";
    }
    for (StringRef body : bodiesOf(&op))
      if (failed(collectGraphs(symbols.lookup<func::FuncOp>(body), symbols,
                               graphs)))
        return failure();
  }
  return success();
}

/// Takes the kernels that `graph` calls out of the module.
static void takeKernels(func::FuncOp graph, EntryState &state) {
  for (auto call : graph.getOps<func::CallOp>()) {
    StringAttr name = call.getCalleeAttr().getAttr();
    if (auto [entry, isNew] = state.kernels.try_emplace(name); isNew) {
      entry->second = state.symbols.lookup<func::FuncOp>(name);
      state.symbols.remove(*entry->second);
      entry->second->getOperation()->remove();
    }
  }
}

/// The arguments of `to` are the buffers of the inputs and the outputs.
static void writeEntry(Block &from, Block &to, EntryState &state) {
  SmallVector<Place> inputs, outputs;
  for (Value input : from.getArguments())
    inputs.emplace_back(input, input.getType());
  for (auto [type, output] :
       llvm::zip_equal(from.getTerminator()->getOperandTypes(),
                       to.getArguments().drop_front(inputs.size())))
    outputs.emplace_back(output, type);

  BlockWriter writer(state, from, inputs, outputs);
  for (auto [tensor, buffer] :
       llvm::zip(from.getArguments(), to.getArguments()))
    writer.buffers[tensor] = buffer;
  for (const Place &output : outputs) {
    if (Shape shape = output.layout().shape; isLate(shape))
      writer.lateOutputs[output.owner()] = shape;
    else
      writer.buffers[output.owner()] = output.owner();
  }
  writer.write();
  // The caller cannot know their sizes, so they have buffers of their own.
  for (auto [number, output] : llvm::enumerate(outputs))
    if (Shape shape = output.layout().shape; isLate(shape))
      PublishOp::create(state.b, writer.bufferAt(output), shape, number);
  func::ReturnOp::create(state.b, from.getTerminator()->getLoc());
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
    SetVector<func::FuncOp> graphs;
    if (!entry || failed(collectGraphs(entry, symbols, graphs)))
      return signalPassFailure();

    Block &tensors = entry.front();
    Block &buffers = entry.getBody().emplaceBlock();
    for (Value input : tensors.getArguments())
      buffers.addArgument(contiguous(input.getType()), input.getLoc());
    for (Type output : entry.getResultTypes())
      buffers.addArgument(contiguous(output), entry.getLoc());
    EntryState state{
        symbols, ImplicitLocOpBuilder::atBlockEnd(entry.getLoc(), &buffers)};
    for (func::FuncOp graph : graphs)
      takeKernels(graph, state);
    writeEntry(tensors, buffers, state);
    tensors.erase();
    for (func::FuncOp body : llvm::drop_begin(graphs))
      symbols.erase(body);
    bufferizeEntrySignature(entry, buffers.getArgumentTypes());
  }
};
} // namespace
