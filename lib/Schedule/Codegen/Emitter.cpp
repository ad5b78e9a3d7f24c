#include "Emitter.h"

#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace ingot {

int64_t widthOf(Value value) {
  auto type = dyn_cast<VectorType>(value.getType());
  return type ? type.getNumElements() : 1;
}

Type withWidth(Type elementType, int64_t width) {
  return width == 1 ? elementType : VectorType::get(width, elementType);
}

Emitter::Emitter(Block &body, Location loc)
    : builder(loc.getContext()), loc(loc), body(body) {
  builder.setInsertionPointToEnd(&body);
}

Emitter::Scope::Scope(Emitter &emitter, Block *block)
    : emitter(emitter), guard(emitter.builder), known(emitter.history.size()) {
  emitter.builder.setInsertionPointToStart(block);
}

Emitter::Scope::~Scope() {
  for (; emitter.history.size() > known; emitter.history.pop_back())
    emitter.memo.erase(emitter.history.back());
}

Value Emitter::recall(const Key &key) const {
  auto it = memo.find(key);
  return it == memo.end() ? nullptr : it->second;
}

Value Emitter::remember(Key key, Value value) {
  if (auto [it, isNew] = memo.emplace(std::move(key), value); isNew)
    history.push_back(it);
  return value;
}

Value Emitter::constant(TypedAttr value) {
  Value &known = constants[value];
  if (!known) {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(&body);
    known = create<arith::ConstantOp>(value);
  }
  return known;
}

Value Emitter::broadcast(Value value, int64_t width) {
  if (widthOf(value) == width)
    return value;
  if (widthOf(value) > 1)
    return resize(value, width);
  auto type = VectorType::get(width, value.getType());
  if (Attribute known; matchPattern(value, m_Constant(&known)))
    return constant(cast<TypedAttr>(DenseElementsAttr::get(type, known)));
  Key key{value.getAsOpaquePointer(), {width}};
  if (Value known = recall(key))
    return known;
  return remember(key, create<vector::BroadcastOp>(type, value));
}

Value Emitter::resize(Value vector, int64_t width) {
  if (width == 1)
    return laneOf(vector, 0);
  if (widthOf(vector) == width)
    return vector;
  Key key{vector.getAsOpaquePointer(), {width}};
  if (Value known = recall(key))
    return known;
  SmallVector<int64_t> mask(width, vector::ShuffleOp::kPoisonIndex);
  std::iota(mask.begin(), mask.begin() + std::min(width, widthOf(vector)), 0);
  return remember(key, create<vector::ShuffleOp>(vector, vector, mask));
}

Value Emitter::laneOf(Value value, int64_t position) {
  if (widthOf(value) == 1)
    return value;
  return create<vector::ExtractOp>(value, position);
}

void Emitter::transpose(MutableArrayRef<Value> rows) {
  auto width = static_cast<int64_t>(rows.size());
  // Each round swaps the off-diagonal quarters of blocks twice the last one's
  // size.
  for (int64_t half = 1; half < width; half *= 2) {
    SmallVector<int64_t> upper, lower;
    for (int64_t lane = 0; lane < width; ++lane) {
      upper.push_back(lane & half ? width + lane - half : lane);
      lower.push_back(upper.back() + half);
    }
    for (int64_t i = 0; i < width; ++i) {
      if (i & half)
        continue;
      Value a = rows[i], b = rows[i + half];
      rows[i] = create<vector::ShuffleOp>(a, b, upper);
      rows[i + half] = create<vector::ShuffleOp>(a, b, lower);
    }
  }
}

Value Emitter::perLane(int64_t width, function_ref<Value(int64_t)> scalar) {
  Values lanes;
  for (int64_t position = 0; position < width; ++position)
    lanes.push_back(scalar(position));
  if (width == 1)
    return lanes[0];
  return create<vector::FromElementsOp>(withWidth(lanes[0].getType(), width),
                                        lanes);
}

ValueRange Emitter::apply(Operation *op, ValueRange operands) {
  int64_t width = 1;
  for (Value operand : operands)
    width = std::max(width, widthOf(operand));
  OperationState state(loc, op->getName());
  for (Value operand : operands)
    state.addOperands(broadcast(operand, width));
  for (Type type : op->getResultTypes())
    state.addTypes(withWidth(type, width));
  state.addAttributes(op->getAttrs());
  return builder.create(state)->getResults();
}

Index Emitter::variable(Value value, Range range) {
  Index x = space.variable(range);
  variables[x.terms[0].atom] = value;
  return x;
}

Value Emitter::dim(Dim dim) {
  Value &known = dims[dim];
  if (!known) {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(&body);
    known = materializeDim(builder, loc, dim);
  }
  return known;
}

Value Emitter::materialize(unsigned id) {
  const Atom &atom = space.atom(id);
  int64_t width = std::max(space.width(atom.lhs), space.width(atom.rhs));
  auto wide = [&](const Index &x) { return broadcast(materialize(x), width); };
  auto binary = [&]<typename Op>(const Index &lhs) -> Value {
    Value first = wide(lhs);
    return create<Op>(first, wide(atom.rhs));
  };
  switch (atom.kind) {
  case Atom::Variable:
    return variables.at(id);
  case Atom::Symbol:
    return dim(atom.symbol);
  case Atom::Lane:
    return create<vector::StepOp>(
        VectorType::get(atom.rhs.constant, builder.getIndexType()));
  case Atom::Product:
    return binary.operator()<arith::MulIOp>(atom.lhs);
  case Atom::Min:
    return binary.operator()<arith::MinSIOp>(atom.lhs);
  case Atom::Max:
    return binary.operator()<arith::MaxSIOp>(atom.lhs);
  default:
    break;
  }

  // Unsigned division is cheaper, so lift the operand above zero.
  int64_t lift =
      llvm::divideCeilSigned(std::max<int64_t>(-space.range(atom.lhs).min, 0),
                             atom.rhs.isConstant() ? atom.rhs.constant : 1);
  Index lifted = atom.lhs + atom.rhs * lift;
  if (atom.kind == Atom::Remainder)
    return binary.operator()<arith::RemUIOp>(lifted);
  Value quotient = binary.operator()<arith::DivUIOp>(lifted);
  return lift ? create<arith::SubIOp>(quotient, wide(lift)) : quotient;
}

Value Emitter::materialize(const Index &x) {
  if (x.isConstant())
    return constant(builder.getIndexAttr(x.constant));
  Key key{nullptr, {x}};
  if (Value known = recall(key))
    return known;

  // Atoms ascend from outer loops to inner ones. Taking the constant and then
  // the last term off leaves sums that neighbours share and that LLVM can
  // hoist.
  int64_t width = space.width(x);
  auto wide = [&](const Index &part) {
    return broadcast(materialize(part), width);
  };
  constexpr auto kNoWrap = arith::IntegerOverflowFlags::nsw;
  Index last(x.constant);
  if (x.constant == 0)
    last.terms = {x.terms.back()};
  if (last != x)
    return remember(key,
                    create<arith::AddIOp>(wide(x - last), wide(last), kNoWrap));
  int64_t coefficient = std::exchange(last.terms[0].coefficient, 1);
  if (coefficient == 1)
    return remember(key, materialize(last.terms[0].atom));
  return remember(
      key, create<arith::MulIOp>(wide(last), wide(coefficient), kNoWrap));
}

Value Emitter::isWithin(const Index &x, const Index &limit) {
  Value value = materialize(x);
  return create<arith::CmpIOp>(arith::CmpIPredicate::ult, value,
                               materialize(limit));
}

Value Emitter::isAtMost(const Index &a, const Index &b) {
  Value value = materialize(a);
  return create<arith::CmpIOp>(arith::CmpIPredicate::sle, value,
                               materialize(b));
}

Value Emitter::allocate(Type elementType, Dim count) {
  Values sizes;
  if (!count.isStatic())
    sizes.push_back(dim(count));
  return create<memref::AllocOp>(
      MemRefType::get(count.orDynamic(), elementType), sizes,
      builder.getI64IntegerAttr(kBufferAlignment));
}

Values Emitter::branch(Value condition, function_ref<Values()> then,
                       function_ref<Values()> otherwise) {
  // The op's type is known only once both sides are built.
  Region regions[2];
  Values sides[2];
  for (int side : {0, 1}) {
    Scope scope(*this, &regions[side].emplaceBlock());
    sides[side] = side == 0 ? then() : otherwise();
  }
  Values yields[2];
  for (auto [a, b] : llvm::zip_equal(sides[0], sides[1]))
    if (a != b) {
      yields[0].push_back(a);
      yields[1].push_back(b);
    }
  auto op = create<scf::IfOp>(TypeRange(yields[0]), condition,
                              /*addThenBlock=*/false, /*addElseBlock=*/false);
  for (int side : {0, 1}) {
    op->getRegion(side).takeBody(regions[side]);
    OpBuilder end = OpBuilder::atBlockEnd(&op->getRegion(side).front());
    scf::YieldOp::create(end, loc, yields[side]);
  }
  unsigned next = 0;
  for (auto [a, b] : llvm::zip_equal(sides[0], sides[1]))
    if (a != b)
      a = op.getResult(next++);
  return sides[0];
}

} // namespace ingot
