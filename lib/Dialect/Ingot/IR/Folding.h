// What the ops' folders share. They compute small constants only, which is
// enough for shape arithmetic; `ingot-fold-constants` runs the rest.

#ifndef INGOT_LIB_DIALECT_INGOT_IR_FOLDING_H
#define INGOT_LIB_DIALECT_INGOT_IR_FOLDING_H

#include "ingot/Support/Constant.h"
#include "mlir/IR/Block.h"

#include <optional>

namespace ingot {

using Index = llvm::ArrayRef<int64_t>;

/// Reads single elements of what a folder knows about an operand.
class Elements {
public:
  /// Nothing, unless `attribute` is a constant tensor.
  static std::optional<Elements> of(mlir::Attribute attribute);
  /// Nothing, unless all are.
  static std::optional<std::vector<Elements>>
  ofAll(llvm::ArrayRef<mlir::Attribute> attributes);

  /// An axis of extent 1 broadcasts.
  mlir::Attribute at(Index index) const;

private:
  llvm::ArrayRef<int64_t> shape;
  mlir::Attribute splat;
  std::optional<ConstantData> data;
};

bool isSmall(mlir::ShapedType type);

/// The constant that holds `element(index)` at each index. Null if `type` is
/// not small, or if an element is.
mlir::Attribute tabulate(mlir::RankedTensorType type,
                         llvm::function_ref<mlir::Attribute(Index)> element);

/// Runs a block of scalar ops on constants through the ops' own folders, and
/// gives `result`. Null if an op does not fold, or if an assertion fails.
mlir::Attribute evaluateScalars(mlir::Block &block,
                                llvm::ArrayRef<mlir::Attribute> arguments,
                                mlir::Value result);

} // namespace ingot

#endif // INGOT_LIB_DIALECT_INGOT_IR_FOLDING_H
