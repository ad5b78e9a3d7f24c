// A kernel function read as what a schedule talks about: tensors, the stages
// that compute them, and each stage's named loops.

#ifndef INGOT_SCHEDULE_ALGORITHM_H
#define INGOT_SCHEDULE_ALGORITHM_H

#include "ingot/Support/Dim.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/AffineMap.h"
#include "llvm/Support/Error.h"

#include <optional>
#include <string>
#include <vector>

namespace ingot {

/// One axis of a tensor, stored in slabs of `size` that lie along its last
/// physical axis.
struct Panels {
  unsigned axis;
  int64_t size;
  /// From one slab to the next, in elements.
  Dim stride;
  /// Each element of a slab's row holds `group` neighbours along `groupAxis`.
  unsigned groupAxis = 0;
  int64_t group = 1;
};

/// A tensor of the kernel: an argument, a table, or the result of a stage.
struct Node {
  enum Kind : uint8_t { Argument, Table, Stage };
  Kind kind;
  mlir::Type elementType;
  Shape shape;

  /// Of an argument: its buffer, and the stride of each axis in elements.
  mlir::BlockArgument buffer;
  Shape strides;
  std::optional<Panels> panels;
  bool isConstant = false;

  mlir::DenseElementsAttr table;

  /// The rest describes a stage. Its first `shape.size()` loops index its
  /// result, and the others are reduced.
  std::string name;
  llvm::SmallVector<std::string> loops;
  Shape extents;

  struct Read {
    unsigned node;
    /// From the loops to the node's axes. Null if the body computes the index.
    mlir::AffineMap map;
    /// The body's name for the element, or for the tensor if there is no map.
    mlir::Value value;
  };
  llvm::SmallVector<Read> reads;

  /// The stage has its body's value where `0 <= expr < limit` holds for every
  /// guard, and `otherwise` elsewhere.
  struct Guard {
    mlir::AffineExpr expr;
    Dim limit;
  };
  llvm::SmallVector<Guard> guards;
  mlir::TypedAttr otherwise;

  /// Null if the stage's value is that of its one read.
  mlir::Block *body = nullptr;
  /// From the loops to what `linalg.index` gives in the body.
  mlir::AffineMap bodyIndices;
  /// The body's results. Of a reduction, the term that it combines.
  llvm::SmallVector<mlir::Value> values;

  /// Of a reduction: the op that joins two values, and its identity.
  mlir::Operation *combiner = nullptr;
  mlir::TypedAttr identity;
  /// Of a contraction: whether its f32 factors may be rounded to tf32.
  bool allowsTf32 = false;

  unsigned rank() const { return shape.size(); }
  bool isReduction() const { return combiner != nullptr; }
  /// Whether the stage is a sum of products of two of its body's values.
  bool isContraction() const;
  /// Whether the stage only reads one tensor at other indices.
  bool isReindexing() const;
};

struct Algorithm {
  /// Each after those that it reads. The last is the stage `out`.
  std::vector<Node> nodes;

  /// Where each of the last stage's values goes.
  struct Output {
    Node argument;
    mlir::AffineMap map;
  };
  std::vector<Output> outputs;

  unsigned root() const { return nodes.size() - 1; }
  std::optional<unsigned> findStage(llvm::StringRef name) const;

  /// Fails if `kernel` is not in the form that docs/architecture.md describes.
  static llvm::Expected<Algorithm> read(mlir::func::FuncOp kernel);
};

} // namespace ingot

#endif // INGOT_SCHEDULE_ALGORITHM_H
