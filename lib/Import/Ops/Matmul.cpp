// Matrix products.

#include "Matmul.h"

#include "Families.h"

using namespace mlir;

namespace ingot::importer {

static Tensor multiply(const Node &node, TensorBuilder &b, Tensor lhs,
                       Tensor rhs) {
  Dim columns = lhs.shape().back(), rows = rhs.dim(rhs.rank() - 2);
  if (!b.equate(columns, rows))
    refuse("cannot multiply {0} of shape {1} by {2} of shape {3}: {4} against "
           "{5}",
           node.describeInput(0), listed(node.input(0).shape()),
           node.describeInput(1), listed(node.input(1).shape()),
           counted(columns, "column"), counted(rows, "row"));
  return b.matmul(lhs, rhs);
}

Tensor multiplyAnyRanks(const Node &node, TensorBuilder &b, Tensor lhs,
                        Tensor rhs) {
  bool isRow = lhs.rank() == 1, isColumn = rhs.rank() == 1;
  if (isColumn)
    rhs = b.reshape(rhs, {rhs.dim(0), 1});
  lhs = b.expandRank(lhs, rhs.rank());
  if (rhs.rank() > 2)
    rhs = b.expandRank(rhs, lhs.rank());

  Tensor product = multiply(node, b, lhs, rhs);
  Shape shape(product.shape());
  if (isRow)
    shape.erase(shape.end() - 2);
  if (isColumn)
    shape.pop_back();
  return b.reshape(product, shape);
}

static Tensor buildMatMul(const Node &node, TensorBuilder &b) {
  Tensor lhs = inputOfRank(node, 0, 1), rhs = inputOfRank(node, 1, 1);
  return multiplyAnyRanks(node, b, lhs, rhs);
}

Tensor scaled(TensorBuilder &b, Tensor x, double factor) {
  if (factor == 1)
    return x;
  return mapInFloat(b, x, [&](Scalar a) { return a * factor; });
}

Tensor inputMatrix(const Node &node, TensorBuilder &b, size_t index,
                   StringRef flag) {
  Tensor x = node.input(index);
  if (x.rank() != 2)
    refuse("{0} has the shape {1}, but must be a matrix",
           node.describeInput(index), listed(x.shape()));
  return node.getInt(flag) ? b.transpose(x, {1, 0}) : x;
}

static Tensor buildGemm(const Node &node, TensorBuilder &b) {
  Tensor lhs = inputMatrix(node, b, 0, "transA");
  Tensor rhs = inputMatrix(node, b, 1, "transB");
  Tensor y = scaled(b, multiply(node, b, lhs, rhs), node.getFloat("alpha"));
  double beta = node.getFloat("beta");
  if (!node.hasInput(2) || beta == 0)
    return y;
  Tensor bias = node.input(2);
  checkBroadcast(node, b, 2, bias, y.shape());
  return b.add(y, scaled(b, bias, beta));
}

void addMatmulOps(OpRegistry &ops) {
  ops.add("Gemm", buildGemm);
  ops.add("MatMul", buildMatMul);
}

} // namespace ingot::importer
