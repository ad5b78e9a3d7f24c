#include "ingot/Support/Reshape.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace ingot {

/// The axes that are longer than 1, the first last.
static SmallVector<int64_t> stackOfAxes(ArrayRef<Dim> shape) {
  SmallVector<int64_t> axes;
  for (int64_t axis = std::ssize(shape) - 1; axis >= 0; --axis)
    if (shape[axis] != 1)
      axes.push_back(axis);
  return axes;
}

std::optional<SmallVector<ReshapeRun>> reshapeRuns(ArrayRef<Dim> from,
                                                   ArrayRef<Dim> to) {
  if (product(from) == 0 || product(from) != product(to))
    return std::nullopt;
  SmallVector<int64_t> fromAxes = stackOfAxes(from), toAxes = stackOfAxes(to);
  SmallVector<ReshapeRun> runs;
  while (!fromAxes.empty()) {
    ReshapeRun &run = runs.emplace_back();
    Dim read = 1, written = 1;
    do {
      // If neither divides the other, both will have to grow.
      bool reads = written.exactDiv(read).has_value();
      if ((reads ? fromAxes : toAxes).empty())
        return std::nullopt;
      if (reads)
        read = read * from[run.from.emplace_back(fromAxes.pop_back_val())];
      else
        written = written * to[run.to.emplace_back(toAxes.pop_back_val())];
    } while (read != written);
  }
  return runs;
}

} // namespace ingot
