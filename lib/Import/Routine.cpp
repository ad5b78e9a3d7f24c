#include "ingot/Import/Routine.h"

#include "ingot/Support/Location.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace ingot::importer {

Scalar Buffer::at(ArrayRef<Scalar> position) const {
  auto indices = llvm::map_to_vector(
      position, [&](Scalar i) { return routine->toIndex(i); });
  return routine->wrap(
      memref::LoadOp::create(routine->builder, routine->loc, memory, indices),
      type.isUnsigned);
}

void Buffer::set(ArrayRef<Scalar> position, Scalar value) const {
  auto indices = llvm::map_to_vector(
      position, [&](Scalar i) { return routine->toIndex(i); });
  memref::StoreOp::create(routine->builder, routine->loc,
                          value.to(type).value(), memory, indices);
}

static MemRefType bufferType(ArrayRef<Dim> shape, ElementType type) {
  return MemRefType::get(tensorType(shape, type.type).getShape(), type.type);
}

Routine::Routine(TensorBuilder &b, StringRef algorithm)
    : b(b), algorithm(algorithm), loc(b.location()), builder(loc.getContext()) {
  loc.getContext()->loadDialect<memref::MemRefDialect, scf::SCFDialect>();
  builder.setInsertionPointToEnd(&body.emplaceBlock());
}

Scalar Routine::wrap(Value value, bool isUnsigned) {
  return {builder, loc, value, isUnsigned};
}

Value Routine::toIndex(Scalar position) {
  return builder.createOrFold<arith::IndexCastOp>(
      loc, builder.getIndexType(), position.to(b.int64()).value());
}

Value Routine::valueOf(const Bound &bound) {
  const auto *extent = std::get_if<Dim>(&bound);
  return (extent ? index(*extent) : std::get<Scalar>(bound)).value();
}

Buffer Routine::input(Tensor x) {
  Value memory = body.insertArgument(static_cast<unsigned>(inputs.size()),
                                     bufferType(x.shape(), x.element()), loc);
  inputs.push_back(x.value);
  return {*this, memory, x.element()};
}

Buffer Routine::output(ArrayRef<Dim> shape, ElementType type) {
  checkedSize(shape);
  results.emplace_back(tensorType(shape, type.type), type.isUnsigned);
  return {*this, body.addArgument(bufferType(shape, type), loc), type};
}

Buffer Routine::temporary(ArrayRef<Dim> shape, ElementType type) {
  checkedSize(shape);
  OpBuilder top(builder.getContext());
  top.setInsertionPointToStart(&body.front());
  SmallVector<Value> dynamic;
  for (Dim extent : shape)
    if (!extent.isStatic())
      dynamic.push_back(materializeDim(top, loc, extent));
  return {*this,
          memref::AllocOp::create(top, loc, bufferType(shape, type), dynamic),
          type};
}

Variable Routine::variable(Scalar initial) {
  ElementType type = initial.type();
  Variable made({*this,
                 memref::AllocaOp::create(builder, loc, bufferType({}, type)),
                 type});
  made.set(initial);
  return made;
}

Scalar Routine::index(Dim value) { return Scalar::ofDim(builder, loc, value); }

Scalar Routine::constant(ElementType type, double value) {
  return wrap(arith::ConstantOp::create(builder, loc, type.attr(value)),
              type.isUnsigned);
}

void Routine::parallel(ArrayRef<Dim> extents,
                       function_ref<void(ArrayRef<Scalar>)> body) {
  if (extents.empty())
    return body({});
  SmallVector<Value> zeros(extents.size(), materializeDim(builder, loc, 0));
  SmallVector<Value> ones(extents.size(), materializeDim(builder, loc, 1));
  auto ends = llvm::map_to_vector(extents, [&](Dim extent) {
    return materializeDim(builder, loc, extent);
  });
  auto op = scf::ParallelOp::create(builder, loc, zeros, ends, ones);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(op.getBody());
  body(llvm::map_to_vector<4>(op.getInductionVars(), [&](Value i) {
    return wrap(
        arith::IndexCastOp::create(builder, loc, builder.getI64Type(), i));
  }));
}

void Routine::parallel(Dim extent, function_ref<void(Scalar)> body) {
  parallel(ArrayRef(extent), [&](ArrayRef<Scalar> at) { body(at[0]); });
}

void Routine::parallel(Dim rows, Dim columns,
                       function_ref<void(Scalar, Scalar)> body) {
  parallel({rows, columns}, [&](ArrayRef<Scalar> at) { body(at[0], at[1]); });
}

void Routine::loop(const Bound &begin, const Bound &end,
                   function_ref<void(Scalar)> body) {
  Value first = valueOf(begin), limit = valueOf(end);
  auto op = scf::ForOp::create(builder, loc, first, limit, index(1).value());
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(op.getBody());
  body(wrap(op.getInductionVar()));
}

void Routine::loopOverChunk(Scalar chunk, int64_t size, Dim extent,
                            function_ref<void(Scalar)> body) {
  Scalar first = chunk * index(size);
  loop(first, atMost(first + index(size), index(extent)), body);
}

void Routine::loopWhile(Question condition, Action body) {
  auto op = scf::WhileOp::create(builder, loc, TypeRange(), ValueRange());
  OpBuilder::InsertionGuard guard(builder);
  builder.createBlock(&op.getBefore());
  scf::ConditionOp::create(builder, loc, condition().value(), ValueRange());
  builder.createBlock(&op.getAfter());
  body();
  scf::YieldOp::create(builder, loc);
}

void Routine::when(Scalar condition, Action then, Action otherwise) {
  auto op = scf::IfOp::create(builder, loc, condition.value(),
                              /*withElseRegion=*/static_cast<bool>(otherwise));
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(op.thenBlock());
  then();
  if (!otherwise)
    return;
  builder.setInsertionPointToStart(op.elseBlock());
  otherwise();
}

Scalar Routine::both(Scalar first, Question second) {
  auto op = scf::IfOp::create(builder, loc, builder.getI1Type(), first.value(),
                              /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(op.thenBlock());
  scf::YieldOp::create(builder, loc, second().value());
  builder.setInsertionPointToStart(op.elseBlock());
  scf::YieldOp::create(builder, loc, first.value());
  return wrap(op.getResult(0), /*isUnsigned=*/true);
}

void Routine::check(Scalar condition, const Twine &message) {
  cf::AssertOp::create(builder, loc, condition.value(),
                       aboutNode(loc, message));
}

SmallVector<Tensor> Routine::finish() {
  auto op = RoutineOp::create(b.opBuilder(), loc,
                              llvm::to_vector(llvm::make_first_range(results)),
                              inputs, algorithm);
  op.getRegion().takeBody(body);
  SmallVector<Tensor> tensors;
  for (auto [value, result] : llvm::zip_equal(op.getResults(), results))
    tensors.push_back({value, result.second});
  return tensors;
}

} // namespace ingot::importer
