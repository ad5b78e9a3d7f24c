// From protobuf's classes to those of Model.h. Each of these moves the weights
// out of its argument.

#ifndef INGOT_LIB_IMPORT_ONNX_CONVERT_H
#define INGOT_LIB_IMPORT_ONNX_CONVERT_H

#include "../Model.h"
#include "onnx/onnx_pb.h"

namespace ingot::importer {

AttributeValue convertAttribute(onnx::AttributeProto &proto);
Function convertFunction(onnx::FunctionProto &proto);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_ONNX_CONVERT_H
