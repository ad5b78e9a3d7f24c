// NonMaxSuppression. Each class of each image has a thread, which puts the
// boxes that score enough into a heap and draws them until it has kept enough.

#include "Counting.h"
#include "Families.h"
#include "Sorting.h"

using namespace mlir;

namespace ingot::importer {
namespace {

/// The lowest of the int64 items at the start of a row comes first.
struct Heap {
  Routine &r;
  Buffer items;
  Scalar row;
  Variable size;

  /// Puts `item` at `start`, or as far below as it belongs.
  void sink(Scalar start, Scalar item) const {
    Variable hole = r.variable(start), child = r.variable(start);
    r.loopWhile(
        [&] {
          Scalar left = *hole * 2.0 + 1.0;
          return r.both(left < *size, [&] {
            Scalar right = atMost(left + 1.0, *size - 1.0);
            child.set(select(at(right) < at(left), right, left));
            return at(*child) < item;
          });
        },
        [&] {
          items.set({row, *hole}, at(*child));
          hole.set(*child);
        });
    items.set({row, *hole}, item);
  }

  void order() const {
    Scalar parents = *size / 2.0;
    r.loop(Dim(0), parents, [&](Scalar i) {
      Scalar parent = parents - 1.0 - i;
      sink(parent, at(parent));
    });
  }

  Scalar pop() const {
    Scalar top = at(r.index(0));
    size.set(*size - 1.0);
    sink(r.index(0), at(*size));
    return top;
  }

  Scalar at(Scalar position) const { return items.at({row, position}); }
};

/// Two low edges, two high edges and the area.
using Box = SmallVector<Scalar, 5>;
constexpr int64_t kBoxFields = 5;

} // namespace

static Box measure(ArrayRef<Scalar> given, bool isCentred) {
  auto edge = [&](size_t axis, bool isHigh) {
    Scalar x = given[axis], y = given[axis + 2];
    if (isCentred)
      return isHigh ? x + y / 2.0 : x - y / 2.0;
    return isHigh ? atLeast(x, y) : atMost(x, y);
  };
  Box box = {edge(0, false), edge(1, false), edge(0, true), edge(1, true)};
  box.push_back((box[2] - box[0]) * (box[3] - box[1]));
  return box;
}

/// Whether the intersection over the union exceeds `threshold`.
static Scalar overlap(Routine &r, const Box &x, const Box &y,
                      Scalar threshold) {
  Scalar height = atMost(x[2], y[2]) - atLeast(x[0], y[0]);
  Scalar width = atMost(x[3], y[3]) - atLeast(x[1], y[1]);
  return r.both((height > 0.0) & (width > 0.0), [&] {
    Scalar shared = height * width;
    return shared / (x[4] + y[4] - shared) > threshold;
  });
}

/// For each image and class, returns the boxes that are kept, from the end of a
/// row backwards. Then where each row's boxes start in the result, and their
/// total.
static SmallVector<Tensor> suppress(const Node &node, TensorBuilder &b) {
  Tensor scoresIn = node.input(1);
  Dim images = scoresIn.dim(0), classes = scoresIn.dim(1);
  Dim count = scoresIn.dim(2), rows = images * classes;
  auto optional = [&](size_t index, ElementType type) {
    return node.hasInput(index) ? scalarInput(node, b, index)
                                : b.splat({}, type, 0);
  };
  bool isCentred = node.getInt("center_point_box");

  Routine r(b, "suppress");
  Buffer given = r.input(b.restate(node.input(0), {images, count, 4}));
  Buffer scores = r.input(scoresIn), most = r.input(optional(2, b.int64()));
  Buffer mostOverlap = r.input(optional(3, b.float32()));
  Buffer leastScore = r.input(optional(4, b.float32()));
  Buffer items = r.output({rows, count}, b.int64());
  Buffer offsets = r.output(rows + 1, b.int64());
  Buffer boxes = r.temporary({images, count, kBoxFields}, b.float32());
  auto read = [&](Buffer from, int64_t fields, Scalar image, Scalar i) {
    Box box;
    for (int64_t field = 0; field < fields; ++field)
      box.push_back(from.at({image, i, r.index(field)}));
    return box;
  };

  r.parallel(images, count, [&](Scalar image, Scalar i) {
    Box box = measure(read(given, 4, image, i), isCentred);
    for (int64_t field = 0; field < kBoxFields; ++field)
      boxes.set({image, i, r.index(field)}, box[field]);
  });
  r.parallel(images, classes, [&](Scalar image, Scalar kind) {
    Scalar row = image * r.index(classes) + kind, last = r.index(count - 1);
    Heap heap{r, items, row, r.variable(r.index(0))};
    r.loop(Dim(0), count, [&](Scalar i) {
      Scalar score = scores.at({image, kind, i});
      auto add = [&] {
        items.set({row, *heap.size}, packKey(~sortKey(score), i));
        heap.size.set(*heap.size + 1.0);
      };
      if (node.hasInput(4))
        r.when(score > leastScore.at({}), add);
      else
        add();
    });
    heap.order();

    // The kept boxes take the room that the heap gives up.
    Variable kept = r.variable(r.index(0));
    r.loopWhile(
        [&] { return (*heap.size > 0.0) & (*kept < most.at({})); },
        [&] {
          Scalar i = packedPosition(heap.pop());
          Box box = read(boxes, kBoxFields, image, i);
          Variable passed = r.variable(r.index(0));
          auto passesNext = [&] {
            Box other = read(boxes, kBoxFields, image, heap.at(last - *passed));
            return ~overlap(r, box, other, mostOverlap.at({}));
          };
          r.loopWhile([&] { return r.both(*passed < *kept, passesNext); },
                      [&] { passed.set(*passed + 1.0); });
          r.when(*passed == *kept, [&] {
            items.set({row, last - *kept}, i);
            kept.set(*kept + 1.0);
          });
        });
    offsets.set(row, *kept);
  });

  Scalar threshold = mostOverlap.at({});
  r.check((threshold >= 0.0) & (threshold <= 1.0),
          "iou_threshold is outside [0, 1]");
  Scalar total = countsToOffsets(r, offsets, rows);
  offsets.set(r.index(rows), total);
  r.output(Dim(1), b.int64()).set(r.index(0), total);
  return r.finish();
}

static Tensor buildNonMaxSuppression(const Node &node, TensorBuilder &b) {
  constexpr int64_t kTypicalBoxes = 100;
  Tensor boxes = node.input(0), scores = node.input(1);
  if (boxes.rank() != 3 || scores.rank() != 3 ||
      !b.equateAll(boxes.shape(), {scores.dim(0), scores.dim(2), 4}))
    refuse("the boxes have the shape {0} and the scores {1}, but must have "
           "[images, boxes, 4] and [images, classes, boxes]",
           listed(boxes.shape()), listed(scores.shape()));
  if (int64_t format = node.getInt("center_point_box");
      format != 0 && format != 1)
    refuse("attribute 'center_point_box' is {0}, but must be 0 or 1", format);
  Dim images = scores.dim(0), classes = scores.dim(1), count = scores.dim(2);
  if (!b.require(UINT32_MAX - count))
    refuse("{0} boxes are too many", count);

  SmallVector<Tensor> found = suppress(node, b);
  Dim total = b.bindExtents(found[2], "selected", kTypicalBoxes).front();
  Routine r(b, "list_boxes");
  Buffer kept = r.input(found[0]), offsets = r.input(found[1]);
  Buffer result = r.output({total, 3}, b.int64());
  r.parallel(images, classes, [&](Scalar image, Scalar kind) {
    Scalar row = image * r.index(classes) + kind, first = offsets.at(row);
    r.loop(first, offsets.at(row + 1.0), [&](Scalar i) {
      result.set({i, r.index(0)}, image);
      result.set({i, r.index(1)}, kind);
      result.set({i, r.index(2)},
                 kept.at({row, r.index(count - 1) - (i - first)}));
    });
  });
  return r.finish().front();
}

void addSuppressionOps(OpRegistry &ops) {
  ops.add("NonMaxSuppression", buildNonMaxSuppression);
}

} // namespace ingot::importer
