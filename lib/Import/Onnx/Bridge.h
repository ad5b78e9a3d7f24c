// All that the importer takes from ONNX's library. Its exceptions come out of
// these functions as refusals.

#ifndef INGOT_LIB_IMPORT_ONNX_BRIDGE_H
#define INGOT_LIB_IMPORT_ONNX_BRIDGE_H

#include "../Model.h"

namespace llvm::json {
class Object;
} // namespace llvm::json

namespace ingot::importer {

/// Nothing, if `bytes` is not a protobuf message. If set, `description`
/// receives what the model declares about itself.
std::optional<Model> parseBinaryModel(llvm::StringRef bytes,
                                      llvm::json::Object *description);
Model parseTextModel(llvm::StringRef text, llvm::json::Object *description);
/// Null, if `bytes` is not a protobuf message.
std::shared_ptr<StoredTensor> parseBinaryTensor(llvm::StringRef bytes);

/// ONNX's name for any element type, in lower case.
std::string standardTypeName(int64_t dataType);

/// Nothing, if the default domain has no such op at `opset`.
std::optional<OpSchema> standardSchema(const std::string &op, int64_t opset);

/// Whether ONNX defines the latest version of the op by other ops.
bool hasStandardFunction(const std::string &op);

/// The body by which ONNX defines the op of `node`. It may depend on the
/// attributes and on the types of the inputs.
Function standardFunction(const NodeDef &node, const Attributes &attributes,
                          llvm::ArrayRef<Declaration> inputs, int64_t opset);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_ONNX_BRIDGE_H
