// The largest or smallest elements along an axis.

#include "Families.h"
#include "Sorting.h"

namespace ingot::importer {

static Outputs buildTopK(const Node &node, TensorBuilder &b) {
  Tensor x = inputOfRank(node, 0, 1);
  int64_t axis = normalizeAxis(node.getInt("axis"), x.rank());
  Dim length = x.dim(axis);
  Dim k = node.opset() < 10 ? Dim(node.getInt("k")) : node.dim(1);
  if (isHuge(k) || !b.require(k) || !b.require(length - k))
    refuse("k is {0}, but axis {1} of the shape {2} has {3}", k, axis,
           listed(x.shape()), counted(length, "element"));

  Ints order = axisRange(0, x.rank());
  std::swap(order[axis], order.back());
  x = b.transpose(x, order);
  llvm::ArrayRef<Dim> outer = x.shape().drop_back();
  Dim rows = product(outer);
  bool wantsLargest = node.getInt("largest", 1);
  Tensor keys = b.map(x, [&](Scalar element) {
    return wantsLargest ? ~sortKey(element) : sortKey(element);
  });
  Tensor positions = lowestPositions(b, b.restate(keys, {rows, length}), k);
  Tensor flat = b.map(positions, b.iota(positions.shape(), 0),
                      [&](Scalar position, Scalar row) {
                        return row * row.likeDim(length) + position;
                      });
  auto restore = [&](Tensor matrix) {
    return b.transpose(b.restate(matrix, joined({outer, k})), order);
  };
  return {restore(b.gather(b.restate(x, x.size()), flat, 0)),
          restore(positions)};
}

void addTopKOps(OpRegistry &ops) { ops.add("TopK", buildTopK); }

} // namespace ingot::importer
