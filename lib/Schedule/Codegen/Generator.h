// Generates a kernel's loops from its plan.

#ifndef INGOT_LIB_SCHEDULE_CODEGEN_GENERATOR_H
#define INGOT_LIB_SCHEDULE_CODEGEN_GENERATOR_H

#include "../Plan.h"

namespace ingot {

/// Replaces the body of `kernel`, from which `plan` was resolved, with scf and
/// vector ops on its buffers.
void generateKernel(mlir::func::FuncOp kernel, const Plan &plan);

} // namespace ingot

#endif // INGOT_LIB_SCHEDULE_CODEGEN_GENERATOR_H
