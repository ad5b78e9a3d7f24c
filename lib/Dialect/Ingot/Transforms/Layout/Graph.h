// A function as the choice of layouts sees it: ops and the tensors between
// them. Constants are left out, since they can have any order for free. So are
// transposes: a transposed tensor is the same tensor under other axis numbers.

#ifndef INGOT_LIB_TRANSFORMS_LAYOUT_GRAPH_H
#define INGOT_LIB_TRANSFORMS_LAYOUT_GRAPH_H

#include "Orders.h"

#include <vector>

namespace ingot::layout {

/// An operand or a result of a node.
struct Port {
  /// Absent for a constant, and for what is no ranked tensor.
  std::optional<unsigned> tensor;
  /// Axis `i` of the op's value is axis `axes[i]` of the tensor.
  AxisOrder axes;
  /// Null for a result.
  mlir::OpOperand *use = nullptr;

  AxisOrder toTensor(const AxisOrder &order) const {
    return mlir::applyPermutation(axes, order);
  }
  AxisOrder fromTensor(const AxisOrder &order) const {
    return mlir::applyPermutation(mlir::invertPermutationVector(axes), order);
  }
};

struct Node {
  /// Null for the node whose results are the function's arguments.
  mlir::Operation *op = nullptr;
  /// Null if the layout is not open to choice.
  LayoutOpInterface movable;
  /// Whether `op` is a reshape whose users' weights can absorb its order.
  bool flattens = false;
  llvm::SmallVector<Port, 3> ports;
  /// The choice so far.
  OpLayout layout;

  std::optional<OpLayout> layoutFor(unsigned port, const AxisOrder &order);
};

struct PortRef {
  unsigned node, port;
};

struct Tensor {
  mlir::Value value;
  /// The type that `value` had to begin with, to whose axes orders refer.
  mlir::RankedTensorType type;
  /// The producer's, and then the users'.
  llvm::SmallVector<PortRef, 2> ports;
};

struct Graph {
  /// Gives each node the layout that it has, or the one that it requires.
  explicit Graph(mlir::Block &block);

  /// The order in which a port has its tensor, in the choice so far.
  AxisOrder orderAt(PortRef ref) const;

  /// In the block's order.
  std::vector<Node> nodes;
  std::vector<Tensor> tensors;
  /// The transposes that ports look through.
  std::vector<mlir::Operation *> transposes;
};

/// Changes the nodes' layouts so that the fewest bytes are transposed. With
/// `avoidSlow`, no node stays in a layout that it calls slow.
void chooseLayouts(Graph &graph, bool avoidSlow);

} // namespace ingot::layout

#endif // INGOT_LIB_TRANSFORMS_LAYOUT_GRAPH_H
