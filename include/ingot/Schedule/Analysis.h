// Questions that the back ends' schedulers ask of a kernel's algorithm.

#ifndef INGOT_SCHEDULE_ANALYSIS_H
#define INGOT_SCHEDULE_ANALYSIS_H

#include "ingot/Schedule/Algorithm.h"
#include "ingot/Target/Target.h"

namespace ingot {

/// A tensor, and the element of it that some stage's loops read.
struct Access {
  unsigned node;
  mlir::AffineMap map;
};

/// An operand, followed back through the stages that only reindex it.
Access sourceOf(const Algorithm &algorithm, const Node::Read &read);

/// An operand, and all that it reads in turn, as far as the next reduction.
std::vector<Access> accessesThrough(const Algorithm &algorithm,
                                    llvm::ArrayRef<Node::Read> reads);

/// All that a stage reads, directly or through stages that reduce nothing.
std::vector<Access> accessesOf(const Algorithm &algorithm, unsigned stage);

/// Whether `out` has the shape of `stage`, and reads each element of it at the
/// same position alone. Then one tile serves both.
bool isAlignedWithOutput(const Algorithm &algorithm, unsigned stage);

/// How many elements the first step of `loop` moves an access by.
Dim strideOf(const Algorithm &algorithm, const Access &access, unsigned loop);

/// The constants by which `map` divides a value that depends on `loop`, the
/// largest first.
llvm::SmallVector<int64_t> divisorsOf(mlir::AffineMap map, unsigned loop);

/// The loop along which most of what a stage reads is contiguous, if any is.
std::optional<unsigned> contiguousLoop(const Algorithm &algorithm,
                                       unsigned stage);

/// Whether moving along `loop` can take a stage's reads onto padding.
bool meetsPadding(const Algorithm &algorithm, unsigned stage, unsigned loop);

/// The product of the typical extents, and at least 1.
int64_t sizeOf(llvm::ArrayRef<Dim> extents);

/// The typical number of terms that a stage reduces.
int64_t termsOf(const Node &stage);

/// Whether a stage only sums the products of its two reads, which it may widen.
bool isProductOfReads(const Node &stage);

/// Whether a stage sums, in i32, the signed bytes of its one read, or the
/// products of those of its first two.
bool isSumOfBytes(const Node &stage);

/// The K of the tensor cores' instruction for such a stage, or 0 without one.
int64_t tensorDepthOf(const Algorithm &algorithm, const Node &stage,
                      const Gpu &gpu);

/// Whether some stage reads `node` at positions that its body computes.
bool isExtracted(const Algorithm &algorithm, unsigned node);

std::vector<unsigned> reductionsOf(const Algorithm &algorithm);

/// The axes of `out` that index every reduction in place, if the others index
/// none of them.
std::optional<llvm::SmallVector<unsigned>>
keptAxes(const Algorithm &algorithm, llvm::ArrayRef<unsigned> reductions);

/// The first axis from which all of a stage's accesses run on without a gap, up
/// to and including `last`.
unsigned firstMergeableAxis(const Algorithm &algorithm, unsigned id,
                            unsigned last);

/// The size of the fewest equal blocks of at most `limit` that cover `extent`.
int64_t evenBlock(int64_t extent, int64_t limit);

/// The loops of the copy that `cache` makes of an operand. Each is named after
/// the reader's loop, where one loop alone indexes its axis.
std::vector<std::string> loopsOfCopy(const Node &reader, unsigned read);

/// The lanes of a vector of the widest elements that the kernel handles.
int64_t lanesOf(const Algorithm &algorithm, const Target &target);

/// The stages that cost more to compute for each of their readers than to
/// store.
std::vector<unsigned> worthStoring(const Algorithm &algorithm);

} // namespace ingot

#endif // INGOT_SCHEDULE_ANALYSIS_H
