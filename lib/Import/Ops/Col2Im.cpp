// Col2Im, in which each pixel adds up the blocks that cover it. It is a routine
// and no `ingot.col2im`, because a run may choose the shape of the blocks.

#include "Families.h"
#include "Window.h"
#include "ingot/Import/Routine.h"

using namespace mlir;

namespace ingot::importer {

namespace {
/// How blocks lie along one axis of the image.
struct BlockAxis {
  Dim taps, positions;
  int64_t stride, dilation, low;
};
} // namespace

/// Calls `body` with the row and the column of each element that lands on
/// `pixel`. `row` and `column` count over the axes before these.
static void forEachTerm(Routine &r, ArrayRef<BlockAxis> axes,
                        ArrayRef<Scalar> pixel, Scalar row, Scalar column,
                        function_ref<void(Scalar, Scalar)> body) {
  if (axes.empty())
    return body(row, column);
  const BlockAxis &axis = axes.front();
  Scalar at = pixel.front() + r.index(axis.low), stride = r.index(axis.stride);
  Scalar dilation = r.index(axis.dilation), count = r.index(axis.positions);
  Scalar earliest = atLeast(at - r.index(axis.taps - 1) * dilation, 0.0);
  r.loop((earliest + stride - 1.0) / stride, atMost(at / stride + 1.0, count),
         [&](Scalar position) {
           Scalar offset = at - position * stride;
           r.when(offset % dilation == 0.0, [&] {
             forEachTerm(r, axes.drop_front(), pixel.drop_front(),
                         row * r.index(axis.taps) + offset / dilation,
                         column * count + position, body);
           });
         });
}

static SmallVector<BlockAxis> placeBlocks(const Node &node, TensorBuilder &b,
                                          ArrayRef<Dim> image,
                                          ArrayRef<Dim> block) {
  size_t rank = image.size();
  Ints strides = spatialAttribute(node, "strides", rank, 1);
  Ints dilations = spatialAttribute(node, "dilations", rank, 1);
  Ints pads = spatialAttribute(node, "pads", 2 * rank, 0);
  SmallVector<BlockAxis> axes;
  for (size_t i = 0; i < rank; ++i) {
    Dim spare =
        image[i] + pads[i] + pads[rank + i] - (block[i] - 1) * dilations[i] - 1;
    if (!b.require(block[i] - 1) || !b.require(spare))
      refuse("blocks of {0} do not fit an image of {1}", listed(block),
             listed(image));
    axes.push_back({block[i], spare.floorDiv(strides[i]) + 1, strides[i],
                    dilations[i], pads[i]});
  }
  return axes;
}

static Tensor buildCol2Im(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0);
  Shape image = node.dims(1), block = node.dims(2);
  if (x.rank() != 3 || image.empty() || block.size() != image.size())
    refuse("{0} of shape {1} cannot hold blocks of {2} in an image of {3}",
           node.describeInput(0), listed(x.shape()), listed(block),
           listed(image));
  b.checkedExtents(image);
  Dim taps = b.checkedExtents(block), columns = 1;
  SmallVector<BlockAxis> axes = placeBlocks(node, b, image, block);
  for (const BlockAxis &axis : axes)
    columns = columns * axis.positions;
  Dim channels = quotient(b, x.dim(1), taps, "channels");
  if (!b.equateAll(x.shape().drop_front(), {channels * taps, columns}))
    refuse("{0} has the shape {1}, but needs a multiple of {2} rows, and {3}",
           node.describeInput(0), listed(x.shape()), taps,
           counted(columns, "column"));

  Shape shape = joined({{x.dim(0), channels}, image});
  ElementType wide = x.element().isBool() ? b.int64() : x.element().widened();
  Routine r(b, "col2im");
  Buffer blocks = r.input(x), y = r.output(shape, x.element());
  r.parallel(shape, [&](ArrayRef<Scalar> at) {
    Variable sum = r.variable(r.constant(wide, 0));
    forEachTerm(r, axes, at.drop_front(2), at[1], r.index(0),
                [&](Scalar row, Scalar column) {
                  sum.set(*sum + blocks.at({at[0], row, column}).to(wide));
                });
    y.set(at, *sum);
  });
  return r.finish().front();
}

void addCol2ImOps(OpRegistry &ops) { ops.add("Col2Im", buildCol2Im); }

} // namespace ingot::importer
