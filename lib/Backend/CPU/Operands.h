// Brings a product's narrow operands into the form in which its register tile
// reads them: the bytes of a dot product, and quantised weights.

#ifndef INGOT_LIB_BACKEND_CPU_OPERANDS_H
#define INGOT_LIB_BACKEND_CPU_OPERANDS_H

#include "Schedulers.h"

namespace ingot::cpu {

/// How many terms of a product one instruction takes: 1 unless they are bytes.
int64_t groupOf(const Algorithm &algorithm, const Target &target,
                const Node &product);

/// Vectorizes the current stage, a copy of a product's left bytes, along its
/// last loop. A vector takes up to `most` of them, and stays within a `run`.
void scheduleLeftCopy(ScheduleBuilder &schedule, const std::string &loop,
                      int64_t run, int64_t most);

/// Copies the operand `read` of the current stage, `product`, into panels of
/// groups at `site`. The copy becomes the current stage.
void packGroupsAtRunTime(ScheduleBuilder &schedule, const Node &product,
                         unsigned read, int64_t width, int64_t lanes,
                         int64_t group, const std::string &site);

/// An operand that is computed from constants alone, of which the largest holds
/// integers.
class QuantisedWeights {
public:
  static std::optional<QuantisedWeights>
  find(const Algorithm &algorithm, const Node &product, unsigned read);

  /// What the constants take for each element of the operand.
  double bytesPerElement() const;
  /// The width that a panel must divide, or 0.
  int64_t packedWidth() const;
  /// The runs of `loop` over which an element of some constant stays the same,
  /// as a block's scale does; the longest first.
  llvm::SmallVector<int64_t> runsAlong(unsigned loop) const;
  /// Packs the constants along the product's columns.
  void pack(ScheduleBuilder &schedule, int64_t width) const;

private:
  QuantisedWeights(const Algorithm &algorithm, const Node &product,
                   unsigned read)
      : algorithm(algorithm), product(product), read(product.reads[read]),
        accesses(accessesThrough(algorithm, product.reads[read])) {}

  const Algorithm &algorithm;
  const Node &product;
  const Node::Read &read;
  std::vector<Access> accesses;
};

} // namespace ingot::cpu

#endif // INGOT_LIB_BACKEND_CPU_OPERANDS_H
