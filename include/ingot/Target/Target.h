// A description of the hardware that a model is compiled for. Passes read
// these numbers and never ask which architecture they belong to.

#ifndef INGOT_TARGET_TARGET_H
#define INGOT_TARGET_TARGET_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mlir {
class Operation;
} // namespace mlir

namespace ingot {

/// The module attribute that names the target. Without it, it is "host".
inline constexpr llvm::StringLiteral kTargetAttr = "ingot.target";

/// What a GPU has that a CPU lacks. The counts and rates are those of a typical
/// chip of the architecture, and only guide choices.
struct Gpu {
  /// 80 for sm_80. The code runs on any device that is not older.
  int64_t computeCapability = 0;

  int64_t warpThreads = 32;
  int64_t maxBlockThreads = 1024;
  /// What a block can have on every device that runs the code.
  int64_t maxSharedBytes = 48 << 10;
  /// Whether a copy into shared memory can bypass the registers.
  bool hasAsyncCopy = false;
  /// The K of the tensor cores' 16×8×K product for each type, or 0 without one.
  int64_t f16Depth = 0, bf16Depth = 0, tf32Depth = 0;

  int64_t multiprocessors = 1;
  /// What the blocks on one multiprocessor share.
  int64_t residentThreads = 1024, residentSharedBytes = 64 << 10,
          residentRegisters = 64 << 10;
  /// Multiply-adds that one multiprocessor starts in a cycle: in f32, and on
  /// its tensor cores in 16 bits. tf32 runs at half of that.
  double fmaPerCycle = 64, tensorFmaPerCycle = 512;
  /// What the whole chip reads in a cycle.
  double l2BytesPerCycle = 1024, memoryBytesPerCycle = 256;
};

/// The instruction that gives each i32 lane the exact sum of a few adjacent
/// products of narrow integers.
struct DotProduct {
  /// LLVM's intrinsic for a whole vector. Empty if plain arithmetic serves.
  std::string intrinsic;
  /// The products in a lane. Each factor is 4 / terms bytes wide.
  int64_t terms = 1;
  /// Whether it reads its left factors as unsigned.
  bool isLeftUnsigned = false;
  /// Whether its first operand is an accumulator. Without one, each sum needs a
  /// register of its own.
  bool accumulates = true;
  /// How many start in one cycle.
  double perCycle = 2;
};

struct Target {
  /// What `lookup` turns into this target.
  std::string name;
  /// LLVM's names: the triple, the CPU, and features such as "+avx2".
  std::string triple;
  std::string cpu;
  std::vector<std::string> features;
  /// The target's dispatch keys: "cpu" or "cuda"; and "sse4.2", "avx2",
  /// "avx512", "neon" or the likes of "sm_80".
  std::string backend = "cpu";
  std::string instructionSet;

  /// If it is present, kernels run on it. The triple, the CPU and the features
  /// are then those of the host that launches them.
  std::optional<Gpu> gpu;

  int64_t vectorBytes = 16;
  int64_t vectorRegisters = 16;
  /// Without a fused multiply-add, each product needs a register of its own.
  bool hasFma = false;
  /// Vector multiply-adds, and vector loads, that start in one cycle.
  double fmaPerCycle = 2;
  double loadsPerCycle = 2;
  /// Cycles from one multiply-add to the next on the same accumulator.
  int64_t fmaLatency = 4;
  DotProduct dot;

  int64_t lineBytes = 64;
  /// The data caches that one core has to itself.
  int64_t l1Bytes = 32 << 10;
  int64_t l2Bytes = 512 << 10;
  /// What a core can count on of the cache that it shares.
  int64_t l3Bytes = 8 << 20;
  /// What one core reads in a cycle from each level beyond L1.
  double l2BytesPerCycle = 32;
  double l3BytesPerCycle = 16;
  double memoryBytesPerCycle = 6;
  /// How many pages a core must read side by side to reach that rate.
  int64_t prefetchStreams = 1;

  int64_t lanes(int64_t elementBytes) const {
    return vectorBytes / elementBytes;
  }

  /// Accepts "host", "aarch64", an x86-64 level, an LLVM CPU name, or the likes
  /// of "cuda:sm_80".
  static llvm::Expected<const Target &> lookup(llvm::StringRef name);

  /// The target named by the module around `op`, which its verifier checked.
  static const Target &of(mlir::Operation *op);
};

} // namespace ingot

#endif // INGOT_TARGET_TARGET_H
