#include "RunTimeOperands.h"

#include "../SymbolicValues.h"
#include "Families.h"
#include "ingot/Support/Location.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <cmath>

using namespace mlir;

namespace ingot::importer {

SomeDims someDims(const Node &node, TensorBuilder &b, size_t index) {
  Tensor list = node.input(index);
  fixed(list.size(), "the length of " + node.describeInput(index));
  if (!list.element().isFloat())
    if (std::optional<Shape> known = node.knownDims(index))
      return {known->begin(), known->end()};
  return b.someDims(list);
}

Shape bindRest(TensorBuilder &b, Tensor list, const SomeDims &known,
               ArrayRef<std::string> names, ArrayRef<int64_t> typical,
               ArrayRef<ValueRule> rules) {
  Shape extents, symbols;
  SmallVector<Tensor> lists;
  for (const ValueRule &rule : rules) {
    Tensor marks = b.reshape(b.cast(rule.marks, b.int64()), rule.marks.size());
    lists.push_back(b.reshape(b.reduce(marks, Combiner::Sum, 0), Dim(1)));
    symbols.push_back(b.lateSymbol(rule.name, 0));
    b.symbolicValues().constraints.requireLate(
        rule.most - symbols.back(), rule.demand,
        llvm::join(nodeNames(b.location()), ", "));
  }
  Ints open;
  for (auto [i, extent] : llvm::enumerate(known)) {
    if (!extent) {
      symbols.push_back(b.lateSymbol(names[i], typical[i]));
      open.push_back(static_cast<int64_t>(i));
    }
    extents.push_back(extent ? *extent : symbols.back());
  }
  if (open.size() != known.size() && !open.empty())
    list = b.gather(list, b.integers(std::ssize(open), open), 0);
  if (!open.empty())
    lists.push_back(b.reshape(b.cast(list, b.int64()), list.size()));
  if (!lists.empty())
    b.bind(symbols, lists.size() == 1 ? lists.front() : b.concat(lists, 0));
  return extents;
}

Scalar toExtent(Scalar x, ElementType int64) {
  constexpr double kFar = 0x1p62;
  return select(abs(x) <= kFar, x, select(x > 0.0, x.like(kFar), x.like(-1.0)))
      .to(int64);
}

static Tensor listInput(const Node &node, TensorBuilder &b, size_t index) {
  Tensor list = node.input(index);
  return b.reshape(b.cast(list, b.int64()), list.size());
}

static Tensor listOf(TensorBuilder &b, ArrayRef<Dim> values) {
  return b.dims(Dim(std::ssize(values)), values, b.int64());
}

/// Appends "stem_0", "stem_1" and so on.
static void addNames(SmallVector<std::string> &names, StringRef stem,
                     ArrayRef<int64_t> numbers) {
  for (int64_t number : numbers)
    names.push_back((stem + "_" + Twine(number)).str());
}

/// What `bindReshape` must check of the shape `asked`, of which it has `known`.
static SmallVector<ValueRule> reshapeRules(const Node &node, TensorBuilder &b,
                                           Tensor asked,
                                           const SomeDims &known) {
  SmallVector<ValueRule> rules;
  if (llvm::count(known, std::nullopt) + llvm::count(known, Dim(-1)) > 1)
    rules.push_back({b.map(asked, [](Scalar e) { return e == -1.0; }),
                     "minus_ones",
                     node.describeInput(1) + " may have only one -1", 1});
  int64_t rank = node.input(0).rank(), added = std::ssize(known) - rank;
  if (added > 0 && !node.getInt("allowzero", 0))
    rules.push_back({b.map(b.slice(asked, 0, rank, added),
                           [](Scalar e) { return e == 0.0; }),
                     "zeros",
                     node.describeInput(1) +
                         " may have no 0 past the axes of " +
                         node.describeInput(0)});
  return rules;
}

Shape bindReshape(const Node &node, TensorBuilder &b) {
  Tensor x = node.input(0), asked = listInput(node, b, 1);
  SomeDims known = someDims(node, b, 1);
  SmallVector<ValueRule> rules = reshapeRules(node, b, asked, known);
  // What each 0 stands for.
  Shape copies(known.size(), 0);
  if (!node.getInt("allowzero", 0)) {
    copies.assign(x.shape());
    copies.resize(known.size(), 0);
    asked = b.map(asked, listOf(b, copies), [](Scalar extent, Scalar copy) {
      return select(extent == 0.0, copy, extent);
    });
  }
  Tensor others = b.reduce(
      b.map(asked, [](Scalar e) { return select(e < 0.0, e.like(1.0), e); }),
      Combiner::Prod, 0);
  Tensor resolved = b.map(asked, others, [&](Scalar extent, Scalar rest) {
    return select(extent == -1.0, rest.likeDim(x.size()) / rest, extent);
  });

  // The open extents typically share evenly what the others leave.
  auto left = static_cast<double>(std::max<int64_t>(x.size().typical(), 1));
  for (auto [extent, copy] : llvm::zip_equal(known, copies)) {
    if (extent == Dim(-1))
      extent.reset();
    else if (extent == Dim(0))
      extent = copy;
    if (extent)
      left /= static_cast<double>(std::max<int64_t>(extent->typical(), 1));
  }
  auto open = static_cast<double>(llvm::count(known, std::nullopt));
  SmallVector<std::string> names;
  addNames(names, "shape", axisRange(0, std::ssize(known)));
  return bindRest(
      b, resolved, known, names,
      Ints(known.size(), std::llround(std::max(1.0, std::pow(left, 1 / open)))),
      rules);
}

/// A bound of a Slice, counted from the front and clamped as ONNX says.
static Scalar clampBound(Scalar at, Scalar extent, Scalar step, bool isEnd) {
  Scalar least =
      isEnd ? select(step < 0.0, at.like(-1.0), at.like(0.0)) : at.like(0.0);
  return atMost(atLeast(select(at < 0.0, at + extent, at), least),
                select(step < 0.0, extent - 1.0, extent));
}

Tensor sliceAtRunTime(const Node &node, TensorBuilder &b,
                      ArrayRef<int64_t> axes, SomeDims starts,
                      const SomeDims &sizes, ArrayRef<int64_t> steps) {
  Tensor x = node.input(0);
  auto count = std::ssize(axes);
  Shape extents;
  for (int64_t axis : axes)
    extents.push_back(x.dim(axis));
  bool hasOpenSteps = llvm::is_contained(steps, 0);
  Tensor by = b.integers(count, steps);
  if (hasOpenSteps)
    by = b.map(listInput(node, b, 4), [](Scalar step) {
      return atMost(atLeast(step, -0x1p45), 0x1p45);
    });
  Tensor limits = listOf(b, extents);
  Tensor first = b.map(listInput(node, b, 1), limits, by,
                       [](Scalar at, Scalar extent, Scalar step) {
                         return clampBound(at, extent, step, /*isEnd=*/false);
                       });
  Tensor length = b.mapAll(
      {first, listInput(node, b, 2), limits, by}, [](ArrayRef<Scalar> in) {
        Scalar step = in[3];
        Scalar span = clampBound(in[1], in[2], step, /*isEnd=*/true) - in[0];
        span = atLeast(select(step < 0.0, -span, span), 0.0);
        return (span + abs(step) - 1.0) / abs(step);
      });

  // The list to bind has the starts, the sizes, and whether each step moves.
  SmallVector<Tensor> lists = {
      b.map(first, [](Scalar at) { return atLeast(at, 0.0); }), length};
  SmallVector<std::string> names;
  addNames(names, "start", axes);
  addNames(names, "size", axes);
  Ints usual(2 * count);
  for (auto [i, extent, step] : llvm::enumerate(extents, steps)) {
    usual[i] = step < 0 ? extent.typical() - 1 : 0;
    usual[count + i] =
        extent.ceilDiv(std::max<int64_t>(std::abs(step), 1)).typical();
  }
  SomeDims known = std::move(starts);
  known.append(sizes);
  if (hasOpenSteps) {
    lists.push_back(
        b.map(by, [](Scalar step) { return atMost(abs(step), 1.0); }));
    addNames(names, "stride", axes);
    usual.append(count, 1);
    for (int64_t step : steps)
      known.push_back(step == 0 ? std::nullopt : std::optional<Dim>(1));
  }
  Shape bound = bindRest(b, b.concat(lists, 0), known, names, usual);

  Shape from(x.rank(), 0), shape(x.shape());
  Ints strides(x.rank(), 1);
  for (auto [i, axis, step] : llvm::enumerate(axes, steps)) {
    if (step == 0)
      continue;
    shape[axis] = bound[count + i];
    from[axis] = shape[axis] == 0 ? 0 : bound[i];
    strides[axis] = b.shows(1 - shape[axis]) ? 1 : step;
  }
  x = b.create<SliceOp>(x, from, shape, strides);
  for (auto [i, axis, step] : llvm::enumerate(axes, steps)) {
    if (step != 0)
      continue;
    (void)b.require(bound[2 * count + i] - 1);
    Dim start = bound[i];
    Tensor positions = b.map(b.iota(bound[count + i], 0),
                             b.slice(by, 0, static_cast<int64_t>(i), 1),
                             [&](Scalar at, Scalar given) {
                               return at.likeDim(start) + at * given;
                             });
    x = b.gather(x, positions, axis);
  }
  return x;
}

std::pair<Shape, Shape> bindPads(const Node &node, TensorBuilder &b) {
  SomeDims pads = someDims(node, b, 1), known(2 * pads.size());
  size_t count = pads.size();
  for (auto [i, pad] : llvm::enumerate(pads)) {
    if (!pad)
      continue;
    known[i] = b.max(*pad, 0);
    known[count + i] = *known[i] - *pad;
  }
  Tensor list = listInput(node, b, 1);
  Tensor both =
      b.concat({b.map(list, [](Scalar pad) { return atLeast(pad, 0.0); }),
                b.map(list, [](Scalar pad) { return -atMost(pad, 0.0); })},
               0);
  SmallVector<std::string> names;
  addNames(names, "pad", axisRange(0, std::ssize(pads)));
  addNames(names, "crop", axisRange(0, std::ssize(pads)));
  Shape bound = bindRest(b, both, known, names, Ints(2 * count, 0));
  return {Shape(ArrayRef(bound).take_front(count)),
          Shape(ArrayRef(bound).drop_front(count))};
}

Tensor rangeAtRunTime(const Node &node, TensorBuilder &b) {
  constexpr int64_t kTypicalLength = 128;
  ElementType type = node.input(0).element();
  ElementType wide =
      type.isFloat() ? ElementType{b.opBuilder().getF64Type()} : b.int64();
  auto operand = [&](size_t i) {
    return b.cast(scalarInput(node, b, i), wide);
  };
  Tensor start = operand(0), limit = operand(1), delta = operand(2);
  SmallVector<ValueRule> rules;
  if (!node.isConstant(2))
    rules.push_back({b.map(delta, [](Scalar by) { return by == 0.0; }), "zeros",
                     node.describeInput(2) + " must not be 0"});
  if (type.isFloat())
    rules.push_back({b.map(start, limit, delta,
                           [](Scalar from, Scalar to, Scalar by) {
                             Scalar steps = (to - from) / by;
                             return ~(steps == steps);
                           }),
                     "nans", "(limit - start) / delta must not be NaN"});
  Tensor length =
      b.map(start, limit, delta, [&](Scalar from, Scalar to, Scalar by) {
        if (type.isFloat()) {
          Scalar steps = ((to - from) / by).apply<math::CeilOp>();
          return toExtent(
              select((by != 0.0) & (steps > 0.0), steps, by.like(0.0)),
              b.int64());
        }
        // As unsigned numbers, the distance and the step cannot overflow.
        ElementType magnitude{wide.type, /*isUnsigned=*/true};
        Scalar span = select(by < 0.0, from - to, to - from).to(magnitude);
        Scalar steps = ((span - 1.0) / abs(by).to(magnitude) + 1.0).to(wide);
        Scalar isEmpty = select(by < 0.0, from <= to, from >= to);
        return select((by == 0.0) | isEmpty, by.like(0.0), steps);
      });
  Shape shape = bindRest(b, length, b.someDims(length), {"length"},
                         kTypicalLength, rules);
  return b.map(b.iota(shape, 0), start, delta,
               [&](Scalar i, Scalar from, Scalar by) {
                 return (from + i.to(wide) * by).to(type);
               });
}

} // namespace ingot::importer
