// The CPU back end: a default schedule for each kind of kernel, and the costs
// that the graph passes ask for.

#ifndef INGOT_BACKEND_CPU_BACKEND_H
#define INGOT_BACKEND_CPU_BACKEND_H

#include "ingot/Dispatch/KernelRegistry.h"
#include "mlir/IR/DialectRegistry.h"

namespace ingot {

void registerCpuKernels(KernelRegistry &registry);
void registerCpuCostModel(mlir::DialectRegistry &registry);

} // namespace ingot

#endif // INGOT_BACKEND_CPU_BACKEND_H
