#include "ingot/Import/TensorBuilder.h"

#include "SymbolicValues.h"
#include "ingot/Import/Refusal.h"
#include "ingot/Support/Constant.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Matchers.h"

#include <cstring>

using namespace mlir;

namespace ingot::importer {

ArrayRef<Dim> Tensor::shape() const {
  return DimsAttr::get(value.getContext(), shapeOf(value)).getDims();
}

std::string Tensor::typeName() const {
  return element().name() + listed(shape());
}

TypedAttr Tensor::scalarConstant() const {
  ElementsAttr constant;
  if (size() != 1 || !matchPattern(value, m_Constant(&constant)))
    return {};
  return ConstantData(constant).at(0);
}

static LogicalResult inferAndVerify(Operation *op) {
  if (auto inferred = dyn_cast<InferTypeOpInterface>(op)) {
    SmallVector<Type, 1> types;
    if (failed(inferred.inferReturnTypes(
            op->getContext(), op->getLoc(), op->getOperands(),
            op->getRawDictionaryAttrs(), op->getPropertiesStorage(),
            op->getRegions(), types)))
      return failure();
    op->getResult(0).setType(types.front());
  }
  return op->getName().verifyInvariants(op);
}

Tensor TensorBuilder::checkAndFold(Operation *op, bool isUnsigned) {
  std::string complaint;
  ScopedDiagnosticHandler handler(
      op->getContext(), [&](Diagnostic &error) { complaint = error.str(); });
  if (failed(inferAndVerify(op))) {
    // The user knows the node, not the op that stands for it.
    StringRef text = complaint;
    text.consume_front(("'" + op->getName().getStringRef() + "' op ").str());
    op->erase();
    refuseWith(text.str());
  }
  Tensor result{op->getResult(0), isUnsigned};
  symbolic.budget.spendOp(op);
  SmallVector<Value, 1> folded;
  if (succeeded(builder.tryFold(op, folded)) && !folded.empty()) {
    op->erase();
    result.value = folded.front();
    if (SplatElementsAttr fill; result.value.use_empty() &&
                                matchPattern(result.value, m_Constant(&fill)))
      symbolic.budget.spendTable(sizeInBytes(result.type()));
  }
  return result;
}

Tensor TensorBuilder::finish(Operation *op, bool isUnsigned) {
  Tensor result = checkAndFold(op, isUnsigned);
  op = result.value.getDefiningOp();
  if (!op || symbolic.elements.contains(result.value))
    return result;
  std::optional<std::vector<Symbolic>> elements = symbolic.evaluate(op, *this);
  if (!elements)
    return result;

  // What is known no longer depends on the ops that led to it.
  auto constants = llvm::map_to_vector(
      *elements, [](const Symbolic &x) -> Attribute { return x.constant; });
  if (!llvm::is_contained(constants, Attribute()))
    return constant(DenseElementsAttr::get(result.type(), constants),
                    isUnsigned);
  symbolic.elements[result.value] = std::move(*elements);
  ElementType type = result.element();
  std::optional<Shape> known = knownDims(result);
  if (!known || type.isFloat() || type.isBool())
    return result;
  return dims(result.shape(), *known, type);
}

Tensor TensorBuilder::constant(ElementsAttr value, bool isUnsigned) {
  return {ConstantOp::create(builder, loc, value.getType(), value), isUnsigned};
}

Tensor TensorBuilder::splat(ArrayRef<Dim> shape, ElementType type,
                            double value) {
  Dim size = checkedSize(shape);
  if (!isStatic(shape) || !symbolic.budget.prefersTable(size))
    return broadcast(splat({}, type, value), shape);
  symbolic.budget.spendTable(size.getStatic() * elementBytes(type.type));
  return constant(DenseElementsAttr::get(tensorType(shape, type.type),
                                         Attribute(type.attr(value))),
                  type.isUnsigned);
}

template <typename T>
static ElementsAttr table(Budget &budget, ArrayRef<int64_t> shape, Type type,
                          ArrayRef<T> values) {
  assert(product(toShape(shape)) == std::ssize(values));
  budget.spendTable(std::ssize(values) * elementBytes(type));
  return makeConstant(
      RankedTensorType::get(shape, type), [&](MutableArrayRef<char> bytes) {
        if (!bytes.empty())
          std::memcpy(bytes.data(), values.data(), bytes.size());
      });
}

Tensor TensorBuilder::integers(ArrayRef<int64_t> shape,
                               ArrayRef<int64_t> values) {
  return constant(table(symbolic.budget, shape, int64().type, values));
}

Tensor TensorBuilder::dims(ArrayRef<Dim> shape, ArrayRef<Dim> values,
                           ElementType type) {
  if (isStatic(values))
    return cast(integers(getStatic(shape), getStatic(values)), type);
  SmallVector<Value, 1> positions;
  if (values.size() > 1)
    positions.push_back(integers(getStatic(shape),
                                 llvm::to_vector(llvm::seq(std::ssize(values))))
                            .value);
  auto pick = [&](OpBuilder &inner, Location at, ValueRange position) {
    Scalar picked = Scalar::ofDim(inner, at, values.front());
    for (int64_t i = 1; i < std::ssize(values); ++i)
      picked =
          select(Scalar(inner, at, position[0], false) == picked.likeDim(i),
                 picked.likeDim(values[i]), picked);
    return picked.to(type).value();
  };
  Tensor result = checkAndFold(
      MapOp::create(builder, loc, shape, positions, pick), type.isUnsigned);
  std::vector<Symbolic> &elements = symbolic.elements[result.value];
  for (Dim value : values)
    elements.push_back(Symbolic::of(value, type.type));
  return result;
}

Tensor TensorBuilder::floats(ArrayRef<int64_t> shape, ArrayRef<double> values,
                             ElementType type) {
  if (type.type.isF64())
    return constant(table(symbolic.budget, shape, type.type, values));
  std::vector<float> narrow(values.begin(), values.end());
  return constant(table<float>(symbolic.budget, shape, float32().type, narrow));
}

Tensor TensorBuilder::iota(ArrayRef<Dim> shape, int64_t axis) {
  Shape line(shape.size(), 1);
  line[axis] = shape[axis];
  if (symbolic.budget.prefersTable(checkedSize(line)))
    return integers(getStatic(line),
                    llvm::to_vector(llvm::seq(line[axis].getStatic())));
  return finish(
      IotaOp::create(builder, loc, tensorType(line, int64().type), axis),
      /*isUnsigned=*/false);
}

Tensor TensorBuilder::mapAll(ArrayRef<Tensor> inputs,
                             function_ref<Scalar(ArrayRef<Scalar>)> body) {
  Shape shape;
  for (Tensor input : inputs)
    shape = broadcastShape(shape, input.shape());
  SmallVector<Value> operands;
  for (Tensor input : inputs)
    operands.push_back(align(input, shape).value);

  bool isUnsigned = false;
  auto buildBody = [&](OpBuilder &inner, Location at, ValueRange arguments) {
    SmallVector<Scalar> scalars;
    for (auto [argument, input] : llvm::zip_equal(arguments, inputs))
      scalars.emplace_back(inner, at, argument, input.isUnsigned);
    Scalar result = body(scalars);
    isUnsigned = result.type().isUnsigned;
    return result.value();
  };
  auto op = MapOp::create(builder, loc, operands, buildBody);
  return finish(op, isUnsigned);
}

Tensor TensorBuilder::map(Tensor x, function_ref<Scalar(Scalar)> body) {
  return mapAll({x}, [&](ArrayRef<Scalar> in) { return body(in[0]); });
}

Tensor TensorBuilder::map(Tensor x, Tensor y,
                          function_ref<Scalar(Scalar, Scalar)> body) {
  return mapAll({x, y},
                [&](ArrayRef<Scalar> in) { return body(in[0], in[1]); });
}

Tensor TensorBuilder::map(Tensor x, Tensor y, Tensor z,
                          function_ref<Scalar(Scalar, Scalar, Scalar)> body) {
  return mapAll({x, y, z},
                [&](ArrayRef<Scalar> in) { return body(in[0], in[1], in[2]); });
}

Tensor TensorBuilder::add(Tensor x, Tensor y) {
  return map(x, y, [](Scalar a, Scalar b) { return a + b; });
}

Tensor TensorBuilder::mul(Tensor x, Tensor y) {
  return map(x, y, [](Scalar a, Scalar b) { return a * b; });
}

Tensor TensorBuilder::cast(Tensor x, ElementType type) {
  if (x.element().type == type.type)
    return {x.value, type.isUnsigned};
  return map(x, [&](Scalar a) { return a.to(type); });
}

Tensor TensorBuilder::reshape(Tensor x, ArrayRef<Dim> shape) {
  if (!equateSizes(x.shape(), shape))
    refuse("cannot reshape {0} ({1}) to {2} ({3})", listed(x.shape()),
           counted(x.size(), "element"), listed(shape),
           counted(product(shape), "element"));
  return restate(x, shape);
}

Tensor TensorBuilder::restate(Tensor x, ArrayRef<Dim> shape) {
  if (x.shape() == shape)
    return x;
  return finish(ReshapeOp::create(builder, loc,
                                  tensorType(shape, x.element().type), x.value),
                x.isUnsigned);
}

Tensor TensorBuilder::align(Tensor x, ArrayRef<Dim> shape) {
  Shape aligned(shape.size() - x.rank(), 1);
  for (auto [axis, from, to] :
       llvm::enumerate(x.shape(), shape.take_back(x.rank()))) {
    bool isOne =
        from == 1 || (from != to && shows(from - 1) && shows(1 - from));
    if (!isOne && mayStretch(from, to))
      x = stretch(x, static_cast<int64_t>(axis), to);
    aligned.push_back(isOne ? 1 : to);
  }
  return restate(x, aligned);
}

Tensor TensorBuilder::expandRank(Tensor x, int64_t rank) {
  if (x.rank() >= rank)
    return x;
  Shape shape(rank - x.rank(), 1);
  llvm::append_range(shape, x.shape());
  return reshape(x, shape);
}

Tensor TensorBuilder::broadcast(Tensor x, ArrayRef<Dim> shape) {
  checkedSize(shape);
  if (!broadcastsTo(x.shape(), shape))
    refuse("the shape {0} does not broadcast to {1}", listed(x.shape()),
           listed(shape));
  x = align(x, shape);
  return finish(BroadcastOp::create(
                    builder, loc, tensorType(shape, x.element().type), x.value),
                x.isUnsigned);
}

Tensor TensorBuilder::expand(Tensor x, ArrayRef<Dim> shape) {
  int64_t axis = x.rank();
  for (Dim to : llvm::reverse(shape.take_back(x.rank()))) {
    Dim from = x.dim(--axis);
    if (to.isStatic() && to != 1 && !shows(from - 2) && !shows(1 - from)) {
      requireStretches(from, to);
      x = stretch(x, axis, to);
    }
  }
  return broadcast(x, broadcastShape(x.shape(), shape));
}

Tensor TensorBuilder::transpose(Tensor x, ArrayRef<int64_t> permutation) {
  return create<TransposeOp>(x, permutation);
}

Tensor TensorBuilder::slice(Tensor x, int64_t axis, Dim start, Dim size) {
  Shape starts(x.rank(), 0), sizes(x.shape());
  Ints steps(x.rank(), 1);
  starts[axis] = size == 0 ? 0 : start;
  sizes[axis] = size;
  return create<SliceOp>(x, starts, sizes, steps);
}

Tensor TensorBuilder::concat(ArrayRef<Tensor> inputs, int64_t axis) {
  auto values = llvm::map_to_vector(inputs, [](Tensor x) { return x.value; });
  return finish(ConcatOp::create(builder, loc, inputs[0].type(), values, axis),
                inputs[0].isUnsigned);
}

Tensor TensorBuilder::matmul(Tensor lhs, Tensor rhs) {
  Dim rows = lhs.dim(lhs.rank() - 2), columns = rhs.shape().back();
  Dim depth = rhs.dim(rhs.rank() - 2);
  if (!equate(lhs.shape().back(), depth))
    refuse("cannot multiply {0} by {1}", listed(lhs.shape()),
           listed(rhs.shape()));
  // The depth never broadcasts, so both take one form of it before aligning.
  if (lhs.shape().back().isStatic())
    depth = lhs.shape().back();
  auto withDepth = [&](Tensor x, int64_t axis) {
    Shape shape(x.shape());
    shape[axis] = depth;
    return restate(x, shape);
  };
  lhs = withDepth(lhs, lhs.rank() - 1);
  rhs = withDepth(rhs, rhs.rank() - 2);
  Shape left =
      broadcastShape(lhs.shape().drop_back(2), rhs.shape().drop_back(2));
  Shape right(ArrayRef(left).take_back(rhs.rank() - 2));
  left.append({rows, depth});
  right.append({depth, columns});
  return create<MatmulOp>(align(lhs, left), align(rhs, right).value,
                          TypeAttr());
}

Tensor TensorBuilder::gather(Tensor x, Tensor indices, int64_t axis) {
  return create<GatherOp>(x, indices.value, axis);
}

Combiner combinerFor(Tensor x, Combiner combiner) {
  if (x.isUnsigned && combiner == Combiner::Max)
    return Combiner::Umax;
  if (x.isUnsigned && combiner == Combiner::Min)
    return Combiner::Umin;
  return combiner;
}

Tensor TensorBuilder::reduce(Tensor x, Combiner combiner,
                             ArrayRef<int64_t> axes) {
  if (axes.empty())
    return x;
  Ints ascending(axes);
  llvm::sort(ascending);
  return create<ReduceOp>(x, combinerFor(x, combiner), ascending);
}

Tensor TensorBuilder::mean(Tensor x, ArrayRef<int64_t> axes) {
  Dim count = 1;
  for (int64_t axis : axes)
    count = count * x.dim(axis);
  return map(reduce(widen(x), Combiner::Sum, axes), [&](Scalar sum) {
    return (sum / sum.likeDim(count)).to(x.element());
  });
}

} // namespace ingot::importer
