#ifndef INGOT_DRIVER_REGISTRATION_H
#define INGOT_DRIVER_REGISTRATION_H

#include "mlir/IR/DialectRegistry.h"

namespace ingot {

/// Every dialect that a stage uses, with its interfaces and services.
void registerDialects(mlir::DialectRegistry &registry);

/// Every back end's entries in the kernel registry.
void registerKernels();

/// Every pass and stage pipeline, by the name that `ingot-opt` knows it by.
void registerPasses();

} // namespace ingot

#endif // INGOT_DRIVER_REGISTRATION_H
