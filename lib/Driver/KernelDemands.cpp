#include "KernelDemands.h"

#include "ingot/Dialect/Ingot/IR/Dialect.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

#include <set>

using namespace mlir;

namespace ingot {

static double multiply(ArrayRef<int64_t> extents) {
  double count = 1;
  for (int64_t extent : extents)
    count *= static_cast<double>(std::max<int64_t>(extent, 0));
  return count;
}

double countIterations(linalg::GenericOp stage) {
  if (auto extents = stage->getAttrOfType<DimsAttr>(kExtentsAttr))
    return multiply(typical(extents.getDims()));
  return multiply(stage.getStaticLoopRanges());
}

/// Infinite if anything but a look-up uses `tensor`.
static double countLookUps(Value tensor) {
  double count = 0;
  for (Operation *user : tensor.getUsers()) {
    if (isa<tensor::DimOp>(user))
      continue;
    // Such as the tensor that stands for a buffer.
    if (user->getNumOperands() == 1 && user->getNumResults() == 1 &&
        isa<ShapedType>(user->getResult(0).getType())) {
      count += countLookUps(user->getResult(0));
      continue;
    }
    auto stage = user->getParentOfType<linalg::GenericOp>();
    if (!stage || !isa<tensor::ExtractOp>(user))
      return INFINITY;
    count += countIterations(stage);
  }
  return count;
}

double countBytes(func::FuncOp kernel) {
  double bytes = 0;
  for (auto [index, argument] : llvm::enumerate(kernel.getArguments())) {
    auto type = dyn_cast<ShapedType>(argument.getType());
    if (!type || !type.hasRank() || !type.getElementType().isIntOrFloat())
      continue;
    auto dims = kernel.getArgAttrOfType<DimsAttr>(index, kShapeAttr);
    double count =
        dims ? multiply(typical(dims.getDims())) : multiply(type.getShape());
    if (!kernel.getArgAttr(index, kOutputAttr))
      count = std::min(count, countLookUps(argument));
    bytes += count * llvm::divideCeil(type.getElementTypeBitWidth(), 8U);
  }
  return bytes;
}

std::string findArithmetic(func::FuncOp kernel) {
  // Of two that are as long, the first computes and the second stores.
  auto stages = llvm::to_vector(kernel.getOps<linalg::GenericOp>());
  auto *longest = std::ranges::max_element(stages, {}, countIterations);
  std::string name;
  if (longest != stages.end() && !longest->getOutputs().empty())
    llvm::raw_string_ostream(name)
        << getElementTypeOrSelf(longest->getOutputs().front());
  return name;
}

std::vector<std::string> findSymbols(func::FuncOp kernel) {
  std::set<std::string> names;
  auto add = [&](DimsAttr dims) {
    if (!dims)
      return;
    for (Dim extent : dims.getDims())
      for (Dim symbol : extent.symbols())
        names.insert(symbol.symbolName().value_or("").str());
  };
  for (unsigned index : llvm::seq(kernel.getNumArguments()))
    add(kernel.getArgAttrOfType<DimsAttr>(index, kShapeAttr));
  for (auto stage : kernel.getOps<linalg::GenericOp>())
    add(stage->getAttrOfType<DimsAttr>(kExtentsAttr));
  return {names.begin(), names.end()};
}

} // namespace ingot
