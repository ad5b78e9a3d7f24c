// Modules, their functions, and launching them.

#include "Driver.h"

#include <cstdio>
#include <cstring>

using namespace simulator;
using namespace simulator::driver;

/// Writes `text` to the log that two of the options describe, if they are
/// there.
static void writeLog(unsigned count, const int *options, void **values,
                     int bufferOption, int sizeOption, const char *text) {
  char *buffer = nullptr;
  void **size = nullptr;
  for (unsigned i = 0; i < count; ++i) {
    if (options[i] == bufferOption)
      buffer = static_cast<char *>(values[i]);
    if (options[i] == sizeOption)
      size = &values[i];
  }
  if (!buffer || !size || !*size)
    return;
  // The size is in the pointer's place, and becomes that of the text.
  std::snprintf(buffer, unsigned(std::bit_cast<uintptr_t>(*size)), "%s", text);
  uintptr_t length = std::strlen(buffer);
  std::memcpy(size, &length, sizeof length);
}

static std::unique_ptr<Module> compile(const char *ptx) {
  auto module = Module::parse(ptx);
  if (module->computeCapability() > deviceCapability())
    throw Fault(
        Fault::InvalidPtx,
        "the module is for sm_" + std::to_string(module->computeCapability()) +
            ", but the device is sm_" + std::to_string(deviceCapability()));
  return module;
}

int cuModuleLoadDataEx(CUmodule *handle, const void *image, unsigned count,
                       int *options, void **values) {
  return callInContext(__func__, [&](Context &context) {
    require(handle && image && (!count || (options && values)),
            CUDA_ERROR_INVALID_VALUE, "a pointer is null");
    for (unsigned i = 0; i < count; ++i)
      require(options[i] >= CU_JIT_INFO_LOG_BUFFER &&
                  options[i] <= CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
              CUDA_ERROR_NOT_SUPPORTED, "only the logs' options are simulated");
    std::string error;
    try {
      *handle = context.modules.add(compile(static_cast<const char *>(image)));
    } catch (const Fault &fault) {
      error = fault.what();
    }
    writeLog(count, options, values, CU_JIT_INFO_LOG_BUFFER,
             CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
    writeLog(count, options, values, CU_JIT_ERROR_LOG_BUFFER,
             CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, error.c_str());
    require(error.empty(), CUDA_ERROR_INVALID_PTX, error.c_str());
  });
}

int cuModuleUnload(CUmodule handle) {
  return callInContext(__func__, [&](Context &context) {
    context.finishAll();
    context.modules.remove(handle);
    std::erase_if(context.functions, [](const auto &entry) {
      return entry.second->module.expired();
    });
  });
}

int cuModuleGetFunction(CUfunction *handle, CUmodule moduleHandle,
                        const char *name) {
  return callInContext(__func__, [&](Context &context) {
    require(handle && name, CUDA_ERROR_INVALID_VALUE, "a pointer is null");
    auto module = context.modules.get(moduleHandle);
    const Kernel *kernel = module->find(name);
    require(kernel, CUDA_ERROR_NOT_FOUND, "the module has no such entry");
    for (const auto &[known, function] : context.functions)
      if (function->kernel == kernel) {
        *handle = known;
        return;
      }
    size_t fixed = kernel->staticSharedBytes();
    require(fixed <= kDefaultSharedBytes, CUDA_ERROR_INVALID_PTX,
            "the entry has more than 48 KB of static shared memory");
    *handle = context.functions.add(std::make_shared<Function>(
        name, module, kernel, kDefaultSharedBytes - fixed));
  });
}

int cuFuncSetAttribute(CUfunction handle, int attribute, int value) {
  return callInContext(__func__, [&](Context &context) {
    Function &function = *context.functions.get(handle);
    if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)
      return require(value >= -1 && value <= 100, CUDA_ERROR_INVALID_VALUE,
                     "the carveout is not a percentage");
    require(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
            CUDA_ERROR_NOT_SUPPORTED, "the attribute is not simulated");
    require(value >= 0 && value + function.kernel->staticSharedBytes() <=
                              maxSharedBytes(),
            CUDA_ERROR_INVALID_VALUE,
            "the device has less shared memory for a block");
    function.dynamicSharedLimit = value;
  });
}

static uint64_t volume(const std::array<uint32_t, 3> &extents) {
  return uint64_t(extents[0]) * extents[1] * extents[2];
}

static void checkShape(const Launch &launch, const Function &function) {
  const auto &grid = launch.grid, &block = launch.block;
  require(grid[0] <= INT32_MAX && grid[1] <= 65535 && grid[2] <= 65535 &&
              volume(grid) > 0,
          CUDA_ERROR_INVALID_VALUE, "the grid is empty or too large");
  require(block[0] <= 1024 && block[1] <= 1024 && block[2] <= 64 &&
              volume(block) > 0 && volume(block) <= 1024,
          CUDA_ERROR_INVALID_VALUE, "the block is empty or too large");
  require(launch.dynamicSharedBytes <= function.dynamicSharedLimit,
          CUDA_ERROR_INVALID_VALUE,
          "more shared memory than cuFuncSetAttribute has allowed");
}

static void run(const Function &function, const Launch &launch,
                const Context &context) {
  if (function.module.expired())
    throw Fault(Fault::Other, function.name + ": its module was unloaded");
  Counts counts = function.kernel->run(launch, context.memory);
  if (auto &launches = state().launches)
    launches->push_back(
        {function.name, volume(launch.grid), volume(launch.block),
         launch.dynamicSharedBytes + function.kernel->staticSharedBytes(),
         counts});
}

int cuLaunchKernel(CUfunction handle, unsigned gridX, unsigned gridY,
                   unsigned gridZ, unsigned blockX, unsigned blockY,
                   unsigned blockZ, unsigned sharedBytes, CUstream stream,
                   void **parameters, void **extra) {
  return callInContext(__func__, [&](Context &context) {
    require(!extra, CUDA_ERROR_NOT_SUPPORTED, "`extra` is not simulated");
    auto function = context.functions.get(handle);
    Launch launch{{gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes};
    checkShape(launch, *function);
    launch.findsGlobalRaces = setting("INGOT_SIM_GLOBAL_RACES", 0) != 0;
    for (size_t bytes : function->kernel->parameterBytes()) {
      require(parameters && *parameters, CUDA_ERROR_INVALID_VALUE,
              "a parameter is missing");
      const char *value = static_cast<const char *>(*parameters++);
      launch.parameters.emplace_back(value, value + bytes);
    }
    context.enqueue(*context.stream(stream),
                    [function, launch = std::move(launch), &context] {
                      run(*function, launch, context);
                    });
  });
}
