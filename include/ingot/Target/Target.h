// A description of the hardware that a model is compiled for. Passes read
// these numbers and never ask which architecture they belong to.

#ifndef INGOT_TARGET_TARGET_H
#define INGOT_TARGET_TARGET_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <cstdint>
#include <string>
#include <vector>

namespace mlir {
class Operation;
} // namespace mlir

namespace ingot {

/// The module attribute that names the target. Without it, it is "host".
inline constexpr llvm::StringLiteral kTargetAttr = "ingot.target";

struct Target {
  /// What `lookup` turns into this target.
  std::string name;
  /// LLVM's names: the triple, the CPU, and features such as "+avx2".
  std::string triple;
  std::string cpu;
  std::vector<std::string> features;
  /// "sse4.2", "avx2", "avx512" or "neon": the dispatch key of the target.
  std::string instructionSet;

  int64_t vectorBytes = 16;
  int64_t vectorRegisters = 16;
  /// Without a fused multiply-add, each product needs a register of its own.
  bool hasFma = false;
  /// Vector multiply-adds, and vector loads, that start in one cycle.
  double fmaPerCycle = 2;
  double loadsPerCycle = 2;
  /// Cycles from one multiply-add to the next on the same accumulator.
  int64_t fmaLatency = 4;

  /// The data caches that one core has to itself.
  int64_t l1Bytes = 32 << 10;
  int64_t l2Bytes = 512 << 10;
  /// What a core can count on of the cache that it shares.
  int64_t l3Bytes = 8 << 20;
  /// What one core reads in a cycle from each level beyond L1.
  double l2BytesPerCycle = 32;
  double l3BytesPerCycle = 16;
  double memoryBytesPerCycle = 6;

  int64_t lanes(int64_t elementBytes) const {
    return vectorBytes / elementBytes;
  }

  /// Accepts "host", "aarch64", an x86-64 level or an LLVM CPU name.
  static llvm::Expected<const Target &> lookup(llvm::StringRef name);

  /// The target named by the module around `op`, which its verifier checked.
  static const Target &of(mlir::Operation *op);
};

} // namespace ingot

#endif // INGOT_TARGET_TARGET_H
