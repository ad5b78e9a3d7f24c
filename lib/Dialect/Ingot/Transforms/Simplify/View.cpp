#include "View.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace ingot {

View::View(ArrayRef<Dim> shape) : shape(shape) {
  if (Dim count = product(shape); count != 1) {
    axes.push_back({count, 0, count});
    order.push_back(0);
  }
}

void View::insert(size_t position, Axis axis) {
  axes.insert(axes.begin() + position, axis);
  for (size_t &other : order)
    other += other >= position ? 1 : 0;
}

/// Merges each axis into the next, where the two are read as one range.
void View::coalesce() {
  erase_if(order, [&](size_t position) { return axes[position].size == 1; });
  for (size_t position = axes.size(); position-- > 1;) {
    Axis outer = axes[position - 1], inner = axes[position];
    auto *place = find(order, position - 1);
    if (place != order.end()) {
      if (!inner.isWhole() || place + 1 == order.end() || place[1] != position)
        continue;
      order.erase(place);
    }
    axes[position - 1] = {outer.extent * inner.extent,
                          outer.start * inner.extent + inner.start,
                          outer.size * inner.size};
    axes.erase(axes.begin() + position);
    for (size_t &other : order)
      other -= other >= position ? 1 : 0;
  }
}

std::optional<SmallVector<View::Run>> View::align() {
  coalesce();
  SmallVector<size_t> lengths;
  size_t next = 0;
  for (Dim wanted : shape) {
    size_t first = next;
    for (; wanted != 1; ++next) {
      if (next == order.size())
        return std::nullopt;
      size_t position = order[next];
      Axis axis = axes[position];
      if (std::optional<Dim> rest = wanted.exactDiv(axis.size)) {
        wanted = *rest;
        continue;
      }
      std::optional<Dim> inner = axis.size.exactDiv(wanted);
      if (!inner)
        return std::nullopt;
      std::optional<Dim> extent = axis.extent.exactDiv(*inner);
      std::optional<Dim> start = axis.start.exactDiv(*inner);
      if (!extent || !start)
        return std::nullopt;
      axes[position] = {*extent, *start, std::exchange(wanted, 1)};
      insert(position + 1, {*inner, 0, *inner});
      order.insert(order.begin() + next + 1, position + 1);
    }
    lengths.push_back(next - first);
  }
  SmallVector<Run> runs;
  ArrayRef<size_t> rest = order;
  for (size_t length : lengths) {
    runs.emplace_back(rest.take_front(length));
    rest = rest.drop_front(length);
  }
  return runs;
}

bool View::reshape(ArrayRef<Dim> to) {
  // Counts that only a constraint makes equal do not factor alike.
  return product(std::exchange(shape, Shape(to))) == product(to);
}

bool View::transpose(ArrayRef<int64_t> permutation) {
  std::optional<SmallVector<Run>> runs = align();
  if (!runs)
    return false;
  Shape before = std::exchange(shape, {});
  order.clear();
  for (int64_t axis : permutation) {
    shape.push_back(before[axis]);
    append_range(order, (*runs)[axis]);
  }
  return true;
}

bool View::slice(ArrayRef<Dim> starts, ArrayRef<Dim> sizes) {
  std::optional<SmallVector<Run>> runs = align();
  if (!runs)
    return false;
  for (auto [run, extent, start, size] : zip(*runs, shape, starts, sizes)) {
    if (start == 0 && size == extent)
      continue;
    if (run.empty() || size == 0)
      return false;
    // Only the outermost axis of a run can be cut.
    Dim inner = 1;
    for (size_t position : drop_begin(run))
      inner = inner * axes[position].size;
    std::optional<Dim> first = start.exactDiv(inner);
    std::optional<Dim> count = size.exactDiv(inner);
    if (!first || !count)
      return false;
    Axis &axis = axes[run.front()];
    axis = {axis.extent, axis.start + *first, *count};
    extent = size;
  }
  return true;
}

View::Recipe View::recipe() const {
  View view = *this;
  std::optional<SmallVector<Run>> runs = view.align();
  if (runs && view.order.size() == view.axes.size() &&
      all_of(*runs, [](const Run &run) { return run.size() <= 1; })) {
    // An axis of 1 goes where it needs no transpose.
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] != 1)
        continue;
      size_t position = axis == 0 ? 0 : view.order[axis - 1] + 1;
      view.insert(position, {1, 0, 1});
      view.order.insert(view.order.begin() + axis, position);
    }
  } else {
    view.coalesce();
    // Only the last axis can have kept a size of 1.
    if (view.order.size() < view.axes.size())
      view.order.push_back(view.axes.size() - 1);
  }

  Recipe recipe;
  for (const Axis &axis : view.axes) {
    recipe.extents.push_back(axis.extent);
    recipe.starts.push_back(axis.start);
    recipe.sizes.push_back(axis.size);
  }
  append_range(recipe.permutation, view.order);
  return recipe;
}

} // namespace ingot
