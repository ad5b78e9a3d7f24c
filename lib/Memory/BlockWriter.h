// Writes a block of tensors anew, with buffers. The bodies of its branches and
// loops each get a writer of their own.

#ifndef INGOT_LIB_MEMORY_BLOCKWRITER_H
#define INGOT_LIB_MEMORY_BLOCKWRITER_H

#include "Placement.h"
#include "ingot/Dialect/Ingot/IR/ControlOps.h"

namespace ingot {

/// What the writers of one entry share.
struct EntryState {
  mlir::SymbolTable &symbols;
  mlir::ImplicitLocOpBuilder b;
  /// A kernel gets a function for each call, whose strides may differ.
  llvm::DenseMap<mlir::StringAttr, mlir::OwningOpRef<mlir::func::FuncOp>>
      kernels{};
  unsigned copies = 0;
  /// How many of the pool's slots branches and loops have taken.
  uint64_t slots = 0;
};

/// A buffer is made when it is first needed.
class BlockWriter {
public:
  /// `inputs` and `outputs` are the places of what `from` takes and returns.
  BlockWriter(EntryState &state, mlir::Block &from,
              llvm::ArrayRef<Place> inputs, llvm::ArrayRef<Place> outputs);

  void write();
  mlir::Value bufferAt(const Place &place);

  /// By the owner of a `Place`.
  llvm::DenseMap<mlir::Value, mlir::Value> buffers;
  /// The shapes of the entry's outputs that depend on data.
  llvm::DenseMap<mlir::Value, Shape> lateOutputs;

private:
  /// What must wait until the block has bound the symbols of `dims`.
  struct Deferred {
    Shape dims;
    std::function<void(BlockWriter &)> write;
  };

  Place readable(mlir::Value value);
  void deliver(mlir::Value value, const Place &place);
  void writeCopy(const Place &source, const Place &destination);
  void writeCall(mlir::func::CallOp call, mlir::func::FuncOp kernel);
  mlir::func::CallOp callWith(mlir::func::FuncOp kernel,
                              llvm::ArrayRef<Place> places);
  void writeBind(BindOp bind);

  // In WriteControl.cpp.
  void writeIf(IfOp op);
  void writeLoop(LoopOp op);
  void writeBody(mlir::func::FuncOp body, llvm::ArrayRef<Place> inputs,
                 llvm::ArrayRef<Place> results, llvm::ArrayRef<Deferred> more);
  /// Writes what does not wait for a bind from `next` on.
  void writeDeferred(mlir::Operation *next);
  /// Where `value` lies, in a buffer that a body can use.
  Place shared(mlir::Value value);
  void takeSlot(mlir::Value owner, mlir::Type tensor, uint64_t slot,
                bool keeps = false);
  void bind(llvm::ArrayRef<Dim> symbols, llvm::ArrayRef<Dim> values);
  struct Carry;
  Carry startState(LoopOp op, mlir::func::FuncOp body, unsigned position,
                   llvm::SmallVectorImpl<Deferred> &growths);

  EntryState &state;
  mlir::ImplicitLocOpBuilder &b;
  mlir::Block &from;
  llvm::SmallVector<Place> outputs;
  Placement placement;
  /// For a strided source, the reshape that owns its copy.
  llvm::DenseMap<mlir::Value, mlir::Value> contiguousCopies;
  llvm::SmallVector<Deferred> deferred;
};

/// The row-major buffer of a tensor.
mlir::MemRefType contiguous(mlir::Type tensor);

} // namespace ingot

#endif // INGOT_LIB_MEMORY_BLOCKWRITER_H
