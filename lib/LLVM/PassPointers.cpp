// Makes each dynamic buffer a static one, which upstream passes as a bare
// pointer. Only code that indexes it gets the shape back, from its Dims.
//
//   func @f(%x: memref<?xf32> {ingot.shape = <n>}) { load %x }
//
//   ->   func @f(%x: memref<1xf32>) { load (reinterpret_cast %x sizes [n]) }

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/LLVM/Passes.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace ingot {
#define GEN_PASS_DEF_PASSPOINTERSPASS
#include "ingot/LLVM/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

/// `dims`, where the type has no number of its own.
static SmallVector<OpFoldResult>
fillIn(ImplicitLocOpBuilder &b, ArrayRef<int64_t> typed, ArrayRef<Dim> dims) {
  SmallVector<OpFoldResult> values;
  for (auto [number, dim] : llvm::zip_equal(typed, dims)) {
    if (ShapedType::isDynamic(number))
      values.push_back(materializeDim(b, b.getLoc(), dim));
    else
      values.push_back(b.getIndexAttr(number));
  }
  return values;
}

/// `shape` and `strides` are what is known of `buffer`, and may be null.
static LogicalResult makePointer(Value buffer, DimsAttr shape,
                                 DimsAttr strides) {
  auto type = dyn_cast<MemRefType>(buffer.getType());
  if (!type || LLVMTypeConverter::canConvertToBarePtr(type))
    return success();
  buffer.setType(MemRefType::get({1}, type.getElementType()));
  SmallVector<OpOperand *> indexers;
  for (OpOperand &use : buffer.getUses())
    if (!isa<func::CallOp, ViewOp, PublishOp>(use.getOwner()))
      indexers.push_back(&use);
  if (indexers.empty())
    return success();

  auto fits = [&](DimsAttr dims) {
    return dims && std::ssize(dims.getDims()) == type.getRank();
  };
  if (!fits(shape) ||
      !(strides ? fits(strides) : type.getLayout().isIdentity()))
    return emitError(buffer.getLoc()) << "expected '" << kShapeAttr << "' and '"
                                      << kStridesAttr << "' for " << type;
  ImplicitLocOpBuilder b(buffer.getLoc(), buffer.getContext());
  b.setInsertionPointAfterValue(buffer);
  SmallVector<OpFoldResult> sizes = fillIn(b, type.getShape(), shape.getDims());
  SmallVector<OpFoldResult> steps = fillIn(
      b, type.getStridesAndOffset().first,
      strides ? Shape(strides.getDims()) : contiguousStrides(shape.getDims()));
  Value shaped = memref::ReinterpretCastOp::create(
      b, type, buffer, b.getIndexAttr(0), sizes, steps);
  for (OpOperand *use : indexers)
    use->set(shaped);
  return success();
}

static LogicalResult passPointers(func::FuncOp function) {
  for (auto [position, buffer] : llvm::enumerate(function.getArguments()))
    if (failed(makePointer(
            buffer, function.getArgAttrOfType<DimsAttr>(position, kShapeAttr),
            function.getArgAttrOfType<DimsAttr>(position, kStridesAttr))))
      return failure();
  function.setFunctionType(FunctionType::get(
      function.getContext(), function.front().getArgumentTypes(),
      function.getResultTypes()));
  SmallVector<std::pair<Value, DimsAttr>> buffers;
  function.walk([&](Operation *op) {
    if (auto view = dyn_cast<ViewOp>(op))
      buffers.emplace_back(view, op->getAttrOfType<DimsAttr>(kShapeAttr));
    else if (auto pooled = dyn_cast<PooledOp>(op))
      buffers.emplace_back(pooled, pooled.getShapeAttr());
  });
  return success(llvm::all_of(buffers, [](const auto &buffer) {
    return succeeded(makePointer(buffer.first, buffer.second, {}));
  }));
}

namespace {
struct PassPointers : ingot::impl::PassPointersPassBase<PassPointers> {
  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (!function.isExternal() && failed(passPointers(function)))
        return signalPassFailure();
  }
};
} // namespace
