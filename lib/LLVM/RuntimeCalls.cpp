#include "ingot/LLVM/RuntimeCalls.h"

#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"

using namespace mlir;
using namespace ingot;

Value ingot::contextOf(Operation *op) {
  auto function = op->getParentOfType<func::FuncOp>();
  if (function && function.getNumArguments() > 0 &&
      function.getArgAttr(0, kContextAttr))
    return function.getArgument(0);
  emitError(op->getLoc()) << "'" << op->getName()
                          << "' needs the context that ingot-bind-entry passes";
  return {};
}

RuntimeCalls::RuntimeCalls(ModuleOp module)
    : table(module), converter(module.getContext()) {}

Type RuntimeCalls::pointerType() const {
  return LLVM::LLVMPointerType::get(&converter.getContext());
}

LLVM::LLVMFuncOp RuntimeCalls::declare(const Twine &name, Type result,
                                       TypeRange parameters) {
  OpBuilder detached(result.getContext());
  StringAttr symbol = detached.getStringAttr(name);
  auto function = table.lookup<LLVM::LLVMFuncOp>(symbol);
  if (!function) {
    function = LLVM::LLVMFuncOp::create(
        detached, detached.getUnknownLoc(), symbol,
        LLVM::LLVMFunctionType::get(result, llvm::to_vector(parameters)));
    table.insert(function);
  }
  return function;
}

LLVM::LLVMFuncOp RuntimeCalls::call(ImplicitLocOpBuilder &b, const Twine &name,
                                    ValueRange operands) {
  LLVM::LLVMFuncOp function =
      declare(name, b.getType<LLVM::LLVMVoidType>(), operands.getTypes());
  LLVM::CallOp::create(b, function, operands);
  return function;
}

LLVM::GlobalOp RuntimeCalls::defineText(Location loc, StringRef name,
                                        StringRef text) {
  OpBuilder b(loc.getContext());
  auto global = LLVM::GlobalOp::create(
      b, loc, LLVM::LLVMArrayType::get(b.getI8Type(), text.size() + 1),
      /*isConstant=*/true, LLVM::Linkage::Private, name,
      b.getStringAttr(text.str() + '\0'));
  table.insert(global);
  return global;
}

/// The conversion to the LLVM dialect cancels these casts.
static Value castTo(ImplicitLocOpBuilder &b, Value value, Type type) {
  if (value.getType() == type)
    return value;
  return UnrealizedConversionCastOp::create(b, type, value).getResult(0);
}

static bool isBare(Type type) {
  auto buffer = dyn_cast<MemRefType>(type);
  return buffer && LLVMTypeConverter::canConvertToBarePtr(buffer);
}

Type RuntimeCalls::plainType(Type type) const {
  return isBare(type) ? pointerType() : converter.convertType(type);
}

Value RuntimeCalls::toPlain(ImplicitLocOpBuilder &b, Value value) const {
  Value converted = castTo(b, value, converter.convertType(value.getType()));
  if (!isBare(value.getType()))
    return converted;
  return MemRefDescriptor(converted).alignedPtr(b, b.getLoc());
}

Value RuntimeCalls::fromPlain(ImplicitLocOpBuilder &b, Value plain,
                              Type type) const {
  if (isBare(type))
    plain = MemRefDescriptor::fromStaticShape(b, b.getLoc(), converter,
                                              cast<MemRefType>(type), plain);
  return castTo(b, plain, type);
}
