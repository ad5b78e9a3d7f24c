// Names and builtin attributes as JSON.

#ifndef INGOT_LIB_DRIVER_REPORT_JSON_H
#define INGOT_LIB_DRIVER_REPORT_JSON_H

#include "mlir/IR/Builders.h"
#include "llvm/Support/JSON.h"

namespace ingot {

/// A model's names are any bytes, and JSON's strings are not.
llvm::json::Value text(const std::string &bytes);
llvm::json::Value texts(llvm::ArrayRef<std::string> list);

/// Numbers become integers.
mlir::Attribute toAttribute(const llvm::json::Value &value,
                            mlir::Builder &builder);
/// Null for an attribute that JSON has no form of.
llvm::json::Value fromAttribute(mlir::Attribute attr);

} // namespace ingot

#endif // INGOT_LIB_DRIVER_REPORT_JSON_H
