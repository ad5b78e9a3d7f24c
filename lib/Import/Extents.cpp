// The part of TensorBuilder that reasons about extents, and makes no ops.

#include "Problem.h"
#include "SymbolicValues.h"
#include "ingot/Import/Refusal.h"
#include "ingot/Import/TensorBuilder.h"
#include "ingot/Support/LateSymbols.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace ingot::importer {

bool isHuge(Dim value) {
  return value.isStatic() &&
         limits::largestCoefficient(value) > limits::kElements;
}

Dim checkedSize(ArrayRef<Dim> shape) {
  if (std::ssize(shape) <= limits::kRank && llvm::any_of(shape, [](Dim dim) {
        return dim.isStatic() && dim.getStatic() < 0;
      }))
    refuse("the shape {0} has a negative dimension", listed(shape));
  if (std::optional<std::string> problem = limits::checkShape(shape))
    refuse("a tensor {0}", *problem);
  return product(shape);
}

void refuseDynamic(ArrayRef<Dim> dims, StringRef what) {
  if (Shape late = lateSymbolsOf(dims); !late.empty())
    refuseUnknown(llvm::formatv(
        "{0} must be known at compile time, but depends on '{1}', which "
        "the values of tensors decide; give the inputs that it follows from "
        "with --bind",
        what, late.front().str()));
  SmallVector<std::string> names;
  for (Dim dim : dims)
    for (Dim symbol : dim.symbols())
      if (std::string name = symbol.symbolName()->str();
          !llvm::is_contained(names, name))
        names.push_back(name);
  refuseUnknown(llvm::formatv(
      "{0} must be known at compile time, but depends on the dimension{1} "
      "'{2}'; give a value with --dim {3}=N",
      what, names.size() == 1 ? "" : "s", llvm::join(names, "', '"),
      llvm::join(names, "=N --dim ")));
}

int64_t fixed(Dim extent, StringRef what) {
  if (!extent.isStatic())
    refuseDynamic(extent, what);
  return extent.getStatic();
}

Ints allFixed(ArrayRef<Dim> shape, StringRef what) {
  if (!isStatic(shape))
    refuseDynamic(shape, what);
  return getStatic(shape);
}

StringRef TensorBuilder::nodeName() const {
  auto named = dyn_cast<NameLoc>(loc);
  return named ? named.getName().getValue() : "";
}

bool TensorBuilder::shows(Dim margin) const {
  return symbolic.constraints.shows(margin);
}

Dim TensorBuilder::min(Dim a, Dim b) {
  if (a.isStatic() && b.isStatic())
    return std::min(a.getStatic(), b.getStatic());
  return symbolic.constraints.min(a, b, nodeName());
}

Dim TensorBuilder::max(Dim a, Dim b) {
  if (a.isStatic() && b.isStatic())
    return std::max(a.getStatic(), b.getStatic());
  return symbolic.constraints.max(a, b, nodeName());
}

bool TensorBuilder::require(Dim margin) {
  return symbolic.constraints.require(margin, nodeName());
}

bool TensorBuilder::requireMultiple(Dim value, int64_t factor) {
  return symbolic.constraints.requireMultiple(value, factor, nodeName());
}

bool TensorBuilder::equate(Dim a, Dim b) {
  return symbolic.constraints.equate(a, b, nodeName());
}

bool TensorBuilder::equateAll(ArrayRef<Dim> a, ArrayRef<Dim> b) {
  return std::ranges::equal(a, b, [&](Dim x, Dim y) { return equate(x, y); });
}

bool TensorBuilder::equateSizes(ArrayRef<Dim> a, ArrayRef<Dim> b) {
  if (checkedSize(a) == checkedSize(b))
    return true;
  // What the shapes share would only hide the equation between the rest.
  Shape left, right(b);
  for (Dim extent : a) {
    auto *shared = llvm::find(right, extent);
    if (shared == right.end())
      left.push_back(extent);
    else
      right.erase(shared);
  }
  return equate(product(left), product(right));
}

Dim TensorBuilder::checkedExtents(ArrayRef<Dim> shape) {
  Dim size = checkedSize(shape);
  for (Dim extent : shape)
    if (!require(extent))
      refuse("the shape {0} has a negative dimension", listed(shape));
  return size;
}

/// Whether `extent` always broadcasts against `other`. An input's does only if
/// it cannot exceed 1, as that of `x[:, -1:]`, and then it must be 1.
static bool stretches(TensorBuilder &b, Dim extent, Dim other) {
  return extent == 1 || (extent != other && other != 1 && !extent.isStatic() &&
                         !isLate({extent, other}) && b.shows(1 - extent) &&
                         b.equate(extent, 1));
}

Shape TensorBuilder::broadcastShape(ArrayRef<Dim> a, ArrayRef<Dim> b) {
  Shape result(a.size() < b.size() ? b : a);
  for (auto [to, x, y] :
       llvm::zip(llvm::reverse(result), llvm::reverse(a), llvm::reverse(b))) {
    if (stretches(*this, x, y))
      to = y;
    else if (stretches(*this, y, x))
      to = x;
    else if (mayStretch(x, y) || mayStretch(y, x))
      to = broadcastAtRunTime(x, y);
    else if (equate(x, y))
      to = y.isStatic() || (isLate(x) && !isLate(y)) ? y : x;
    else
      refuse("the shapes {0} and {1} do not broadcast", listed(a), listed(b));
  }
  return result;
}

bool TensorBuilder::broadcastsTo(ArrayRef<Dim> shape, ArrayRef<Dim> target) {
  if (isLate(shape) || isLate(target))
    return shape.size() <= target.size() &&
           std::ranges::equal(shape, target.take_back(shape.size()),
                              [&](Dim from, Dim to) {
                                if (to == 1 || !mayStretch(from, to))
                                  return from == 1 || equate(from, to);
                                requireStretches(from, to);
                                return true;
                              });
  broadcastShape(target, shape);
  return shape.size() <= target.size() &&
         std::ranges::equal(shape, target.take_back(shape.size()),
                            [&](Dim from, Dim to) {
                              return from == 1 || to != 1 || equate(from, to);
                            });
}

std::optional<Shape> TensorBuilder::knownDims(Tensor x) const {
  auto found = symbolic.elements.find(x.value);
  if (found == symbolic.elements.end())
    return std::nullopt;
  Shape dims;
  for (const Symbolic &element : found->second) {
    if (!element.whole())
      return std::nullopt;
    dims.push_back(*element.whole());
  }
  return dims;
}

} // namespace ingot::importer
