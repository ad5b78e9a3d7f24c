// TfIdfVectorizer on integers. Each n-gram of the pool is compared with each
// position of a row, for each distance d between its tokens:
//
//   count[k] = sum over p and d of all(x[p + i * d] == gram[k][i] for i < n)

#include "Families.h"

using namespace mlir;

namespace ingot::importer {

/// How often each of `grams`, [1, count, n], is in each of `rows`, [batch,
/// length, 1], with its tokens `distance` apart. It is [batch, 1, count].
static Tensor countAt(TensorBuilder &b, Tensor rows, Tensor grams,
                      int64_t distance) {
  int64_t n = grams.dim(2).getStatic(), span = (n - 1) * distance;
  Dim length = rows.dim(1);
  Tensor padded = padWith(b, rows, {0, 0, 0}, {0, span, 0},
                          b.opBuilder().getI64IntegerAttr(0));
  Tensor matches = b.map(b.iota(rows.shape(), 1), [&](Scalar position) {
    return position < position.likeDim(length - span);
  });
  for (int64_t i = 0; i < n; ++i)
    matches = b.map(matches, b.slice(padded, 1, i * distance, length),
                    b.reshape(b.slice(grams, 2, i, 1), {1, 1, grams.dim(1)}),
                    [](Scalar before, Scalar token, Scalar wanted) {
                      return before & (token == wanted);
                    });
  return b.reduce(b.cast(matches, b.float32()), Combiner::Sum, {1});
}

/// The count of each n-gram of the pool, in its order along the last axis.
static SmallVector<Tensor> countGrams(const Node &node, TensorBuilder &b,
                                      Tensor rows) {
  constexpr int64_t kMostSkips = 64;
  int64_t skips = node.getInt("max_skip_count");
  if (skips < 0 || skips > kMostSkips)
    refuse("attribute 'max_skip_count' is {0}, but must be from 0 to {1}",
           skips, kMostSkips);
  ArrayRef<int64_t> pool = node.getInts("pool_int64s");
  Ints starts(node.getInts("ngram_counts"));
  starts.push_back(std::ssize(pool));
  if (starts.front() < 0 || !llvm::is_sorted(starts))
    refuse("attribute 'ngram_counts' must hold rising positions in the pool");

  SmallVector<Tensor> counts;
  for (int64_t n = 1; n < std::ssize(starts); ++n) {
    ArrayRef<int64_t> tokens = pool.take_front(starts[n]).slice(starts[n - 1]);
    int64_t count = std::ssize(tokens) / n;
    if (count * n != std::ssize(tokens))
      refuse("the pool has {0} for its {1}-grams, which is no multiple of {1}",
             counted(tokens.size(), "token"), n);
    if (count == 0)
      continue;
    Tensor total = b.splat({rows.dim(0), 1, count}, b.float32(), 0);
    Tensor grams = b.integers({1, count, n}, tokens);
    if (n >= node.getInt("min_gram_length") &&
        n <= node.getInt("max_gram_length"))
      for (int64_t skip = 0; skip <= (n == 1 ? 0 : skips); ++skip)
        total = b.add(total, countAt(b, rows, grams, skip + 1));
    counts.push_back(total);
  }
  return counts;
}

/// Adds each count into the column that `ngram_indexes` gives it.
static Tensor placeCounts(const Node &node, TensorBuilder &b, Dim batch,
                          SmallVector<Tensor> counts) {
  constexpr int64_t kMostColumns = 1 << 24;
  counts.push_back(b.splat({batch, 1, 1}, b.float32(), 0));
  Tensor all = b.concat(counts, 2);
  int64_t zeros = all.dim(2).getStatic() - 1;
  ArrayRef<int64_t> columns = node.getInts("ngram_indexes");
  if (columns.empty() || std::ssize(columns) != zeros ||
      *llvm::min_element(columns) < 0 ||
      *llvm::max_element(columns) >= kMostColumns)
    refuse("attribute 'ngram_indexes' must hold an index from 0 to {0} for "
           "each of the pool's {1}",
           kMostColumns - 1, counted(zeros, "n-gram"));

  // A column that several n-grams share takes one from each table.
  int64_t width = *llvm::max_element(columns) + 1;
  std::vector<std::vector<int64_t>> layers;
  llvm::DenseMap<int64_t, size_t> taken;
  for (auto [gram, column] : llvm::enumerate(columns)) {
    if (taken[column] == layers.size())
      layers.emplace_back();
    layers[taken[column]++].push_back(static_cast<int64_t>(gram));
  }
  Tensor sum = b.splat({batch, 1, width}, b.float32(), 0);
  for (ArrayRef<int64_t> grams : layers) {
    Ints table(width, zeros);
    for (int64_t gram : grams)
      table[columns[gram]] = gram;
    sum = b.add(sum, b.gather(all, b.integers(width, table), 2));
  }
  return sum;
}

static Tensor buildTfIdfVectorizer(const Node &node, TensorBuilder &b) {
  Tensor x = inputOfRank(node, 0, 1);
  if (x.rank() > 2)
    refuse("{0} has the shape {1}, but must be a vector or a matrix",
           node.describeInput(0), listed(x.shape()));
  Dim batch = x.rank() == 2 ? x.dim(0) : Dim(1);
  Tensor rows = b.reshape(b.cast(x, b.int64()), {batch, x.shape().back(), 1});
  Tensor y = placeCounts(node, b, batch, countGrams(node, b, rows));
  int64_t width = y.dim(2).getStatic();

  StringRef mode = node.getChoice("mode", {"TF", "IDF", "TFIDF"});
  if (mode == "IDF")
    y = b.map(y, [](Scalar count) { return atMost(count, 1.0); });
  if (mode != "TF" && node.has("weights")) {
    // They are in the order of the pool.
    ArrayRef<float> given = node.getFloats("weights");
    ArrayRef<int64_t> columns = node.getInts("ngram_indexes");
    if (given.size() != columns.size())
      refuse("attribute 'weights' has {0}, but the pool has {1}",
             counted(given.size(), "value"), counted(columns.size(), "n-gram"));
    SmallVector<double> weights(width);
    for (auto [column, weight] : llvm::zip_equal(columns, given))
      weights[column] = weight;
    y = b.mul(y, b.floats(width, weights, b.float32()));
  }
  return b.reshape(y, joined({x.shape().drop_back(), Dim(width)}));
}

void addNGramOps(OpRegistry &ops) {
  ops.add("TfIdfVectorizer", buildTfIdfVectorizer);
}

} // namespace ingot::importer
