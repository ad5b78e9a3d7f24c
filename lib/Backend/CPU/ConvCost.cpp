// What each convolution algorithm would cost, by the model that also tiles it.

#include "Tiling.h"
#include "ingot/Backend/CPU/Backend.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using llvm::divideCeilSigned;

namespace ingot::cpu {

static double winogradCycles(const Target &target, const ConvShape &conv,
                             int64_t tile, bool isLean = false) {
  return rankTilings(target,
                     WinogradShape{
                         .tile = tile,
                         .batch = conv.batch,
                         .tileRows = divideCeilSigned(conv.output[0], tile),
                         .tileColumns = divideCeilSigned(conv.output[1], tile),
                         .inputChannels = conv.inputChannels,
                         .outputChannels = conv.outputChannels,
                         .isLean = isLean})[0]
      .cycles;
}

static double productCycles(const Target &target, const ConvShape &conv,
                            ConvAlgorithm algorithm) {
  int64_t taps = computeProduct(conv.window);
  // Narrower types are computed on in 32 bits.
  int64_t bytes = std::max<int64_t>(conv.elementBytes, 4);
  GemmShape gemm{.batch = conv.groups,
                 .m = conv.batch * computeProduct(conv.output),
                 .n = conv.outputChannels / conv.groups,
                 .k = taps * conv.inputChannels / conv.groups,
                 .elementBytes = conv.elementBytes,
                 .lanes = target.lanes(bytes),
                 .group = conv.elementBytes == 1 ? target.dot.terms : 1};
  if (algorithm == ConvAlgorithm::Pointwise)
    return rankTilings(target, gemm)[0].cycles;
  if (algorithm == ConvAlgorithm::Im2col) {
    // The column matrix is written a tap at a time, and read back, in a kernel
    // of its own, for which the threads meet once more.
    constexpr double kTapCycles = 2, kKernelCycles = 1000;
    auto matrixBytes = double(gemm.m * gemm.k * gemm.elementBytes);
    return rankTilings(target, gemm)[0].cycles * 1.1 +
           2 * matrixBytes / target.l3BytesPerCycle +
           double(gemm.m * taps) * kTapCycles + kKernelCycles;
  }
  gemm.rowRun = conv.output.back();
  gemm.kStep = gemm.k / conv.window[0];
  gemm.rowElements = std::clamp<int64_t>(
      conv.batch * computeProduct(conv.input) * conv.inputChannels / gemm.m, 1,
      gemm.k);
  gemm.copiesLhs = taps > 1;
  // The two differ in no instruction that counts, so the matrix form wins a
  // tie.
  double tie = algorithm == ConvAlgorithm::Direct ? 1.1 : 1.01;
  return rankTilings(target, gemm)[0].cycles * tie;
}

} // namespace ingot::cpu

double ingot::cpuConvCycles(const Target &target, const ConvShape &conv,
                            ConvAlgorithm algorithm) {
  if (conv.batch * computeProduct(conv.output) * conv.inputChannels *
          conv.outputChannels ==
      0)
    return 0;
  if (algorithm == ConvAlgorithm::Winograd2)
    return cpu::winogradCycles(target, conv, 2);
  if (algorithm == ConvAlgorithm::Winograd4Lean)
    return cpu::winogradCycles(target, conv, 4, /*isLean=*/true);
  if (algorithm == ConvAlgorithm::Winograd4)
    return cpu::winogradCycles(target, conv, 4);
  return cpu::productCycles(target, conv, algorithm);
}
