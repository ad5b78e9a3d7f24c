// ONNX Runtime's ops on weights that are quantised in blocks, and packed
// several to a byte. Only the weights are quantised: the arithmetic is in
// float.

#include "../PackedTensors.h"
#include "Families.h"
#include "Quantization.h"

using namespace mlir;

namespace ingot::importer {

static unsigned readBits(const Node &node) {
  int64_t bits = node.getInt("bits");
  if (bits != 2 && bits != 4 && bits != 8)
    refuse("attribute 'bits' is {0}, but must be 2, 4 or 8", bits);
  return bits;
}

static int64_t readPositive(const Node &node, StringRef attribute) {
  int64_t value = node.getInt(attribute);
  if (value < 1 || value > INT32_MAX)
    refuse("attribute '{0}' is {1}, but must be from 1 to {2}", attribute,
           value, INT32_MAX);
  return value;
}

/// The fields of `bytes`, along its last axis. They fit a signed byte as they
/// are, unless they fill it.
static Tensor unpack(TensorBuilder &b, Tensor bytes, unsigned bits) {
  if (bytes.element().name() != "uint8")
    refuse("packed values are {0}, but must be uint8", bytes.element().name());
  if (bits == 8)
    return toSigned(b, bytes);
  ImplicitLocOpBuilder ops = opsOf(b);
  return {createUnpack(ops, bytes.value, bytes.rank() - 1, bits)};
}

/// The middle of the range, as `unpack` would give it.
static Tensor defaultZeroPoint(TensorBuilder &b, unsigned bits) {
  return b.splat({}, {b.opBuilder().getI8Type()},
                 bits == 8 ? 0 : 1 << (bits - 1));
}

static Tensor buildMatMulNBits(const Node &node, TensorBuilder &b) {
  unsigned bits = readBits(node);
  int64_t depth = readPositive(node, "K"), width = readPositive(node, "N");
  int64_t block = readPositive(node, "block_size");
  int64_t blocks = llvm::divideCeilSigned(depth, block);
  if (block * bits % 8 != 0)
    refuse("a block of {0} values of {1} bits does not fill whole bytes", block,
           bits);
  if (node.hasInput(4))
    refuse("{0} is not supported: quantise without reordering the channels",
           node.describeInput(4));
  auto rowsOf = [&](size_t index, int64_t length) {
    Tensor x = node.input(index);
    if (!b.equate(x.size(), width * length))
      refuse("{0} has the shape {1}, but must have {2} rows of {3}",
             node.describeInput(index), listed(x.shape()), width, length);
    return b.restate(x, {width, length});
  };
  auto columns = [&](Tensor rows) { return b.transpose(rows, {1, 0}); };

  Tensor x = inputOfRank(node, 0, 1), zero = defaultZeroPoint(b, bits);
  if (node.hasInput(3) && node.input(3).element().isFloat()) {
    zero = columns(b.map(rowsOf(3, blocks), [&](Scalar z) {
      return z.to(b.float32()) + (bits == 8 ? INT8_MIN : 0.0);
    }));
  } else if (node.hasInput(3)) {
    Tensor bytes = rowsOf(3, llvm::divideCeilSigned(blocks * bits, 8));
    zero = columns(b.slice(unpack(b, bytes, bits), 1, 0, blocks));
  }
  Tensor values =
      columns(unpack(b, rowsOf(1, blocks * block * bits / 8), bits));
  Tensor weights = inBlocks(b, values, columns(rowsOf(2, blocks)), zero, 0,
                            block, [&](Tensor q, Tensor scale, Tensor z) {
                              return dequantize(b, q, scale, z, x.element());
                            });
  Tensor y = b.matmul(b.expandRank(x, 2), b.slice(weights, 0, 0, depth));
  if (node.hasInput(5))
    y = b.add(y, b.cast(b.reshape(rowsOf(5, 1), {width}), y.element()));
  return b.reshape(y, joined({x.shape().drop_back(), Dim(width)}));
}

/// Gathers the integers and their scales, and dequantises only those.
static Tensor buildGatherBlockQuantized(const Node &node, TensorBuilder &b) {
  Tensor data = inputOfRank(node, 0, 1), indices = node.input(1);
  Tensor scale = node.input(2);
  int64_t axis = normalizeAxis(node.getInt("gather_axis"), data.rank());
  int64_t along = normalizeAxis(node.getInt("quantize_axis"), data.rank());
  int64_t block = readPositive(node, "block_size");
  if (scale.rank() != data.rank())
    refuse("{0} has the shape {1}, but must have the rank of {2}",
           node.describeInput(2), listed(scale.shape()), listed(data.shape()));

  Tensor zero = zeroPointOf(node, b, 3, data);
  if (bitsInModel(data) < 8) {
    data.isUnsigned = zero.isUnsigned = false;
  } else {
    unsigned bits = readBits(node);
    data = unpack(b, data, bits);
    zero = zero.rank() == 0 ? defaultZeroPoint(b, bits)
                            : b.slice(unpack(b, zero, bits), zero.rank() - 1, 0,
                                      scale.shape().back());
  }
  auto convert = [&](Tensor q, Tensor s, Tensor z) {
    return dequantize(b, q, s, z, scale.element());
  };
  if (axis == along)
    return b.gather(inBlocks(b, data, scale, zero, along, block, convert),
                    indices, axis);
  auto pick = [&](Tensor x) {
    return x.rank() == 0 ? x : b.gather(x, indices, axis);
  };
  Tensor scales = pick(scale), zeros = pick(zero);
  return inBlocks(b, pick(data), scales, zeros,
                  along < axis ? along : along + indices.rank() - 1, block,
                  convert);
}

void addBlockQuantizedOps(OpRegistry &ops) {
  ops.add("com.microsoft", "MatMulNBits",
          quantizedSchema(3, "A:f B:q scales:f zero_points g_idx:i bias:f",
                          {requiredInt("K"), requiredInt("N"),
                           requiredInt("block_size"), intOr("bits", 4),
                           intOr("accuracy_level", 0)}),
          buildMatMulNBits);
  ops.add("com.microsoft", "GatherBlockQuantized",
          quantizedSchema(3, "data:q indices:n scales:f zero_points:q",
                          {intOr("bits", 4), intOr("block_size", 128),
                           intOr("gather_axis", 0), intOr("quantize_axis", 1)}),
          buildGatherBlockQuantized);
}

} // namespace ingot::importer
