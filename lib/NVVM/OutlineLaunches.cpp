// Makes the body of each launch a function of the module's one `gpu.module`.
// It takes whole buffers and the extents that the host works out, and makes its
// constants and views for itself.
//
//   func @f(%x) {                        func @f(%x) {
//     %v = ingot.view %x[64]               %n = ingot.dim <n>
//     gpu.launch {                 ->      gpu.launch_func @f(%x, %n)
//       %n = ingot.dim <n>               gpu.func @f(%x, %n) {
//       use %v, %n                         use (ingot.view %x[64]), %n

#include "IndexWidth.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/LLVM/Captures.h"
#include "ingot/NVVM/Passes.h"
#include "ingot/Target/Target.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/Utils/GPUUtils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/StringExtras.h"

namespace ingot {
#define GEN_PASS_DEF_OUTLINELAUNCHESPASS
#include "ingot/NVVM/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

static LogicalResult checkLaunch(gpu::LaunchOp launch) {
  Value sharedBytes = launch.getDynamicSharedMemorySize();
  Value unused[] = {launch.getGridSizeY(), launch.getGridSizeZ(),
                    launch.getBlockSizeY(), launch.getBlockSizeZ()};
  if (llvm::all_of(unused, isOneInteger) &&
      getConstantIntValue(launch.getBlockSizeX()) &&
      (!sharedBytes || getConstantIntValue(sharedBytes)))
    return success();
  return emitError(launch.getLoc(),
                   "expected a launch of one dimension, with a constant number "
                   "of threads and of shared bytes");
}

/// Leaves one `ingot.dim` before the launch for each extent that it uses.
static void hoistDims(gpu::LaunchOp launch) {
  DenseMap<DictionaryAttr, DimOp> hoisted;
  launch.walk([&](DimOp dim) {
    auto [first, isNew] = hoisted.try_emplace(dim->getAttrDictionary(), dim);
    if (isNew)
      return dim->moveBefore(launch);
    dim.replaceAllUsesWith(first->second.getResult());
    dim.erase();
  });
}

/// Returns the values that the body still takes from outside.
static SmallVector<Value> sinkCaptures(gpu::LaunchOp launch) {
  Region &body = launch.getBody();
  Captures captures = findCaptures(body);
  auto b = OpBuilder::atBlockBegin(&body.front());
  IRMapping mapping;
  for (Operation *op : captures.recomputed)
    for (auto [outer, inner] :
         llvm::zip(op->getResults(), b.clone(*op, mapping)->getResults()))
      replaceAllUsesInRegionWith(outer, inner, body);
  return captures.values;
}

/// PTX takes fewer characters in a name than a plugin's kind may have.
static std::string toIdentifier(const Twine &text) {
  std::string name = text.str();
  std::ranges::replace_if(name, std::not_fn(llvm::isAlnum), '_');
  return llvm::isAlpha(name.front()) ? name : "kernel_" + name;
}

static void outline(gpu::LaunchOp launch, const Twine &name,
                    SymbolTable &device) {
  hoistDims(launch);
  SmallVector<Value> operands = sinkCaptures(launch);
  bool isNarrow = hasNarrowIndices(launch, operands);
  gpu::GPUFuncOp function =
      outlineKernelFunc(launch, toIdentifier(name), operands);
  device.insert(function);

  OpBuilder b(launch);
  Value sharedBytes = launch.getDynamicSharedMemorySize();
  if (sharedBytes)
    function->setAttr(kSharedBytesAttr,
                      b.getI64IntegerAttr(*getConstantIntValue(sharedBytes)));
  if (isNarrow)
    function->setAttr(kNarrowIndexAttr, b.getUnitAttr());
  if (launch->getParentOfType<func::FuncOp>()->hasAttr(kFallbackAttr))
    function->setAttr(kFallbackAttr, b.getUnitAttr());
  gpu::LaunchFuncOp::create(
      b, launch.getLoc(), function, launch.getGridSizeOperandValues(),
      launch.getBlockSizeOperandValues(), sharedBytes, operands);
  launch.erase();
}

/// Erases what only the launches used. A buffer holds a device's address, so
/// no access to one may be left.
static LogicalResult tidyHost(func::FuncOp kernel) {
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(kernel.front())))
    if (isOpTriviallyDead(&op))
      op.erase();
  WalkResult result = kernel.walk([](Operation *op) -> WalkResult {
    if (llvm::none_of(op->getOperands(), [&](Value operand) {
          return isa<MemRefType>(operand.getType()) &&
                 (hasEffect<MemoryEffects::Read>(op, operand) ||
                  hasEffect<MemoryEffects::Write>(op, operand));
        }))
      return success();
    return emitError(op->getLoc())
           << "'" << op->getName()
           << "' is outside every launch, but its buffer is on the GPU";
  });
  return failure(result.wasInterrupted());
}

static LogicalResult outlineAll(func::FuncOp kernel, SymbolTable &device) {
  SmallVector<gpu::LaunchOp> launches;
  kernel.walk([&](gpu::LaunchOp launch) {
    if (getConstantIntValue(launch.getGridSizeX()).value_or(1) > 0)
      launches.push_back(launch);
    else
      launch.erase();
  });
  for (auto [number, launch] : llvm::enumerate(launches)) {
    if (failed(checkLaunch(launch)))
      return failure();
    if (launches.size() == 1)
      outline(launch, kernel.getName(), device);
    else
      outline(launch, kernel.getName() + "_launch" + Twine(number), device);
  }
  return tidyHost(kernel);
}

namespace {
struct OutlineLaunches : ingot::impl::OutlineLaunchesPassBase<OutlineLaunches> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (!Target::of(module).gpu)
      return;
    auto b = OpBuilder::atBlockEnd(module.getBody());
    module->setAttr(gpu::GPUDialect::getContainerModuleAttrName(),
                    b.getUnitAttr());
    auto code = gpu::GPUModuleOp::create(b, module.getLoc(), kDeviceModuleName);
    // Tables of coefficients, which only a launch can read.
    for (auto table :
         llvm::make_early_inc_range(module.getOps<memref::GlobalOp>()))
      table->moveBefore(code.getBody(), code.getBody()->end());
    SymbolTable device(code);
    for (auto kernel : module.getOps<func::FuncOp>())
      if (!kernel.isExternal() && failed(outlineAll(kernel, device)))
        return signalPassFailure();
  }
};
} // namespace
