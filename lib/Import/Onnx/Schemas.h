// Finds the schema of one of ONNX's standard ops.

#ifndef INGOT_LIB_IMPORT_ONNX_SCHEMAS_H
#define INGOT_LIB_IMPORT_ONNX_SCHEMAS_H

#include "onnx/defs/schema.h"

#include <limits>

namespace ingot::importer {

/// The version of `op` that holds at `opset`, or null if it has none.
const onnx::OpSchema *
findSchema(const std::string &op,
           int64_t opset = std::numeric_limits<int64_t>::max());

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_ONNX_SCHEMAS_H
