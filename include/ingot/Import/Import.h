// Turns an ONNX model into a module in the ingot dialect.

#ifndef INGOT_IMPORT_IMPORT_H
#define INGOT_IMPORT_IMPORT_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/JSON.h"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ingot {

struct SourceGraph;

struct ImportOptions {
  /// Values for the named dimensions of the inputs.
  std::map<std::string, int64_t> dims;
  /// Whole shapes, by input name.
  std::map<std::string, std::vector<int64_t>> shapes;
  /// Inputs that become constants.
  std::map<std::string, mlir::ElementsAttr> bound;
  /// Tensors of the main graph that follow its outputs as further ones. Those
  /// that no output could be, such as a sequence, are left out.
  std::vector<std::string> exposed;
  /// If set, receives the paths of the external data that was read.
  std::vector<std::string> *dataFiles = nullptr;
  /// If set, receives the nodes.
  SourceGraph *source = nullptr;
};

/// Reads an `.onnx` or `.onnxtxt` file. What is wrong with it is reported, in
/// the user's terms, through the context's diagnostics.
mlir::OwningOpRef<mlir::ModuleOp> importOnnx(llvm::StringRef path,
                                             const ImportOptions &options,
                                             mlir::MLIRContext &context);

/// What a model holds, whether or not it compiles.
struct ModelSummary {
  struct Tensor {
    std::string name;
    /// Such as "float32[batch, 3, 224, 224]".
    std::string type;
  };
  struct Operator {
    /// Such as "Conv" or "com.acme::Warp".
    std::string name;
    bool supported;
    std::vector<std::string> nodes;
  };
  int64_t opset;
  std::vector<Tensor> inputs, outputs;
  std::vector<Operator> operators;
  /// The interface, the metadata and the data files, as the file words them.
  llvm::json::Object description;
};

mlir::FailureOr<ModelSummary> summarizeOnnx(llvm::StringRef path,
                                            mlir::MLIRContext &context);

struct GraphNode {
  /// What locations call it.
  std::string id;
  /// Such as "node 'stem' (Conv)".
  std::string label;
  std::string op;
  /// The inputs include what its subgraphs read from outside.
  std::vector<std::string> inputs, outputs;
};

/// The nodes of the main graph, each after those that it reads.
mlir::FailureOr<std::vector<GraphNode>>
listOnnxNodes(llvm::StringRef path, mlir::MLIRContext &context);

/// A serialized TensorProto, such as those of ONNX's test data.
struct OnnxTensor {
  /// NumPy's name for it.
  std::string elementType;
  std::vector<int64_t> shape;
  std::string bytes;
};

/// Nothing, if `message` is no tensor that holds its own data.
std::optional<OnnxTensor> parseOnnxTensor(llvm::StringRef message);

} // namespace ingot

#endif // INGOT_IMPORT_IMPORT_H
