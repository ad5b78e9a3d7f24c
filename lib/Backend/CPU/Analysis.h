// Questions that the schedulers ask of a kernel's algorithm.

#ifndef INGOT_LIB_BACKEND_CPU_ANALYSIS_H
#define INGOT_LIB_BACKEND_CPU_ANALYSIS_H

#include "ingot/Schedule/Algorithm.h"
#include "ingot/Target/Target.h"

namespace ingot::cpu {

/// A tensor, and the element of it that some stage's loops read.
struct Access {
  unsigned node;
  mlir::AffineMap map;
};

/// An operand, followed back through the stages that only reindex it.
Access sourceOf(const Algorithm &algorithm, const Node::Read &read);

/// All that a stage reads, directly or through stages that reduce nothing.
std::vector<Access> accessesOf(const Algorithm &algorithm, unsigned stage);

/// Whether `out` has the shape of `stage`, and reads each element of it at the
/// same position alone. Then one tile serves both.
bool isAlignedWithOutput(const Algorithm &algorithm, unsigned stage);

/// How many elements the first step of `loop` moves an access by.
int64_t strideOf(const Algorithm &algorithm, const Access &access,
                 unsigned loop);

/// The constants by which `map` divides a value that depends on `loop`, the
/// largest first.
llvm::SmallVector<int64_t> divisorsOf(mlir::AffineMap map, unsigned loop);

/// The loop along which most of what a stage reads is contiguous, if any is.
std::optional<unsigned> contiguousLoop(const Algorithm &algorithm,
                                       unsigned stage);

/// Whether moving along `loop` can take a stage's reads onto padding.
bool meetsPadding(const Algorithm &algorithm, unsigned stage, unsigned loop);

std::vector<unsigned> reductionsOf(const Algorithm &algorithm);

/// The lanes of a vector of the widest elements that the kernel handles.
int64_t lanesOf(const Algorithm &algorithm, const Target &target);

/// About how many instructions an element of a stage's own body takes.
int64_t bodyCost(const Node &stage);

} // namespace ingot::cpu

#endif // INGOT_LIB_BACKEND_CPU_ANALYSIS_H
