// Det, by Gaussian elimination with partial pivoting. A thread takes a matrix.

#include "Families.h"
#include "ingot/Import/Routine.h"

using namespace mlir;

namespace ingot::importer {

/// Of matrix `m` in `work`, which is overwritten.
static Scalar eliminate(Routine &r, Buffer work, Scalar m, Dim size) {
  Variable determinant = r.variable(r.constant(work.element(), 1));
  r.loop(Dim(0), size, [&](Scalar k) {
    Variable best = r.variable(k);
    r.loop(k + 1.0, size, [&](Scalar i) {
      Scalar x = work.at({m, i, k});
      Scalar isBetter = (abs(x) > abs(work.at({m, *best, k}))) | (x != x);
      best.set(select(isBetter, i, *best));
    });
    r.when(*best != k, [&] {
      determinant.set(-*determinant);
      r.loop(k, size, [&](Scalar j) {
        Scalar displaced = work.at({m, k, j});
        work.set({m, k, j}, work.at({m, *best, j}));
        work.set({m, *best, j}, displaced);
      });
    });
    Scalar pivot = work.at({m, k, k});
    determinant.set(*determinant * pivot);
    r.when(pivot != 0.0, [&] {
      r.loop(k + 1.0, size, [&](Scalar i) {
        Scalar factor = work.at({m, i, k}) / pivot;
        r.loop(k + 1.0, size, [&](Scalar j) {
          work.set({m, i, j}, work.at({m, i, j}) - factor * work.at({m, k, j}));
        });
      });
    });
  });
  return *determinant;
}

static Tensor buildDet(const Node &node, TensorBuilder &b) {
  Tensor x = inputOfRank(node, 0, 2);
  Dim size = x.shape().back();
  if (!b.equate(x.dim(x.rank() - 2), size))
    refuse("{0} has the shape {1}, but its matrices must be square",
           node.describeInput(0), listed(x.shape()));
  ArrayRef<Dim> batch = x.shape().drop_back(2);
  Shape shape = {product(batch), size, size};

  Routine r(b, "determinant");
  Buffer in = r.input(b.restate(x, shape));
  Buffer result = r.output(shape[0], x.element());
  Buffer work = r.temporary(shape, x.element().widened());
  r.parallel(shape, [&](ArrayRef<Scalar> at) { work.set(at, in.at(at)); });
  r.parallel(shape[0],
             [&](Scalar m) { result.set(m, eliminate(r, work, m, size)); });
  return b.restate(r.finish().front(), batch);
}

void addDeterminantOps(OpRegistry &ops) { ops.add("Det", buildDet); }

} // namespace ingot::importer
