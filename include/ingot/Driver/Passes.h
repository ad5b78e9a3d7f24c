#ifndef INGOT_DRIVER_PASSES_H
#define INGOT_DRIVER_PASSES_H

#include "mlir/Pass/Pass.h"

namespace ingot {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "ingot/Driver/Passes.h.inc"

} // namespace ingot

#endif // INGOT_DRIVER_PASSES_H
