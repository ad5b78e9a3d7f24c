// Gives narrow operands to each op whose autocast entry asks for them.
//
//   matmul(x, W)   ->   matmul(cast(x), V) {accumulator = f32}     V = cast(W)
//
// Every op still computes in f32, so only what a product reads is rounded. On a
// CPU that is the weights alone: it has no narrow arithmetic, and would convert
// an activation back each time that it used it.

#include "PlaceCasts.h"
#include "Weights.h"
#include "ingot/Dialect/Ingot/Transforms/Precision/Passes.h"
#include "ingot/Dispatch/KernelRegistry.h"
#include "ingot/Support/Blame.h"
#include "ingot/Support/Constant.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace ingot::precision;

namespace ingot {

#define GEN_PASS_DEF_AUTOCASTPASS
#include "ingot/Dialect/Ingot/Transforms/Precision/Passes.h.inc"

static const AutocastEntry &entryOf(Operation *op) {
  return KernelRegistry::global().autocastOf(op);
}

/// The ops that ask for narrow operands, and so far work in f32 alone. They
/// start with the first that gains much by it, if any does.
static SmallVector<Operation *> findProducts(Block &block) {
  auto isWide = [](Type type) { return getElementTypeOrSelf(type).isF32(); };
  SmallVector<Operation *> products = llvm::filter_to_vector(
      llvm::make_pointer_range(block), [&](Operation *op) {
        return entryOf(op).policy == AutocastPolicy::Narrow &&
               llvm::all_of(op->getOperandTypes(), isWide) &&
               llvm::all_of(op->getResultTypes(), isWide);
      });
  auto *first = llvm::find_if(products, [](Operation *op) {
    const auto &gainsLittle = entryOf(op).gainsLittle;
    return !gainsLittle || !gainsLittle(op);
  });
  if (first != products.end())
    products.erase(products.begin(), first);
  return products;
}

static bool weightsFit(Operation *op, FloatType narrow) {
  for (Value operand : op->getOperands()) {
    if (std::optional<float> largest = outOfRange(weightsIn(operand), narrow)) {
      emitWarning(op->getLoc()) << "stays in f32: its largest weight, "
                                << llvm::formatv("{0:e2}", *largest).str()
                                << ", is outside the range of " << Type(narrow);
      return false;
    }
  }
  return true;
}

static LogicalResult narrowProducts(Block &block, FloatType narrow,
                                    bool narrowsActivations) {
  SmallVector<OpOperand *> uses;
  SetVector<Operation *> changed;
  for (Operation *op : findProducts(block)) {
    if (!weightsFit(op, narrow))
      continue;
    for (OpOperand &use : op->getOpOperands()) {
      if (!narrowsActivations && weightsIn(use.get()).empty())
        continue;
      uses.push_back(&use);
      changed.insert(op);
    }
  }
  SmallVector<Value> castsOfConstants = placeCasts(block, uses, narrow);
  for (Operation *op : changed)
    if (const auto &adapt = entryOf(op).adapt)
      adapt(op);
  return convertWeights(castsOfConstants);
}

static void allowTf32(Block &block) {
  for (Operation *op : findProducts(block))
    if (const auto &allow = entryOf(op).allowTf32)
      allow(op);
}

static LogicalResult checkTarget(ModuleOp module, StringRef precision) {
  auto depth = llvm::StringSwitch<int64_t Gpu::*>(precision)
                   .Case("tf32", &Gpu::tf32Depth)
                   .Case("f16", &Gpu::f16Depth)
                   .Case("bf16", &Gpu::bf16Depth)
                   .Default(nullptr);
  if (!depth)
    return emitRefusal(module.getLoc()) << "unknown precision '" << precision
                                        << "': expected tf32, f16 or bf16";
  const Target &target = Target::of(module);
  if (target.gpu && (*target.gpu).*depth == 0)
    return emitRefusal(module.getLoc())
           << "the tensor cores of " << target.name << " have no " << precision
           << ": use --precision f16, or a newer target";
  return success();
}

namespace {

struct AutocastPass : impl::AutocastPassBase<AutocastPass> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (failed(checkTarget(module, precision)) ||
        failed(releaseDeadConstants(module, [&] { return rewrite(module); })))
      return signalPassFailure();
    module->setAttr(kPrecisionAttr, StringAttr::get(&getContext(), precision));
  }

  LogicalResult rewrite(ModuleOp module) {
    Builder types(&getContext());
    FloatType narrow =
        precision == "bf16" ? types.getBF16Type() : types.getF16Type();
    bool narrowsActivations = activations || Target::of(module).gpu;
    for (auto function : module.getOps<func::FuncOp>()) {
      // Values that cross blocks would have users that no walk knows of.
      if (!function.getBody().hasOneBlock())
        continue;
      if (precision != "tf32") {
        if (failed(
                narrowProducts(function.front(), narrow, narrowsActivations)))
          return failure();
      } else if (narrowsActivations) {
        allowTf32(function.front());
      }
    }
    return success();
  }
};

} // namespace
} // namespace ingot
