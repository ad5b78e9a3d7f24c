#include "Carried.h"

#include "../SymbolicValues.h"
#include "Families.h"
#include "Packing.h"

using namespace mlir;

namespace ingot::importer {

Optional asOptional(const GraphValue &value) {
  return std::visit(
      llvm::makeVisitor([](const Optional &optional) { return optional; },
                        [](const auto &other) { return Optional{1, other}; }),
      value);
}

std::optional<GraphValue> elementOf(const Optional &optional) {
  if (const auto *tensor = std::get_if<Tensor>(&optional.element))
    if (!*tensor)
      return std::nullopt;
  return std::visit([](const auto &element) { return GraphValue(element); },
                    optional.element);
}

static Optional holding(Dim isPresent, const GraphValue &element) {
  return {isPresent, asOptional(element).element};
}

Dim extentOutside(TensorBuilder &b, Dim extent, size_t moment) {
  return b.symbolicValues().constraints.predate(extent, moment)
             ? b.max(extent, 0)
             : 0;
}

static Tensor zeros(TensorBuilder &b, ArrayRef<Dim> shape, ElementType element,
                    size_t moment) {
  auto outside = [&](Dim extent) { return extentOutside(b, extent, moment); };
  return b.splat(llvm::map_to_vector(shape, outside), element, 0);
}

GraphValue placeholder(TensorBuilder &b, const GraphValue &like,
                       size_t moment) {
  auto zerosLike = [&](Tensor x) {
    return x ? zeros(b, x.shape(), x.element(), moment) : x;
  };
  if (const auto *tensor = std::get_if<Tensor>(&like))
    return zerosLike(*tensor);
  if (const auto *packed = std::get_if<PackedSequence>(&like))
    return PackedSequence{zerosLike(packed->data), zerosLike(packed->ends),
                          packed->axis};
  if (const auto *optional = std::get_if<Optional>(&like)) {
    std::optional<GraphValue> element = elementOf(*optional);
    return element ? holding(0, placeholder(b, *element, moment)) : Optional();
  }
  Sequence list = std::get<Sequence>(like);
  llvm::transform(list, list.begin(), zerosLike);
  return list;
}

static GraphValue generalizeSequence(TensorBuilder &b, const GraphValue &value,
                                     const GraphValue &other, size_t moment) {
  const auto *list = std::get_if<Sequence>(&value);
  const auto *otherList = std::get_if<Sequence>(&other);
  const auto *otherPacked = std::get_if<PackedSequence>(&other);
  if (list && otherList && list->size() == otherList->size())
    return value;

  PackedSequence packed;
  if (!list)
    packed = std::get<PackedSequence>(value);
  else if (!list->empty())
    packed = pack(b, *list);
  else if (otherList)
    packed.data = zeros(b, joined({Dim(0), otherList->front().shape()}),
                        otherList->front().element(), moment);
  else
    packed.data = zeros(b, joined({Dim(0), elementShape(*otherPacked)}),
                        otherPacked->data.element(), moment);
  if (!otherPacked || !otherPacked->ends)
    return packed;
  if (elementShape(packed).size() != elementShape(*otherPacked).size() ||
      (packed.ends && packed.axis != otherPacked->axis))
    refuse("the elements of a sequence whose length or order is known only at "
           "run time may differ along one axis, but in nothing else");
  return withEnds(b, packed, otherPacked->axis);
}

GraphValue generalize(TensorBuilder &b, const GraphValue &value,
                      const GraphValue &other, size_t moment) {
  if (std::holds_alternative<Optional>(value) ||
      std::holds_alternative<Optional>(other)) {
    Optional optional = asOptional(value);
    std::optional<GraphValue> element = elementOf(optional);
    std::optional<GraphValue> model = elementOf(asOptional(other));
    if (!model)
      return optional;
    return holding(optional.isPresent,
                   element ? generalize(b, *element, *model, moment)
                           : placeholder(b, *model, moment));
  }
  if (kindOf(value) != kindOf(other))
    refuse("a value cannot be both {0} and {1}", kindOf(value), kindOf(other));
  if (std::holds_alternative<Tensor>(value))
    return value;
  return generalizeSequence(b, value, other, moment);
}

bool haveSameStructure(const GraphValue &a, const GraphValue &b) {
  if (a.index() != b.index())
    return false;
  if (const auto *list = std::get_if<Sequence>(&a))
    return list->size() == std::get<Sequence>(b).size();
  if (const auto *packed = std::get_if<PackedSequence>(&a))
    return !packed->ends == !std::get<PackedSequence>(b).ends;
  if (std::holds_alternative<Tensor>(a))
    return true;
  std::optional<GraphValue> x = elementOf(std::get<Optional>(a));
  std::optional<GraphValue> y = elementOf(std::get<Optional>(b));
  return x && y ? haveSameStructure(*x, *y) : !x && !y;
}

std::vector<Tensor> flatten(TensorBuilder &b, const GraphValue &value) {
  if (const auto *tensor = std::get_if<Tensor>(&value))
    return {*tensor};
  if (const auto *list = std::get_if<Sequence>(&value))
    return *list;
  if (const auto *packed = std::get_if<PackedSequence>(&value))
    return packed->ends ? Sequence{packed->data, packed->ends}
                        : Sequence{packed->data};
  const auto &optional = std::get<Optional>(value);
  std::optional<GraphValue> element = elementOf(optional);
  if (!element)
    return {};
  // As an extent of an empty tensor, it travels as the other extents do.
  std::vector<Tensor> tensors = flatten(b, *element);
  tensors.push_back(b.splat({optional.isPresent, 0}, b.boolean(), 0));
  return tensors;
}

GraphValue unflatten(const GraphValue &like, ArrayRef<Tensor> &tensors) {
  if (std::holds_alternative<Tensor>(like))
    return tensors.consume_front();
  if (const auto *list = std::get_if<Sequence>(&like)) {
    Sequence elements = tensors.take_front(list->size());
    tensors = tensors.drop_front(list->size());
    return elements;
  }
  if (const auto *packed = std::get_if<PackedSequence>(&like))
    return PackedSequence{tensors.consume_front(),
                          packed->ends ? tensors.consume_front() : Tensor(),
                          packed->axis};
  std::optional<GraphValue> model = elementOf(std::get<Optional>(like));
  if (!model)
    return like;
  GraphValue element = unflatten(*model, tensors);
  return holding(tensors.consume_front().dim(0), element);
}

std::vector<Tensor> resultsOf(TensorBuilder &b, Operation *op,
                              ArrayRef<Tensor> like, ArrayRef<Dim> symbols) {
  Shape old, fresh;
  auto renew = [&](Dim symbol) {
    if (!llvm::is_contained(symbols, symbol))
      return symbol;
    if (!llvm::is_contained(old, symbol)) {
      old.push_back(symbol);
      fresh.push_back(b.lateSymbol("extent", symbol.typical()));
    }
    return fresh[llvm::find(old, symbol) - old.begin()];
  };
  SmallVector<Shape> shapes;
  for (Value result : op->getResults())
    for (Dim &extent : shapes.emplace_back(shapeOf(result)))
      extent = extent.substitute(renew);
  b.bind(fresh, old);
  std::vector<Tensor> results;
  for (auto [result, model, shape] :
       llvm::zip_equal(op->getResults(), like, shapes))
    results.push_back(b.restate({result, model.isUnsigned}, shape));
  return results;
}

} // namespace ingot::importer
