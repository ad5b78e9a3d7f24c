// A plugin whose kernels are wrong on purpose, for the tests of `ingot verify`.
// Its entry spoils a kernel's body and then declines, so -O0 stays right.

#include "ingot/Dispatch/KernelRegistry.h"
#include "ingot/Driver/Plugin.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace ingot;

template <typename Op>
static void skip(func::FuncOp kernel) {
  kernel.walk([](Op op) {
    op.replaceAllUsesWith(op.getOperand());
    op.erase();
  });
}

static FailureOr<std::vector<std::string>> spoil(func::FuncOp kernel,
                                                 const Target &) {
  // Sin does nothing, wherever it is.
  skip<math::SinOp>(kernel);
  // Nor does Cos, in a product's epilogue that writes nothing else.
  linalg::GenericOp out;
  kernel.walk([&](linalg::GenericOp stage) { out = stage; });
  if (kernel->getAttrOfType<StringAttr>("ingot.kind") == "matmul" &&
      out.getNumResults() == 1)
    skip<math::CosOp>(kernel);
  // Nor does Tan, in a model of one input and at most three outputs. So may a
  // fault that depends on where buffers lie go away when many are returned.
  auto module = kernel->getParentOfType<ModuleOp>();
  if (module.lookupSymbol<func::FuncOp>("main").getNumArguments() <= 4)
    skip<math::TanOp>(kernel);
  return failure();
}

const Plugin ingot_plugin = {.initialize = [] {
  for (StringRef kind : {"matmul", "conv", "elementwise"})
    KernelRegistry::global().registerExact(kind, {"cpu", "f32"},
                                           {"faulty", spoil});
}};
