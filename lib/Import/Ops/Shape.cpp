// Ops that rearrange or repeat a whole tensor.

#include "Families.h"

using namespace mlir;

namespace ingot::importer {

static Tensor buildReshape(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0);
  Shape asked = node.constantInts(1), shape = asked;
  auto unfit = [&](const std::string &reason) {
    refuse("cannot reshape {0} from {1} to {2}: {3}", node.describeInput(0),
           listed(x.shape()), listed(asked), reason);
  };
  int64_t *inferred = nullptr;
  for (auto [axis, extent] : llvm::enumerate(shape)) {
    if (extent == -1) {
      if (inferred)
        unfit("only one dimension may be -1");
      inferred = &extent;
      extent = 1;
    } else if (extent == 0 && !node.getInt("allowzero", 0)) {
      if (int64_t(axis) >= x.rank())
        unfit("a 0 copies a dimension that the input lacks");
      extent = x.dim(axis);
    }
  }
  int64_t size = checkedSize(shape);
  if (inferred ? size == 0 || x.size() % size : size != x.size())
    unfit(llvm::formatv("it has {0}, not {1}{2}", counted(x.size(), "element"),
                        inferred ? "a multiple of " : "", size));
  if (inferred)
    *inferred = x.size() / size;
  return b.reshape(x, shape);
}

static Tensor buildFlatten(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0);
  int64_t axis = node.getInt("axis");
  if (axis != x.rank())
    axis = normalizeAxis(axis, x.rank());
  return b.reshape(x, {checkedSize(x.shape().take_front(axis)),
                       checkedSize(x.shape().drop_front(axis))});
}

static Tensor buildSqueeze(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0);
  Shape axes =
      normalizeAxes(node.intsFrom("axes", 1).value_or(Shape()), x.rank());
  Shape shape;
  for (auto [axis, extent] : llvm::enumerate(x.shape())) {
    bool isNamed = llvm::is_contained(axes, int64_t(axis));
    if (isNamed && extent != 1)
      refuse("cannot squeeze axis {0} of the shape {1}, which is not 1", axis,
             listed(x.shape()));
    if (axes.empty() ? extent != 1 : !isNamed)
      shape.push_back(extent);
  }
  return b.reshape(x, shape);
}

static Tensor buildUnsqueeze(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0);
  Shape axes =
      node.opset() < 13 ? Shape(node.getInts("axes")) : node.constantInts(1);
  axes = normalizeAxes(axes, x.rank() + std::ssize(axes));
  llvm::sort(axes);
  Shape shape(x.shape());
  for (int64_t axis : axes)
    shape.insert(shape.begin() + axis, 1);
  return b.reshape(x, shape);
}

static Tensor buildTranspose(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0);
  Shape axes = axisRange(0, x.rank());
  if (!node.has("perm"))
    return b.transpose(x, Shape(llvm::reverse(axes)));
  ArrayRef<int64_t> permutation = node.getInts("perm");
  if (!std::ranges::is_permutation(permutation, axes))
    refuse("attribute 'perm' is {0}, but must name each axis of the shape {1} "
           "once",
           listed(permutation), listed(x.shape()));
  return b.transpose(x, permutation);
}

static Tensor buildExpand(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0);
  return b.broadcast(x, broadcastShape(x.shape(), node.constantInts(1)));
}

static Tensor buildTile(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0);
  Shape repeats = node.constantInts(1);
  if (std::ssize(repeats) != x.rank())
    refuse("{0} is {1}, but the shape {2} needs {3}", node.describeInput(1),
           listed(repeats), listed(x.shape()), counted(x.rank(), "value"));
  Shape spaced, repeated, result;
  for (auto [extent, count] : llvm::zip_equal(x.shape(), repeats)) {
    if (count != 1) {
      spaced.push_back(1);
      repeated.push_back(count);
    }
    spaced.push_back(extent);
    repeated.push_back(extent);
    result.push_back(checkedSize({count, extent}));
  }
  return b.reshape(b.broadcast(b.reshape(x, spaced), repeated), result);
}

/// The block size of a DepthToSpace or a SpaceToDepth.
static int64_t readBlock(const Node &node, bool dividesChannels) {
  Tensor x = node.input(0);
  if (x.rank() != 4)
    refuse("{0} has the shape {1}, but must have 4 dimensions",
           node.describeInput(0), listed(x.shape()));
  int64_t block = node.getInt("blocksize");
  if (block < 1 || (dividesChannels ? x.dim(1) % checkedSize({block, block})
                                    : x.dim(2) % block || x.dim(3) % block))
    refuse("attribute 'blocksize' is {0}, which does not divide the {1} of the "
           "shape {2} into whole blocks",
           block, dividesChannels ? "channels" : "image", listed(x.shape()));
  return block;
}

static Tensor buildDepthToSpace(const Node &node, TensorBuilder &b) {
  int64_t block = readBlock(node, /*dividesChannels=*/true);
  Tensor x = node.input(0);
  int64_t n = x.dim(0), c = x.dim(1) / block / block;
  int64_t h = x.dim(2), w = x.dim(3);
  Tensor blocks = node.getChoice("mode", {"DCR", "CRD"}) == "DCR"
                      ? b.transpose(b.reshape(x, {n, block, block, c, h, w}),
                                    {0, 3, 4, 1, 5, 2})
                      : b.transpose(b.reshape(x, {n, c, block, block, h, w}),
                                    {0, 1, 4, 2, 5, 3});
  return b.reshape(blocks, {n, c, h * block, w * block});
}

static Tensor buildSpaceToDepth(const Node &node, TensorBuilder &b) {
  int64_t block = readBlock(node, /*dividesChannels=*/false);
  Tensor x = node.input(0);
  int64_t n = x.dim(0), c = x.dim(1);
  int64_t h = x.dim(2) / block, w = x.dim(3) / block;
  Tensor blocks =
      b.transpose(b.reshape(x, {n, c, h, block, w, block}), {0, 3, 5, 1, 2, 4});
  return b.reshape(blocks, {n, block * block * c, h, w});
}

void addShapeOps(OpRegistry &ops) {
  ops.add("DepthToSpace", buildDepthToSpace);
  ops.add("Expand", buildExpand);
  ops.add("Flatten", buildFlatten);
  ops.add("Identity", [](const Node &node, TensorBuilder &) {
    return Outputs{node.value(0)};
  });
  ops.add("Reshape", buildReshape);
  ops.add("SpaceToDepth", buildSpaceToDepth);
  ops.add("Squeeze", buildSqueeze);
  ops.add("Tile", buildTile);
  ops.add("Transpose", buildTranspose);
  ops.add("Unsqueeze", buildUnsqueeze);
}

} // namespace ingot::importer
