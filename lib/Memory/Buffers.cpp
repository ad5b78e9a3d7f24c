#include "Buffers.h"

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Support/Constant.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

func::FuncOp ingot::findEntry(ModuleOp module) {
  auto entry = module.lookupSymbol<func::FuncOp>(kEntryName);
  if (entry && entry.getBody().hasOneBlock())
    return entry;
  emitError(module.getLoc())
      << "expected a function '@" << kEntryName << "' of one block";
  return {};
}

FailureOr<int64_t> ingot::alignedBytes(Operation *op) {
  auto type = cast<MemRefType>(op->getResult(0).getType());
  if (!type.hasStaticShape() || !type.getLayout().isIdentity() ||
      !type.getElementType().isIntOrIndexOrFloat())
    return emitError(op->getLoc())
           << "expected a static, contiguous buffer of scalars, but got "
           << type;
  return static_cast<int64_t>(
      llvm::alignTo(sizeInBytes(type), kBufferAlignment));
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
                        Value source, int64_t offset) {
  return ViewOp::create(builder, loc, type, source,
                        arith::ConstantIndexOp::create(builder, loc, offset));
}

void ingot::replaceWithView(Operation *op, Value memory, int64_t offset) {
  Value buffer = op->getResult(0);
  for (Operation *user : llvm::make_early_inc_range(buffer.getUsers()))
    if (isa<memref::DeallocOp>(user))
      user->erase();
  OpBuilder builder(op);
  buffer.replaceAllUsesWith(
      createView(builder, op->getLoc(), buffer.getType(), memory, offset));
  op->erase();
}
