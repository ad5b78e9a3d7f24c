#ifndef INGOT_LIB_IMPORT_ONNX_DESCRIBE_H
#define INGOT_LIB_IMPORT_ONNX_DESCRIBE_H

#include "onnx/onnx_pb.h"
#include "llvm/Support/JSON.h"

namespace ingot::importer {

/// What a model declares about itself, in its own words: its inputs, outputs,
/// metadata and data files.
llvm::json::Object describeModel(const onnx::ModelProto &proto);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_ONNX_DESCRIBE_H
