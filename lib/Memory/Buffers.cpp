#include "Buffers.h"

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Support/Constant.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace ingot;

func::FuncOp ingot::findEntry(ModuleOp module) {
  auto entry = module.lookupSymbol<func::FuncOp>(kEntryName);
  if (entry && entry.getBody().hasOneBlock())
    return entry;
  emitError(module.getLoc())
      << "expected a function '@" << kEntryName << "' of one block";
  return {};
}

FailureOr<Shape> ingot::allocatedShape(Operation *op) {
  auto type = cast<MemRefType>(op->getResult(0).getType());
  if (!type.getLayout().isIdentity() ||
      !type.getElementType().isIntOrIndexOrFloat())
    return emitError(op->getLoc())
           << "expected a contiguous buffer of scalars, but got " << type;
  Shape shape = toShape(type.getShape());
  unsigned next = 0;
  for (auto [axis, extent] : llvm::enumerate(shape)) {
    if (!type.isDynamicDim(axis))
      continue;
    Value size = op->getOperand(next++);
    if (auto dim = size.getDefiningOp<DimOp>())
      extent = dim.getValue();
    else if (std::optional<int64_t> constant = getConstantIntValue(size))
      extent = *constant;
    else
      return emitError(op->getLoc())
             << "expected an 'ingot.dim' for each dynamic extent of " << type;
  }
  return shape;
}

FailureOr<Dim> ingot::alignedBytes(Operation *op) {
  FailureOr<Shape> shape = allocatedShape(op);
  if (failed(shape))
    return failure();
  Dim bytes =
      product(*shape) * elementBytes(getElementTypeOrSelf(op->getResult(0)));
  return bytes.ceilDiv(kBufferAlignment) * kBufferAlignment;
}

Value ingot::createAlloc(OpBuilder &builder, Location loc, MemRefType type,
                         ArrayRef<Dim> shape) {
  SmallVector<Value> dynamic;
  for (auto [axis, extent] : llvm::enumerate(shape))
    if (type.isDynamicDim(axis))
      dynamic.push_back(materializeDim(builder, loc, extent));
  return memref::AllocOp::create(builder, loc, type, dynamic);
}

void ingot::describeArgument(func::FuncOp function, unsigned position,
                             const BufferShape &layout) {
  if (cast<MemRefType>(function.getArgumentTypes()[position])
          .hasStaticShape() &&
      isStatic(layout.strides))
    return;
  MLIRContext *context = function.getContext();
  function.setArgAttr(position, kShapeAttr,
                      DimsAttr::get(context, layout.shape));
  function.setArgAttr(position, kStridesAttr,
                      DimsAttr::get(context, layout.strides));
}

MemRefType ingot::bytesType(MLIRContext *context, int64_t count) {
  return MemRefType::get({count}, IntegerType::get(context, 8));
}

Value ingot::appendMemory(func::FuncOp entry, StringRef role, int64_t bytes) {
  Builder builder(entry.getContext());
  // Only a function type that cannot be built fails.
  (void)entry.insertArgument(
      entry.getNumArguments(), bytesType(entry.getContext(), bytes),
      builder.getDictionaryAttr({{role, builder.getUnitAttr()}}),
      entry.getLoc());
  return entry.getArguments().back();
}

Value ingot::createView(OpBuilder &builder, Location loc, Type type,
                        Value source, Dim offset) {
  return ViewOp::create(builder, loc, type, source,
                        materializeDim(builder, loc, offset));
}

void ingot::replaceWithView(Operation *op, Value memory, Dim offset) {
  OpBuilder builder(op);
  replaceWithView(op, memory, materializeDim(builder, op->getLoc(), offset));
}

void ingot::replaceWithView(Operation *op, Value memory, Value offset) {
  auto buffer = cast<TypedValue<MemRefType>>(op->getResult(0));
  for (Operation *user : llvm::make_early_inc_range(buffer.getUsers()))
    if (isa<memref::DeallocOp>(user))
      user->erase();
  OpBuilder builder(op);
  auto view =
      ViewOp::create(builder, op->getLoc(), buffer.getType(), memory, offset);
  if (!buffer.getType().hasStaticShape())
    view->setAttr(kShapeAttr,
                  DimsAttr::get(op->getContext(), *allocatedShape(op)));
  buffer.replaceAllUsesWith(view);
  eraseAlloc(op);
}

void ingot::eraseAlloc(Operation *op) {
  SetVector<Value> sizes(llvm::from_range, op->getOperands());
  op->erase();
  for (Value size : sizes)
    if (size.use_empty())
      size.getDefiningOp()->erase();
}
