// What the three parts of the matrix product's scheduler share.

#ifndef INGOT_LIB_BACKEND_CPU_CONTRACTION_H
#define INGOT_LIB_BACKEND_CPU_CONTRACTION_H

#include "Operands.h"
#include "Tiling.h"

namespace ingot::cpu {

class ContractionScheduler {
public:
  ContractionScheduler(const Algorithm &algorithm, const Target &target,
                       unsigned id);

  std::vector<std::string> write(const GemmTiling &tiling) const;

  GemmShape shape;

private:
  /// A reduced loop with fewer iterations is unrolled.
  static constexpr int64_t kShortLoop = 8;
  /// So few rows do not repay a pass of their own over a panel.
  static constexpr int64_t kFewRows = 4;

  const Node &node(const Access &access) const {
    return algorithm.nodes[access.node];
  }
  bool isGrouped() const { return shape.group > 1; }

  // ContractionShape.cpp
  bool isFarApart(const Access &operand) const;
  bool splitsGroups(const Access &operand) const;
  void findColumns();
  void findRows();
  void findReduction();

  // ContractionOperands.cpp
  void placeOperands(ScheduleBuilder &schedule, const GemmTiling &tiling,
                     const std::string &host) const;
  void placeBroadcast(ScheduleBuilder &schedule) const;
  void placeLeftBytes(ScheduleBuilder &schedule) const;
  void dequantisePanel(ScheduleBuilder &schedule, int64_t width,
                       const std::string &site) const;
  void sumPanel(ScheduleBuilder &schedule, const std::string &host) const;

  Names splitReduction(ScheduleBuilder &schedule, const GemmTiling &tiling,
                       Names &unrolled) const;
  std::string fuseRows(ScheduleBuilder &schedule, const Node &of) const {
    return fuseAll(schedule,
                   llvm::ArrayRef(of.loops).slice(rowBegin, rowEnd - rowBegin),
                   "mr");
  }
  Names batchLoops(const Node &of) const {
    Names loops;
    for (unsigned axis = 0; axis < column; ++axis)
      if ((axis < rowBegin || axis >= rowEnd) && axis != stacked)
        loops.push_back(of.loops[axis]);
    return loops;
  }

  const Algorithm &algorithm;
  const Target &target;
  const Node &stage;
  unsigned column, panelRead;
  Access panel, broadcast;
  std::optional<QuantisedWeights> weights;
  bool isAligned, cachesLhs = false;
  unsigned rowBegin = 0, rowEnd = 0;
  std::optional<unsigned> stacked;
  /// The sizes that cut the first reduced loop into a window's axes.
  llvm::SmallVector<int64_t> windowCuts;
};

} // namespace ingot::cpu

#endif // INGOT_LIB_BACKEND_CPU_CONTRACTION_H
