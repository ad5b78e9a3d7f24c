// The block of GPU threads whose code is being generated: who its threads are,
// the memory that they share, and how they wait for each other.

#ifndef INGOT_LIB_SCHEDULE_CODEGEN_THREADBLOCK_H
#define INGOT_LIB_SCHEDULE_CODEGEN_THREADBLOCK_H

#include "Emitter.h"
#include "ingot/Target/Target.h"

namespace ingot {

/// The threads that run a piece of code together: a block, a warp, or one.
struct Team {
  int64_t size;
  /// Which of them this thread is.
  Index member;
};

class ThreadBlock {
public:
  /// Starts a `gpu.launch`, and builds into it while this lives.
  ThreadBlock(Emitter &emitter, const Gpu &gpu, Dim blocks, int64_t threads);
  ThreadBlock(const ThreadBlock &) = delete;
  ~ThreadBlock();

  /// A flat buffer in shared memory that starts at bank 0, or null if it does
  /// not fit.
  mlir::Value allocateShared(mlir::Type elementType, int64_t count);
  /// A flat buffer in the arena with `count` elements for each block.
  mlir::Value allocateGlobal(mlir::Type elementType, Dim count);
  int64_t freeSharedBytes() const { return gpu.maxSharedBytes - sharedTop; }

  /// Frees the shared memory that is allocated while it lives. The team must
  /// synchronize between its last use and the next allocation's first.
  class Frame {
  public:
    explicit Frame(ThreadBlock &block) : block(block), top(block.sharedTop) {}
    Frame(const Frame &) = delete;
    ~Frame() { block.sharedTop = top; }

  private:
    ThreadBlock &block;
    int64_t top;
  };

  /// Waits for the current team, whose writes are then visible to all of it.
  void synchronize();
  /// Gives each member of the current team the combination of all their values.
  mlir::Value
  allReduce(mlir::Value value,
            llvm::function_ref<mlir::Value(mlir::Value, mlir::Value)> combine);

  const Gpu &gpu;
  const Dim blocks;
  const int64_t threads;
  /// Positions within the grid and within the block.
  Index block, thread;
  Index warp() const;
  Index lane() const;
  /// At the place where code is being generated.
  Team team;
  /// The shared memory that buffers must leave free for products' operands.
  int64_t keptSharedBytes = 0;

private:
  mlir::Value shuffle(mlir::Value value, int64_t mask);

  Emitter &emitter;
  mlir::Operation *launch;
  std::optional<Emitter::Scope> scope;
  mlir::Value sharedMemory;
  int64_t sharedTop = 0, sharedBytes = 0;
};

} // namespace ingot

#endif // INGOT_LIB_SCHEDULE_CODEGEN_THREADBLOCK_H
