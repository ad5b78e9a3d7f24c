#include "DimEvaluator.h"

#include "ingot/Dialect/Ingot/IR/Dialect.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Support/Limits.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace ingot;

DimEvaluator::DimEvaluator(ImplicitLocOpBuilder &b, ModuleOp module,
                           Value values, Overflow overflow)
    : b(b), values(values) {
  if (auto listed = module->getAttrOfType<DimsAttr>(kSymbolsAttr))
    symbols = listed.getDims();
  if (overflow == Overflow::Track)
    overflowed = arith::ConstantOp::create(b, b.getBoolAttr(false));
}

template <typename Intrinsic>
Value DimEvaluator::track(Value lhs, Value rhs) {
  auto pair = LLVM::LLVMStructType::getLiteral(b.getContext(),
                                               {lhs.getType(), b.getI1Type()});
  Value result = Intrinsic::create(b, pair, lhs, rhs);
  auto field = [&](int64_t position) -> Value {
    return LLVM::ExtractValueOp::create(b, result, ArrayRef(position));
  };
  overflowed = arith::OrIOp::create(b, overflowed, field(1));
  return field(0);
}

Value DimEvaluator::add(Value lhs, Value rhs) {
  if (overflowed)
    return track<LLVM::SAddWithOverflowOp>(lhs, rhs);
  return arith::AddIOp::create(b, lhs, rhs);
}

Value DimEvaluator::multiply(Value lhs, Value rhs) {
  if (overflowed)
    return track<LLVM::SMulWithOverflowOp>(lhs, rhs);
  return arith::MulIOp::create(b, lhs, rhs);
}

void DimEvaluator::checkSize(ArrayRef<Dim> shape) {
  if (isStatic(shape))
    return;
  Value one = evaluate(1), size = one;
  for (Dim extent : shape)
    size = multiply(size, arith::MaxSIOp::create(b, evaluate(extent), one));
  overflowed = arith::OrIOp::create(
      b, overflowed,
      arith::CmpIOp::create(b, arith::CmpIPredicate::sgt, size,
                            evaluate(limits::kElements)));
}

Value DimEvaluator::evaluate(Dim dim) {
  Value &value = known[dim];
  if (value)
    return value;
  ArrayRef<Dim::Term> terms = dim.terms();
  if (dim.isStatic())
    value = arith::ConstantOp::create(b, b.getI64IntegerAttr(dim.getStatic()));
  else if (dim.constant() == 0 && terms.size() == 1 &&
           terms[0].coefficient == 1 && terms[0].factors.size() == 1)
    value = evaluateFactor(terms[0].factors[0]);
  else
    value = evaluateSum(dim);
  return value;
}

Value DimEvaluator::evaluateSum(Dim dim) {
  Value sum = dim.constant() != 0 ? evaluate(dim.constant()) : Value();
  for (const Dim::Term &term : dim.terms()) {
    Value product =
        term.coefficient != 1 ? evaluate(term.coefficient) : Value();
    for (const Dim::Factor &factor : term.factors) {
      Value value = evaluate(Dim::sum(0, Dim::Term{1, {factor}}));
      product = product ? multiply(product, value) : value;
    }
    sum = sum ? add(sum, product) : product;
  }
  return sum;
}

Value DimEvaluator::evaluateFactor(const Dim::Factor &factor) {
  if (factor.kind == Dim::Factor::Symbol) {
    const Dim *symbol =
        llvm::find(symbols, Dim::symbol(factor.name, factor.rhs.getStatic()));
    if (symbol == symbols.end())
      unlisted = factor.name;
    auto position = static_cast<int32_t>(symbol - symbols.begin());
    Value address =
        LLVM::GEPOp::create(b, values.getType(), b.getI64Type(), values,
                            ArrayRef<LLVM::GEPArg>{position});
    return LLVM::LoadOp::create(b, b.getI64Type(), address);
  }
  Value lhs = evaluate(factor.lhs), rhs = evaluate(factor.rhs);
  if (factor.kind == Dim::Factor::Min)
    return arith::MinSIOp::create(b, lhs, rhs);
  if (factor.kind == Dim::Factor::Max)
    return arith::MaxSIOp::create(b, lhs, rhs);
  if (factor.lhs.isNonNegative())
    return arith::DivUIOp::create(b, lhs, rhs);
  return arith::FloorDivSIOp::create(b, lhs, rhs);
}

LogicalResult DimEvaluator::finish() const {
  if (!unlisted)
    return success();
  return mlir::emitError(b.getLoc())
         << "the symbol '" << *unlisted << "' is not among the module's '"
         << kSymbolsAttr << "'";
}
