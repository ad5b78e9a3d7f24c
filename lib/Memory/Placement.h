// Decides where each tensor of the entry lies, and changes nothing.
//
// Users choose, from the last to the first: a result asks for its value to be
// made in the caller's buffer, and a concat for its inputs to be made inside
// it. The first to ask gets its way, and the others will have to copy. So does
// one whose place depends on a symbol that is bound after its value is made.

#ifndef INGOT_LIB_MEMORY_PLACEMENT_H
#define INGOT_LIB_MEMORY_PLACEMENT_H

#include "Place.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace ingot {

/// Whether `dims` depend on any of the late `symbols`.
bool mentionsAny(llvm::ArrayRef<Dim> dims, llvm::ArrayRef<Dim> symbols);

class Placement {
public:
  /// `inputs` and `outputs` are the places of what `body` takes and returns.
  Placement(mlir::Block &body, llvm::ArrayRef<Place> inputs,
            llvm::ArrayRef<Place> outputs);

  /// The value that `value` is a reshape of, through any number of them.
  mlir::Value sourceOf(mlir::Value value) const;

  /// Nothing for a reshape that its source's strides cannot express.
  std::optional<Place> placeOf(mlir::Value value) const;

  /// Each input of `concat` that may have elements, and where they belong.
  llvm::SmallVector<std::pair<mlir::Value, Place>>
  piecesOf(ConcatOp concat) const;

private:
  void request(mlir::Value value, const Place &place);
  bool existsAt(const Place &place, mlir::Operation *op) const;
  std::optional<Place> alreadyJoined(ConcatOp concat) const;

  llvm::DenseMap<mlir::Value, mlir::Value> sources;
  llvm::SmallVector<BindOp> binds;
  llvm::DenseMap<mlir::Value, Shape> outputShapes;
  /// Holds no reshapes.
  llvm::DenseMap<mlir::Value, Place> places;
};

} // namespace ingot

#endif // INGOT_LIB_MEMORY_PLACEMENT_H
