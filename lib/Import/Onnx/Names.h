#ifndef INGOT_LIB_IMPORT_ONNX_NAMES_H
#define INGOT_LIB_IMPORT_ONNX_NAMES_H

#include "onnx/onnx_pb.h"

namespace ingot::importer {

/// Spells out NUL, and each byte that is not UTF-8, as in `\xff`, in the names
/// of tensors, dimensions and nodes. Then C, Python, JSON and a command line
/// can all hold each name, and tell it from the others.
void escapeNames(onnx::ModelProto &model);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_ONNX_NAMES_H
