// What a model may ask of the compiler. docs/limits.md says what happens past
// each limit, and a test holds that page to these numbers.

#ifndef INGOT_SUPPORT_LIMITS_H
#define INGOT_SUPPORT_LIMITS_H

#include "ingot/Support/Dim.h"

namespace ingot::limits {

inline constexpr int64_t kRank = 32;
/// Of one tensor. Extents of 0 count as 1, so that no stride overflows.
inline constexpr int64_t kElements = int64_t{1} << 40;
/// Of all ops together. No sum of sizes or of operations can then overflow.
inline constexpr int64_t kSteps = int64_t{1} << 56;
/// The factors in an extent, and the terms in a tensor's size.
inline constexpr int64_t kExpression = 4096;

/// With every function inlined.
inline constexpr int64_t kNodes = 500'000;
/// Bodies are built more than once: this many nodes, and so many for each node.
inline constexpr int64_t kRebuiltNodes = 100'000;
inline constexpr int64_t kRebuildsPerNode = 16;
/// Subgraphs and functions inside each other.
inline constexpr int64_t kNesting = 64;
/// Brackets inside each other, in a text.
inline constexpr int64_t kBrackets = 256;
/// A list that takes an op or a symbol for each entry, or a loop's turns.
inline constexpr int64_t kUnrolled = 4096;
/// The elements of an operand that is read at compile time.
inline constexpr int64_t kOperandElements = int64_t{1} << 20;

/// Of one tensor that is computed from constants alone.
inline constexpr int64_t kConstantBytes = int64_t{1} << 36;
/// A fill, a range or a table with more elements is left to run time.
inline constexpr int64_t kTableElements = int64_t{1} << 22;
/// Of all the constants that are stored, though the file does not hold them.
inline constexpr int64_t kTableBytes = int64_t{1} << 29;
/// Sparse tensors may take this much more for each byte of their values.
inline constexpr int64_t kSparseGrowth = 256;

/// Folding has these, and so much more for each byte of the model's weights.
inline constexpr int64_t kFoldedBytes = int64_t{1} << 28;
inline constexpr int64_t kFoldedBytesPerByte = 32;
inline constexpr int64_t kFoldedSteps = int64_t{1} << 30;
inline constexpr int64_t kFoldedStepsPerByte = 128;
/// Compiled to find operands while importing, and one more for each node.
inline constexpr int64_t kEvaluatedOps = 4096;

/// The factors in `dim`, nested ones too. Counting stops past `kExpression`.
int64_t countFactors(Dim dim);
/// The largest magnitude among the constant and the coefficients.
uint64_t largestCoefficient(Dim dim);

/// Why no tensor may have `shape`, if none may. It follows the tensor's name.
std::optional<std::string> checkShape(llvm::ArrayRef<Dim> shape);
/// Why a recursive parser must not see `text`, if it must not. `comment` starts
/// one that ends with its line.
std::optional<std::string> checkBrackets(llvm::StringRef text,
                                         llvm::StringRef comment);

} // namespace ingot::limits

#endif // INGOT_SUPPORT_LIMITS_H
