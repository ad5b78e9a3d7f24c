#ifndef INGOT_LIB_IMPORT_ONNX_CHECKLIMITS_H
#define INGOT_LIB_IMPORT_ONNX_CHECKLIMITS_H

#include "onnx/onnx_pb.h"

namespace ingot::importer {

/// Refuses a model that even converting would take too much for: its graphs
/// nest too deep, or its sparse tensors are too large once dense.
void checkLimits(const onnx::ModelProto &model);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_ONNX_CHECKLIMITS_H
