#include "MadeUpInputs.h"

#include "Difference.h"

#include <cstring>

using namespace llvm;

namespace ingot::verification {

/// A list this short more likely holds sizes or counts than data.
static constexpr int64_t kLongestShape = 8;

namespace {
struct Range {
  uint64_t first, count;
};
} // namespace

static Range rangeOf(const TensorSpec &spec, const Array &array, size_t width,
                     const Graph &graph) {
  if (spec.elementType == "bool")
    return {0, 2};
  if (int64_t rows = graph.indexBounds.lookup(spec.name))
    return {0, std::min<uint64_t>(rows, maxIntN(8 * width))};
  if (width == 1)
    return {0, 256};
  if (array.shape().size() <= 1 && product_of(array.shape()) <= kLongestShape)
    return {1, 3};
  return {1, 16};
}

Expected<std::vector<Array>>
makeUpInputs(const LoadedModel &model, const Graph &graph, Integers integers) {
  Expected<std::vector<Array>> inputs = model.sampleInputs();
  if (!inputs || integers == Integers::Zero)
    return inputs;
  uint64_t state = 1;
  for (auto [spec, array] : zip_equal(model.inputs(), *inputs)) {
    MutableArrayRef<char> bytes = array.bytes();
    // A mask is all ones already.
    if (isFloatType(spec.elementType) || bytes.empty() || bytes.front())
      continue;
    size_t width = bytes.size() / product_of(array.shape());
    Range range = integers == Integers::Bits
                      ? Range{0, 2}
                      : rangeOf(spec, array, width, graph);
    for (size_t at = 0; at < bytes.size(); at += width) {
      state = state * 6364136223846793005 + 1442695040888963407;
      uint64_t value = range.first + (state >> 32) % range.count;
      // Every target is little-endian.
      std::memcpy(&bytes[at], &value, width);
    }
  }
  return inputs;
}

} // namespace ingot::verification
