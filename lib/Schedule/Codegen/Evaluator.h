// Generates the value of a tensor at a point: a load if the tensor is stored,
// and the stage's body, on scalars or on vectors, if it is inline.

#ifndef INGOT_LIB_SCHEDULE_CODEGEN_EVALUATOR_H
#define INGOT_LIB_SCHEDULE_CODEGEN_EVALUATOR_H

#include "Buffer.h"

namespace ingot {

class Evaluator {
public:
  Evaluator(Emitter &emitter, const Algorithm &algorithm)
      : buffers(algorithm.nodes.size()), emitter(emitter),
        algorithm(algorithm) {}

  mlir::Value element(unsigned id, const Point &point);
  /// The results of a stage that reduces nothing, or a reduction's term.
  Values evaluate(const Node &stage, const Point &loops);

  /// Combines the term at `loops` into `accumulator`, which may be null.
  mlir::Value accumulate(const Node &stage, const Point &loops,
                         mlir::Value accumulator);
  mlir::Value combine(const Node &stage, mlir::Value a, mlir::Value b);
  mlir::Value multiplyAdd(const Node &stage, mlir::Value a, mlir::Value b,
                          mlir::Value accumulator);

  /// Lets readers in the current scope take an element from its register.
  void offer(const Node &stage, const Point &point, mlir::Value value) {
    emitter.remember({&stage, point}, value);
  }

  /// For each node, where it is stored at this place in the code, if it is.
  std::vector<std::optional<Buffer>> buffers;

private:
  class Body;

  mlir::Value loadTransposed(unsigned id, const Point &point);
  mlir::Value tableElement(const Node &table, const Point &point);
  mlir::Value reduceInline(const Node &stage, const Point &point);
  mlir::Value guarded(const Node &stage, const Point &loops, size_t first);

  Emitter &emitter;
  const Algorithm &algorithm;
};

} // namespace ingot

#endif // INGOT_LIB_SCHEDULE_CODEGEN_EVALUATOR_H
