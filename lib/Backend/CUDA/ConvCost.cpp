// What each convolution algorithm would cost, by the model that also tiles it.

#include "Tiling.h"
#include "ingot/Backend/CUDA/Backend.h"
#include "ingot/Schedule/Alignment.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <numeric>

using namespace mlir;

double ingot::cudaConvCycles(const Target &target, const ConvShape &conv,
                             ConvAlgorithm algorithm) {
  // Winograd's products are not block products, and so are far from the peak.
  constexpr double kWinogradFactor = 16;
  const Gpu &gpu = *target.gpu;
  int64_t bytes = conv.elementBytes, taps = computeProduct(conv.window);
  int64_t pixels = conv.batch * computeProduct(conv.output);
  int64_t inputs = conv.inputChannels / conv.groups;
  int64_t outputs = conv.outputChannels / conv.groups;
  if (pixels * inputs * outputs * taps == 0)
    return 0;
  auto side = [&](int64_t extent, int64_t line) {
    return cuda::GemmSide{.extent = extent,
                          .bytes = bytes,
                          .sourceBytes = bytes,
                          .width = std::gcd(line, kWidestAccess / bytes)};
  };
  cuda::GemmShape gemm{.batch = conv.groups,
                       .terms = taps * inputs,
                       .sides = {side(pixels, inputs), side(outputs, outputs)},
                       .sumBytes = std::max<int64_t>(bytes, 4),
                       .isTensor = bytes == 2,
                       .canSplit = true};
  gemm.sides[0].isPadded = taps > 1;
  double cycles = cuda::rankTilings(gpu, gemm).front().cycles;

  switch (algorithm) {
  case ConvAlgorithm::Pointwise:
    return cycles;
  case ConvAlgorithm::Implicit:
    return cycles * 1.01;
  case ConvAlgorithm::Direct:
    // The same block product, but its terms cannot be split between blocks.
    return cycles * 1.1;
  case ConvAlgorithm::Im2col:
    return cycles * 1.1 + cuda::kLaunchCycles +
           double(2 * pixels * gemm.terms * bytes) / gpu.memoryBytesPerCycle;
  case ConvAlgorithm::Winograd2:
    return cycles * kWinogradFactor * 16 / 36;
  case ConvAlgorithm::Winograd4:
    return cycles * kWinogradFactor * 36 / 144;
  case ConvAlgorithm::Winograd4Lean:
    // The weights take a launch of their own.
    return cycles * kWinogradFactor * 36 / 144 + cuda::kLaunchCycles;
  }
  llvm_unreachable("unknown convolution algorithm");
}
