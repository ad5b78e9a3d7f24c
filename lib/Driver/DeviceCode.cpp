#include "DeviceCode.h"

#include "Machine.h"
#include "Optimize.h"
#include "ingot/NVVM/Passes.h"
#include "ingot/Support/Blame.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/IR/Module.h"

using namespace mlir;

namespace ingot {

/// How many parameters of 8 bytes a kernel can take, before PTX 8.1 and since.
constexpr unsigned kOldMaxParameters = 4096 / 8, kMaxParameters = 32764 / 8;

/// The first version of PTX that has the architecture, its tensor cores and
/// room for the parameters. A driver refuses a version newer than itself.
static StringRef ptxFeature(gpu::GPUModuleOp device, const Gpu &gpu) {
  for (auto function : device.getOps<LLVM::LLVMFuncOp>())
    if (function.getNumArguments() > kOldMaxParameters)
      return "+ptx81";
  if (gpu.computeCapability < 80)
    return "+ptx65";
  if (gpu.computeCapability < 86)
    return "+ptx70";
  return gpu.computeCapability < 89 ? "+ptx71" : "+ptx78";
}

static std::unique_ptr<llvm::TargetMachine>
deviceMachine(gpu::GPUModuleOp device) {
  const Target &target = Target::of(device->getParentOfType<ModuleOp>());
  return makeMachine("nvptx64-nvidia-cuda", target.instructionSet,
                     ptxFeature(device, *target.gpu));
}

static gpu::GPUModuleOp findDevice(ModuleOp module) {
  auto device = module.lookupSymbol<gpu::GPUModuleOp>(kDeviceModuleName);
  if (!device)
    emitError(module.getLoc())
        << "expected the gpu.module '@" << kDeviceModuleName
        << "', as the llvm stage leaves it";
  return device;
}

static FailureOr<std::vector<DeviceFunction>>
listFunctions(gpu::GPUModuleOp device) {
  std::vector<DeviceFunction> functions;
  for (auto function : device.getOps<LLVM::LLVMFuncOp>()) {
    auto threads = function->getAttrOfType<DenseI32ArrayAttr>(
        NVVM::NVVMDialect::getReqntidAttrName());
    if (!threads)
      return emitError(function.getLoc())
             << "expected '@" << function.getName()
             << "' to be a kernel with a number of threads";
    if (function.getNumArguments() > kMaxParameters)
      return emitRefusal(function.getLoc())
             << "kernel " << function.getName() << " needs "
             << function.getNumArguments()
             << " tensors and extents, but a GPU takes at most "
             << kMaxParameters << "; split the node that has so many inputs";
    auto shared = function->getAttrOfType<IntegerAttr>(kSharedBytesAttr);
    functions.push_back(
        {function.getName().str(), threads[0], shared ? shared.getInt() : 0});
  }
  return functions;
}

/// Repeats a loop's pragma on its function. With only the loop's own, ptxas
/// 13.0 still unrolls some loops.
static std::string hoistPragmas(StringRef ptx) {
  constexpr StringLiteral kPragma = ".pragma \"nounroll\";", kOpening = "\n{\n";
  std::string result;
  for (size_t at; (at = ptx.find(kOpening)) != StringRef::npos;) {
    result += ptx.take_front(at);
    ptx = ptx.drop_front(at + kOpening.size());
    if (ptx.split(kOpening).first.contains(kPragma))
      result += "\n" + kPragma.str();
    result += kOpening;
  }
  return result + ptx.str();
}

FailureOr<DeviceCode> generateDeviceCode(ModuleOp module) {
  gpu::GPUModuleOp device = findDevice(module);
  if (!device)
    return failure();
  FailureOr<std::vector<DeviceFunction>> functions = listFunctions(device);
  if (failed(functions))
    return failure();
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  std::unique_ptr<llvm::TargetMachine> machine = deviceMachine(device);
  std::unique_ptr<llvm::Module> code = translateFor(*machine, device, context);
  if (!code)
    return failure();

  DeviceCode result{hoistPragmas(emitCode(*code, *machine,
                                          llvm::CodeGenFileType::AssemblyFile)),
                    std::move(*functions)};
  // Instruction selection may itself resort to a library.
  if (size_t at = result.ptx.find(".extern .func"); at != std::string::npos)
    return emitError(module.getLoc())
           << "the PTX needs a function that the driver lacks: "
           << StringRef(result.ptx).substr(at).split('\n').first;
  if (auto failures = module->getAttrOfType<ArrayAttr>(kFailuresAttr))
    for (Attribute message : failures) {
      auto text = dyn_cast<StringAttr>(message);
      result.failures.push_back(text ? text.str() : "");
    }
  return result;
}

FailureOr<std::string> generateDeviceLlvmIr(ModuleOp module) {
  gpu::GPUModuleOp device = findDevice(module);
  if (!device)
    return failure();
  llvm::LLVMContext context;
  std::unique_ptr<llvm::TargetMachine> machine = deviceMachine(device);
  std::unique_ptr<llvm::Module> code = translateFor(*machine, device, context);
  if (!code)
    return failure();
  return printOptimized(*code, *machine);
}

} // namespace ingot
