// Where the elements of a tensor, or of a box within it, are in memory.

#ifndef INGOT_LIB_SCHEDULE_CODEGEN_BUFFER_H
#define INGOT_LIB_SCHEDULE_CODEGEN_BUFFER_H

#include "../Regions.h"
#include "Emitter.h"

namespace ingot {

class Buffer {
public:
  static Buffer ofArgument(Emitter &emitter, const Node &argument);
  /// Makes room for `box` of a stage's result, laid out for the stage's loops.
  static Buffer allocate(Emitter &emitter, const Plan &whole, unsigned id,
                         const Box &box);

  /// The distance of an element from the buffer's start, in elements.
  Index address(IndexSpace &space, const Point &point) const;

  /// A scalar if all lanes of `point` agree, and a vector otherwise.
  mlir::Value load(Emitter &emitter, const Point &point) const;
  void store(Emitter &emitter, const Point &point, mlir::Value value) const;
  void prefetch(Emitter &emitter, const Index &address) const;

private:
  /// Flat. It holds a byte for each `i1`, since a vector of them is packed.
  mlir::Value memory;
  mlir::Type elementType;
  Point origin;
  Shape strides;
  std::optional<Panels> panels;
};

} // namespace ingot

#endif // INGOT_LIB_SCHEDULE_CODEGEN_BUFFER_H
