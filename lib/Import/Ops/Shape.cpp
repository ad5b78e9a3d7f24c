// Ops that rearrange or repeat a whole tensor.

#include "Families.h"
#include "RunTimeOperands.h"
#include "ingot/Support/LateSymbols.h"

using namespace mlir;

namespace ingot::importer {

/// What a -1 stands for, beside the extents `others`, in a reshape of `from`.
static std::optional<Dim> inferExtent(TensorBuilder &b, ArrayRef<Dim> from,
                                      ArrayRef<Dim> others) {
  Dim variable = 1;
  int64_t constant = 1;
  for (Dim extent : others) {
    if (extent.isStatic())
      constant *= extent.getStatic();
    else
      variable = variable * extent;
  }
  if (constant == 0)
    return std::nullopt;
  if (std::optional<Dim> exact = product(from).exactDiv(variable * constant))
    return exact;
  std::optional<Dim> rest = product(from).exactDiv(variable);
  if (!rest && (isLate(from) || isLate(others))) {
    Dim size = product(from), by = variable * constant;
    Tensor quotient = b.map(b.dims({}, size, b.int64()),
                            [&](Scalar all) { return all / all.likeDim(by); });
    Dim extent =
        b.bindExtents(quotient, "rest",
                      size.typical() / std::max<int64_t>(by.typical(), 1))[0];
    return b.equate(extent * by, size) ? std::optional(extent) : std::nullopt;
  }
  if (!rest) {
    // In `mask.view(batch, -1)`, the two batch axes may have different names.
    if (!from.empty() && from[0].symbolName() && others[0].symbolName() &&
        !b.equate(from[0], others[0]))
      return std::nullopt;
    refuseDynamic(others, "the extent that -1 stands for");
  }
  if (!b.requireMultiple(*rest, constant))
    return std::nullopt;
  return rest->floorDiv(constant);
}

static Tensor buildReshape(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0);
  std::optional<Shape> known = node.knownDims(1);
  if (!known) {
    Shape shape = bindReshape(node, b);
    b.checkedExtents(shape);
    return b.reshape(x, shape);
  }
  Shape asked = *known, shape = asked;
  auto unfit = [&](const std::string &reason) {
    refuse("cannot reshape {0} from {1} to {2}: {3}", node.describeInput(0),
           listed(x.shape()), listed(asked), reason);
  };
  Dim *inferred = nullptr;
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
  Dim size = b.checkedExtents(shape);
  std::optional<Dim> missing;
  if (inferred)
    missing = inferExtent(b, x.shape(), shape);
  if (inferred ? !missing : !b.equateSizes(x.shape(), shape))
    unfit(llvm::formatv("it has {0}, not {1}{2}", counted(x.size(), "element"),
                        inferred ? "a multiple of " : "", size));
  if (inferred)
    *inferred = *missing;
  return b.restate(x, shape);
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
  Ints axes =
      normalizeAxes(node.intsFrom("axes", 1).value_or(Ints()), x.rank());
  Shape shape;
  for (auto [axis, extent] : llvm::enumerate(x.shape())) {
    bool isNamed = llvm::is_contained(axes, int64_t(axis));
    if (axes.empty() && !extent.isStatic() && !b.shows(extent - 2))
      refuseDynamic(extent, "without 'axes', whether an extent is 1");
    if (isNamed && !b.equate(extent, 1))
      refuse("cannot squeeze axis {0} of the shape {1}, which is not 1", axis,
             listed(x.shape()));
    if (axes.empty() ? extent != 1 : !isNamed)
      shape.push_back(extent);
  }
  return b.restate(x, shape);
}

static Tensor buildUnsqueeze(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0);
  Ints axes =
      node.opset() < 13 ? Ints(node.getInts("axes")) : node.constantInts(1);
  axes = normalizeAxes(axes, x.rank() + std::ssize(axes));
  llvm::sort(axes);
  Shape shape(x.shape());
  for (int64_t axis : axes)
    shape.insert(shape.begin() + axis, 1);
  return b.reshape(x, shape);
}

static Tensor buildTranspose(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0);
  Ints axes = axisRange(0, x.rank());
  if (!node.has("perm"))
    return b.transpose(x, Ints(llvm::reverse(axes)));
  ArrayRef<int64_t> permutation = node.getInts("perm");
  if (!std::ranges::is_permutation(permutation, axes))
    refuse("attribute 'perm' is {0}, but must name each axis of the shape {1} "
           "once",
           listed(permutation), listed(x.shape()));
  return b.transpose(x, permutation);
}

static Tensor buildExpand(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0);
  Shape shape = node.dims(1);
  b.checkedExtents(shape);
  return b.expand(x, shape);
}

static Tensor buildTile(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0);
  Shape repeats = node.dims(1);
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
    result.push_back(b.checkedExtents({count, extent}));
  }
  return b.reshape(b.broadcast(b.reshape(x, spaced), repeated), result);
}

/// The block size of a DepthToSpace or a SpaceToDepth.
static int64_t readBlock(const Node &node, TensorBuilder &b,
                         bool dividesChannels) {
  Tensor x = node.input(0);
  if (x.rank() != 4)
    refuse("{0} has the shape {1}, but must have 4 dimensions",
           node.describeInput(0), listed(x.shape()));
  int64_t block = node.getInt("blocksize");
  if (block < 1 || block > INT32_MAX ||
      !(dividesChannels ? b.requireMultiple(x.dim(1), block * block)
                        : b.requireMultiple(x.dim(2), block) &&
                              b.requireMultiple(x.dim(3), block)))
    refuse("attribute 'blocksize' is {0}, which does not divide the {1} of the "
           "shape {2} into whole blocks",
           block, dividesChannels ? "channels" : "image", listed(x.shape()));
  return block;
}

static Tensor buildDepthToSpace(const Node &node, TensorBuilder &b) {
  int64_t block = readBlock(node, b, /*dividesChannels=*/true);
  Tensor x = node.input(0);
  Dim n = x.dim(0), c = x.dim(1).floorDiv(block * block);
  Dim h = x.dim(2), w = x.dim(3);
  Tensor blocks = node.getChoice("mode", {"DCR", "CRD"}) == "DCR"
                      ? b.transpose(b.restate(x, {n, block, block, c, h, w}),
                                    {0, 3, 4, 1, 5, 2})
                      : b.transpose(b.restate(x, {n, c, block, block, h, w}),
                                    {0, 1, 4, 2, 5, 3});
  return b.reshape(blocks, {n, c, h * block, w * block});
}

static Tensor buildSpaceToDepth(const Node &node, TensorBuilder &b) {
  int64_t block = readBlock(node, b, /*dividesChannels=*/false);
  Tensor x = node.input(0);
  Dim n = x.dim(0), c = x.dim(1);
  Dim h = x.dim(2).floorDiv(block), w = x.dim(3).floorDiv(block);
  Tensor blocks =
      b.transpose(b.restate(x, {n, c, h, block, w, block}), {0, 3, 5, 1, 2, 4});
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
