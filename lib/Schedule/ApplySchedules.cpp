// Generates the loops that a kernel's schedule describes.
//
//   linalg.generic, "out: split(d0, o, i, 8) vectorize(i)"
//     ->   scf.for { vector.load ... vector.store }

#include "Codegen/Generator.h"
#include "ingot/Dialect/Ingot/IR/Dialect.h"
#include "ingot/Schedule/Passes.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_APPLYSCHEDULESPASS
#include "ingot/Schedule/Passes.h.inc"

namespace {

struct ApplySchedules : impl::ApplySchedulesPassBase<ApplySchedules> {
  void runOnOperation() override {
    func::FuncOp kernel = getOperation();
    if (!kernel->hasAttrOfType<ScheduleAttr>(kScheduleAttr) ||
        kernel.getOps<linalg::GenericOp>().empty())
      return;
    FailureOr<Plan> plan = Plan::resolve(kernel);
    if (failed(plan))
      return signalPassFailure();
    generateKernel(kernel, *plan);
  }
};

} // namespace
} // namespace ingot
