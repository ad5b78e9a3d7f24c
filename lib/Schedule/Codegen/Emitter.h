// Builds the ops that indices and lanes stand for, each once in its scope.

#ifndef INGOT_LIB_SCHEDULE_CODEGEN_EMITTER_H
#define INGOT_LIB_SCHEDULE_CODEGEN_EMITTER_H

#include "../Index.h"
#include "mlir/IR/Builders.h"

namespace ingot {

using Values = llvm::SmallVector<mlir::Value>;

/// 1 for a scalar, which stands for the same value in every lane.
int64_t widthOf(mlir::Value value);
mlir::Type withWidth(mlir::Type elementType, int64_t width);

/// Of every temporary, in bytes.
inline constexpr int64_t kBufferAlignment = 64;

class Emitter {
public:
  /// Appends to `body`, and keeps constants at its start.
  Emitter(mlir::Block &body, mlir::Location loc);

  template <typename Op, typename... Args>
  Op create(Args &&...args) {
    return Op::create(builder, loc, std::forward<Args>(args)...);
  }

  mlir::Value constant(mlir::TypedAttr value);
  /// Repeats a scalar, or resizes a vector.
  mlir::Value broadcast(mlir::Value value, int64_t width);
  /// Keeps a vector's first lanes. Any that are added hold no value.
  mlir::Value resize(mlir::Value vector, int64_t width);
  mlir::Value laneOf(mlir::Value value, int64_t position);
  /// Transposes as many vectors as each has lanes, a power of two.
  void transpose(llvm::MutableArrayRef<mlir::Value> rows);
  /// Calls `scalar` for each lane, and joins the results.
  mlir::Value perLane(int64_t width,
                      llvm::function_ref<mlir::Value(int64_t)> scalar);
  /// Applies the scalar op `op` to the lanes of `operands`.
  mlir::ValueRange apply(mlir::Operation *op, mlir::ValueRange operands);

  /// Makes an index of an `index` value that lies in `range`.
  Index variable(mlir::Value value, Range range);
  mlir::Value materialize(const Index &x);
  /// `0 <= x < limit`, for an `x` that all lanes share.
  mlir::Value isWithin(const Index &x, const Index &limit);
  mlir::Value isAtMost(const Index &a, const Index &b);
  mlir::Value dim(Dim dim);

  /// A flat temporary, which the memory stage places.
  mlir::Value allocate(mlir::Type elementType, Dim count);

  /// An `scf.if` whose results are those values that differ between its sides.
  Values branch(mlir::Value condition, llvm::function_ref<Values()> then,
                llvm::function_ref<Values()> otherwise);

  /// Values that were computed already, by what they are and where.
  using Key = std::pair<const void *, Point>;
  mlir::Value recall(const Key &key) const;
  mlir::Value remember(Key key, mlir::Value value);

  /// Builds into a block, and then forgets the values that are defined there.
  class Scope {
  public:
    Scope(Emitter &emitter, mlir::Block *block);
    Scope(const Scope &) = delete;
    ~Scope();

  private:
    Emitter &emitter;
    mlir::OpBuilder::InsertionGuard guard;
    size_t known;
  };

  mlir::OpBuilder builder;
  mlir::Location loc;
  IndexSpace space;

private:
  mlir::Value materialize(unsigned id);

  mlir::Block &body;
  llvm::DenseMap<mlir::Attribute, mlir::Value> constants;
  llvm::DenseMap<unsigned, mlir::Value> variables;
  std::map<Dim, mlir::Value, Dim::Less> dims;
  std::map<Key, mlir::Value> memo;
  std::vector<std::map<Key, mlir::Value>::iterator> history;
};

} // namespace ingot

#endif // INGOT_LIB_SCHEDULE_CODEGEN_EMITTER_H
