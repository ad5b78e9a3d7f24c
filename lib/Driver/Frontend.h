#ifndef INGOT_LIB_DRIVER_FRONTEND_H
#define INGOT_LIB_DRIVER_FRONTEND_H

#include "ingot/Driver/Options.h"
#include "ingot/Import/SourceGraph.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace ingot {

bool isMlirFile(llvm::StringRef path);

/// Reads `options.model`, and gives it its shapes, bound inputs and target.
/// `dataFiles` receives the paths of its external data and, for a report,
/// `source` its ONNX nodes.
mlir::OwningOpRef<mlir::ModuleOp> readModel(const Options &options,
                                            mlir::MLIRContext &context,
                                            std::vector<std::string> &dataFiles,
                                            SourceGraph &source);

} // namespace ingot

#endif // INGOT_LIB_DRIVER_FRONTEND_H
