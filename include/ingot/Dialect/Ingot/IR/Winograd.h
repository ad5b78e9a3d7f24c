// The matrices of F(m × m, 3 × 3), by which an m × m tile of a convolution is
// Aᵀ [(G g Gᵀ) ⊙ (Bᵀ d B)] A, for a filter g and an input tile d of P = m + 2.

#ifndef INGOT_DIALECT_INGOT_IR_WINOGRAD_H
#define INGOT_DIALECT_INGOT_IR_WINOGRAD_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace ingot {

/// The extent of a filter on each axis.
inline constexpr int64_t kWinogradTaps = 3;

/// On an op in a kernel: the arithmetic of the model that it stands for, where
/// that is not its own. Rates then compare between algorithms.
inline constexpr llvm::StringLiteral kNominalFlopsAttr = "ingot.nominal_flops";

/// Each in row-major order.
struct WinogradMatrices {
  /// Bᵀ, P × P.
  llvm::ArrayRef<double> input;
  /// G, P × 3.
  llvm::ArrayRef<double> filter;
  /// Aᵀ, m × P.
  llvm::ArrayRef<double> output;
};

/// `tile` is m: 2 or 4.
WinogradMatrices winogradMatrices(int64_t tile);

/// The same, but with G's fractions moved into Aᵀ, for filters that are
/// transformed in every run.
WinogradMatrices rescaledWinogradMatrices(int64_t tile);

} // namespace ingot

#endif // INGOT_DIALECT_INGOT_IR_WINOGRAD_H
