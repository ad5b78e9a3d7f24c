// Einsum, two operands at a time, each pair as one matrix product:
//
//   bhqd,bhkd->bhqk   is   matmul([b, h, q, d], transpose([b, h, k, d]))

#include "Families.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace ingot::importer {
namespace {

/// A tensor with a label for each axis. The axes under an ellipsis get the
/// labels 1, 2, ... from the last.
struct Labelled {
  Tensor tensor;
  std::string labels;

  Shape extents(StringRef wanted) const {
    Shape shape;
    for (char label : wanted)
      shape.push_back(tensor.dim(labels.find(label)));
    return shape;
  }
};

} // namespace

static std::string filtered(StringRef labels, function_ref<bool(char)> keeps) {
  std::string kept;
  llvm::copy_if(labels, std::back_inserter(kept), keeps);
  return kept;
}

static std::string ellipsisLabels(int64_t count) {
  std::string labels;
  for (; count > 0; --count)
    labels += static_cast<char>(count);
  return labels;
}

static std::string parseTerm(StringRef term, int64_t ellipsisRank) {
  constexpr int64_t kMostUnderEllipsis = 32;
  auto [before, after] = term.split("...");
  std::string letters = (before + after).str();
  if (!llvm::all_of(letters, llvm::isAlpha) ||
      ellipsisRank > kMostUnderEllipsis)
    refuse("the term '{0}' of attribute 'equation' is not valid", term);
  if (!term.contains("..."))
    return letters;
  return (before + ellipsisLabels(ellipsisRank) + after).str();
}

static Tensor arrange(TensorBuilder &b, const Labelled &x, StringRef order) {
  Ints permutation;
  for (char label : order)
    permutation.push_back(x.labels.find(label));
  return b.transpose(x.tensor, permutation);
}

/// Takes the diagonal wherever a label repeats.
static Labelled takeDiagonals(TensorBuilder &b, Labelled x) {
  for (char label : std::string(x.labels)) {
    Ints others, repeats;
    for (auto [axis, each] : llvm::enumerate(x.labels))
      (each == label ? repeats : others).push_back(axis);
    if (repeats.size() == 1)
      continue;
    Tensor moved = b.transpose(x.tensor, joined<int64_t>({others, repeats}));
    ArrayRef<Dim> cube = moved.shape().take_back(repeats.size());
    if (!b.equateAll(cube, Shape(cube.size(), cube.front())))
      refuse("the label '{0}' stands for the extents {1} of one input", label,
             listed(cube));
    Dim step = 0;
    for (Dim stride : contiguousStrides(cube))
      step = step + stride;
    Tensor rows = b.reshape(
        moved, joined({moved.shape().drop_back(cube.size()), product(cube)}));
    Tensor positions = b.map(b.iota(cube.front(), 0),
                             [&](Scalar i) { return i * i.likeDim(step); });
    x = {b.gather(rows, positions, rows.rank() - 1),
         filtered(x.labels, [&](char c) { return c != label; }) + label};
  }
  return x;
}

/// Sums over the axes whose labels are not `needed`.
static Labelled keepOnly(TensorBuilder &b, const Labelled &x,
                         StringRef needed) {
  Ints axes;
  for (auto [axis, label] : llvm::enumerate(x.labels))
    if (!needed.contains(label))
      axes.push_back(axis);
  std::string kept =
      filtered(x.labels, [&](char c) { return needed.contains(c); });
  return {b.reshape(b.reduce(x.tensor, Combiner::Sum, axes), x.extents(kept)),
          kept};
}

static Labelled contract(TensorBuilder &b, Labelled x, Labelled y,
                         const std::string &needed) {
  x = keepOnly(b, x, needed + y.labels);
  y = keepOnly(b, y, needed + x.labels);
  auto in = [](StringRef labels, char c) { return labels.contains(c); };
  std::string batch = filtered(
      x.labels, [&](char c) { return in(y.labels, c) && in(needed, c); });
  std::string depth =
      filtered(x.labels, [&](char c) { return !in(needed, c); });
  std::string rows =
      filtered(x.labels, [&](char c) { return !in(y.labels, c); });
  std::string columns =
      filtered(y.labels, [&](char c) { return !in(x.labels, c); });

  Shape summed = b.broadcastShape(x.extents(depth), y.extents(depth));
  Tensor lhs = b.broadcast(arrange(b, x, batch + rows + depth),
                           joined({x.extents(batch + rows), summed}));
  Tensor rhs =
      b.broadcast(arrange(b, y, batch + depth + columns),
                  joined({y.extents(batch), summed, y.extents(columns)}));
  Tensor result = b.matmul(
      b.reshape(lhs, joined({x.extents(batch), product(x.extents(rows)),
                             product(summed)})),
      b.reshape(rhs, joined({y.extents(batch), product(summed),
                             product(y.extents(columns))})));
  return {b.reshape(result, joined({result.shape().drop_back(2),
                                    x.extents(rows), y.extents(columns)})),
          batch + rows + columns};
}

static Tensor buildEinsum(const Node &node, TensorBuilder &b) {
  std::string equation =
      filtered(node.getString("equation"), [](char c) { return c != ' '; });
  auto [left, right] = StringRef(equation).split("->");
  SmallVector<StringRef> terms;
  left.split(terms, ',');
  if (terms.size() != node.numInputs())
    refuse("attribute 'equation' has {0}, but the node has {1}",
           counted(terms.size(), "term"), counted(node.numInputs(), "input"));

  std::vector<Labelled> operands;
  std::string all;
  int64_t ellipsisRank = 0;
  for (auto [index, term] : llvm::enumerate(terms)) {
    Tensor x = node.input(index);
    int64_t spare = x.rank() - llvm::count_if(term, llvm::isAlpha);
    operands.push_back({b.widen(x), parseTerm(term, spare)});
    if (std::ssize(operands.back().labels) != x.rank())
      refuse("the term '{0}' does not fit {1} of shape {2}", term,
             node.describeInput(index), listed(x.shape()));
    ellipsisRank = std::max(ellipsisRank, spare);
    all += operands.back().labels;
    operands.back() = takeDiagonals(b, operands.back());
  }
  std::string output = parseTerm(right, ellipsisRank);
  if (!StringRef(equation).contains("->")) {
    output = filtered(all, [&](char c) {
      return llvm::isAlpha(c) && llvm::count(all, c) == 1;
    });
    llvm::sort(output);
    output.insert(0, ellipsisLabels(ellipsisRank));
  }
  if (output.find_first_not_of(all) != std::string::npos)
    refuse("the result '{0}' has a label that no input has", right);
  if (llvm::any_of(output, [&](char c) { return llvm::count(output, c) > 1; }))
    refuse("the result '{0}' repeats a label", right);

  Labelled result = operands.front();
  for (size_t i = 1; i < operands.size(); ++i) {
    std::string needed = output;
    for (const Labelled &later : llvm::drop_begin(operands, i + 1))
      needed += later.labels;
    result = contract(b, result, operands[i], needed);
  }
  return b.cast(arrange(b, keepOnly(b, result, output), output),
                node.input(0).element());
}

void addEinsumOps(OpRegistry &ops) { ops.add("Einsum", buildEinsum); }

} // namespace ingot::importer
