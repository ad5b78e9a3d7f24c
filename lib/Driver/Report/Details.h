// The parts of a report that are read from the module on its way through the
// stages. docs/report.md describes their fields.

#ifndef INGOT_LIB_DRIVER_REPORT_DETAILS_H
#define INGOT_LIB_DRIVER_REPORT_DETAILS_H

#include "ingot/Import/SourceGraph.h"
#include "ingot/Support/Dim.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/JSON.h"

namespace ingot {

/// Such as "float32[batch, 3]".
std::string typeName(mlir::Type element, llvm::ArrayRef<Dim> shape);

/// The entry's ops in place of ONNX nodes, for a model that is MLIR. Empty
/// once they are in functions.
SourceGraph listOps(mlir::ModuleOp module);
/// `{nodes, tensors}`
llvm::json::Value describeSource(const SourceGraph &graph);

/// The layouts of the tensors that kernels read and write.
class TensorLayouts {
public:
  TensorLayouts() = default;
  /// From a module that has just been fused.
  explicit TensorLayouts(mlir::ModuleOp module);

  /// For each of the operands of a call that `bufferize` made of a kernel: a
  /// name such as "NHWC", "reordered" or "model". Empty if it is not known.
  llvm::ArrayRef<std::string> of(mlir::func::CallOp call,
                                 mlir::func::FuncOp kernel) const;

private:
  /// By a kernel's location and kind, which its call and its function keep.
  llvm::DenseMap<std::pair<mlir::Attribute, mlir::Attribute>,
                 std::vector<std::string>>
      layouts;
};

/// `{calls, tensors}`, from a module whose kernels are linalg ops on buffers.
llvm::json::Value describeDataflow(mlir::func::FuncOp entry,
                                   const TensorLayouts &layouts);

/// From the notes that the entry's calls have, up to the `memory` stage.
llvm::json::Value describeTransposes(mlir::func::FuncOp entry);
llvm::json::Value describeConvolutions(mlir::func::FuncOp entry);

} // namespace ingot

#endif // INGOT_LIB_DRIVER_REPORT_DETAILS_H
