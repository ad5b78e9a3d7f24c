// Writes an `ingot.routine` as imperative code, for an op builder whose op the
// tensor ops cannot express. Positions are int64 scalars.
//
//   Routine r(b, "reverse");
//   Buffer x = r.input(tensor), y = r.output(tensor.shape(), tensor.element());
//   r.parallel(tensor.dim(0), [&](Scalar i) {
//     y.set(i, x.at(r.index(tensor.dim(0) - 1) - i));
//   });
//   return r.finish().front();

#ifndef INGOT_IMPORT_ROUTINE_H
#define INGOT_IMPORT_ROUTINE_H

#include "ingot/Import/TensorBuilder.h"

namespace ingot::importer {

class Routine;

/// An input, a result or a temporary. Nothing checks the positions.
class Buffer {
public:
  Scalar at(llvm::ArrayRef<Scalar> position) const;
  /// `value` is converted to the buffer's type.
  void set(llvm::ArrayRef<Scalar> position, Scalar value) const;
  ElementType element() const { return type; }

private:
  friend class Routine;
  Buffer(Routine &routine, mlir::Value memory, ElementType type)
      : routine(&routine), memory(memory), type(type) {}

  Routine *routine;
  mlir::Value memory;
  ElementType type;
};

/// A scalar that changes. It belongs to one thread, and lives in a register.
class Variable {
public:
  Scalar operator*() const { return cell.at({}); }
  void set(Scalar value) const { cell.set({}, value); }

private:
  friend class Routine;
  explicit Variable(Buffer cell) : cell(cell) {}

  Buffer cell;
};

class Routine {
public:
  using Action = llvm::function_ref<void()>;
  using Question = llvm::function_ref<Scalar()>;
  /// A bound of a loop: computed, or an extent.
  using Bound = std::variant<Scalar, Dim>;

  /// `algorithm` is what the report calls the kernel.
  Routine(TensorBuilder &b, llvm::StringRef algorithm);

  Buffer input(Tensor x);
  /// The routine must write every element.
  Buffer output(llvm::ArrayRef<Dim> shape, ElementType type);
  /// All threads share it, and it starts with any contents.
  Buffer temporary(llvm::ArrayRef<Dim> shape, ElementType type);
  Variable variable(Scalar initial);

  /// An extent or a number, as an int64.
  Scalar index(Dim value);
  Scalar constant(ElementType type, double value);

  /// Runs `body` for each position in `extents`, in any order or all at once,
  /// and then goes on. Make each iteration as small as the algorithm allows: it
  /// is a thread on a GPU, and a CPU joins many into a task.
  ///
  /// It may stand in a `loop` whose bounds follow from extents. Scalars that
  /// were loaded outside it, and variables, must not be used inside.
  void parallel(llvm::ArrayRef<Dim> extents,
                llvm::function_ref<void(llvm::ArrayRef<Scalar>)> body);
  void parallel(Dim extent, llvm::function_ref<void(Scalar)> body);
  void parallel(Dim rows, Dim columns,
                llvm::function_ref<void(Scalar, Scalar)> body);
  /// From `begin` up to, but without, `end`.
  void loop(const Bound &begin, const Bound &end,
            llvm::function_ref<void(Scalar)> body);
  /// Over piece number `chunk` of `extent`, which is cut every `size`.
  void loopOverChunk(Scalar chunk, int64_t size, Dim extent,
                     llvm::function_ref<void(Scalar)> body);
  void loopWhile(Question condition, Action body);
  void when(Scalar condition, Action then, Action otherwise = nullptr);
  /// As `&&`: asks `second` only if `first` holds.
  Scalar both(Scalar first, Question second);

  /// Fails the run in the node's name unless `condition` holds. The routine
  /// carries on, so it must still keep within its buffers.
  void check(Scalar condition, const llvm::Twine &message);

  /// Makes the op, and returns a tensor for each `output`.
  llvm::SmallVector<Tensor> finish();

private:
  friend class Buffer;
  mlir::Value toIndex(Scalar position);
  mlir::Value valueOf(const Bound &bound);
  Scalar wrap(mlir::Value value, bool isUnsigned = false);

  TensorBuilder &b;
  std::string algorithm;
  mlir::Location loc;
  mlir::Region body;
  mlir::OpBuilder builder;
  llvm::SmallVector<mlir::Value> inputs;
  llvm::SmallVector<std::pair<mlir::Type, bool>> results;
};

} // namespace ingot::importer

#endif // INGOT_IMPORT_ROUTINE_H
