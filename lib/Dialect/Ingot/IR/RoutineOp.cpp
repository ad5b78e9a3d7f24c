#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace ingot {

LogicalResult RoutineOp::verifyRegions() {
  SmallVector<Type> buffers;
  for (TypeRange tensors :
       {TypeRange(getOperandTypes()), TypeRange(getResultTypes())})
    for (Type type : tensors) {
      auto tensor = cast<ShapedType>(type);
      buffers.push_back(
          MemRefType::get(tensor.getShape(), tensor.getElementType()));
    }
  Block &body = *getBody();
  if (!llvm::equal(body.getArgumentTypes(), buffers))
    return emitOpError() << "expected body arguments (" << buffers
                         << "), but got (" << body.getArgumentTypes() << ")";

  for (BlockArgument buffer : body.getArguments()) {
    bool isInput = buffer.getArgNumber() < getNumOperands();
    for (Operation *user : buffer.getUsers()) {
      if (isa<memref::LoadOp>(user) || (!isInput && isa<memref::StoreOp>(user)))
        continue;
      return user->emitOpError()
             << "cannot use a routine's "
             << (isInput ? "input, which is only loaded from"
                         : "result, which is only loaded from and stored to");
    }
  }
  return success();
}

} // namespace ingot
