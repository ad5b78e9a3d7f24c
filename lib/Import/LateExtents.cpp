// The part of TensorBuilder that makes extents of the values of tensors.

#include "SymbolicValues.h"
#include "ingot/Import/Refusal.h"
#include "ingot/Import/TensorBuilder.h"
#include "ingot/Support/LateSymbols.h"

using namespace mlir;

namespace ingot::importer {

Dim TensorBuilder::lateSymbol(StringRef name, int64_t typical) {
  return symbolic.constraints.declareLate(
      name, std::clamp<int64_t>(typical, 0, Dim::kMaxSymbol));
}

void TensorBuilder::bind(ArrayRef<Dim> symbols, Tensor values) {
  if (symbols.empty())
    return;
  if (std::optional<Shape> known = knownDims(values))
    return bind(symbols, *known);
  Tensor list = reshape(cast(values, int64()), Dim(std::ssize(symbols)));
  BindOp::create(builder, loc, builder.getAttr<DimsAttr>(symbols), list.value,
                 DimsAttr());
}

void TensorBuilder::bind(ArrayRef<Dim> symbols, ArrayRef<Dim> values) {
  if (!symbols.empty())
    BindOp::create(builder, loc, builder.getAttr<DimsAttr>(symbols), Value(),
                   builder.getAttr<DimsAttr>(values));
}

Shape TensorBuilder::bindExtents(Tensor values, StringRef name,
                                 ArrayRef<int64_t> typical) {
  int64_t count = fixed(values.size(), ("the length of '" + name + "'").str());
  // What one block has bound, another may run without.
  Shape &bound = symbolic.bound[{values.value, builder.getInsertionBlock()}];
  if (!bound.empty())
    return bound;

  Shape extents, symbols;
  Ints open;
  for (auto [i, known] : llvm::enumerate(someDims(values))) {
    if (!known) {
      symbols.push_back(
          lateSymbol(count == 1 ? name.str() : (name + "_" + Twine(i)).str(),
                     typical[std::min(i, typical.size() - 1)]));
      open.push_back(static_cast<int64_t>(i));
    }
    extents.push_back(known ? *known : symbols.back());
  }
  if (std::ssize(open) == count)
    bind(symbols, values);
  else if (!open.empty())
    bind(symbols, gather(reshape(values, Dim(count)),
                         integers(std::ssize(open), open), 0));
  return bound = extents;
}

SmallVector<std::optional<Dim>> TensorBuilder::someDims(Tensor x) {
  // With an extent of 0, the size is static though the shape need not be.
  if (x.size() == 0)
    return {};
  checkUnrolled(x.size().getStatic(), "a list of extents");
  return llvm::map_to_vector(symbolic.partlyEvaluate(x.value, *this),
                             [](const Symbolic &y) { return y.whole(); });
}

bool TensorBuilder::mayStretch(Dim from, Dim to) const {
  return isLate({from, to}) && !from.isStatic() && !shows(from - 2) &&
         !(shows(from - to) && shows(to - from));
}

void TensorBuilder::requireStretches(Dim from, Dim to) {
  symbolic.constraints.requireOneOr(from, to, nodeName());
}

Dim TensorBuilder::broadcastAtRunTime(Dim a, Dim b) {
  if (!mayStretch(a, b))
    std::swap(a, b);
  if (!mayStretch(b, a)) {
    requireStretches(a, b);
    return b;
  }
  symbolic.constraints.requireLate(
      Dim::min(distance(a, b), Dim::min(distance(a, 1), distance(b, 1))) * -1,
      a.str() + " and " + b.str() + " must be equal, or one of them 1",
      nodeName());
  // A symbol of its own, or each broadcast would double the expression.
  Dim both = Dim::max(a, b) * Dim::min(1, Dim::min(a, b));
  Dim symbol = lateSymbol("broadcast", std::max(a.typical(), b.typical()));
  bind(symbol, both);
  return symbol;
}

Tensor TensorBuilder::stretch(Tensor x, int64_t axis, Dim extent) {
  Tensor positions = map(iota(extent, 0), [&](Scalar i) {
    return select(i < i.likeDim(x.dim(axis)), i, i.likeDim(0));
  });
  return gather(x, positions, axis);
}

} // namespace ingot::importer
