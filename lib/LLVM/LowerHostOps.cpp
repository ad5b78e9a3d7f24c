// Makes calls of the runtime of the ops with which the host takes part in a
// run. Each that can fail is followed by a call that ingot-return-on-failure
// acts on.
//
//   ingot.bind <$n> from %list   ->   ingot_rt_read(%context, %copy, %list, 8)
//                                     ingot_rt_must_stop(%context)
//                                     symbols[k] = %copy[0]
//                                     if a check fails: ingot_rt_reject(...)
//                                     ingot_rt_must_stop(%context)
//
// A constraint is checked at each bind of that symbol of its own which is the
// last to get a first value.

#include "DimEvaluator.h"
#include "ingot/Dialect/Ingot/IR/ControlOps.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/LLVM/Passes.h"
#include "ingot/LLVM/RuntimeCalls.h"
#include "ingot/Support/Constant.h"
#include "ingot/Support/LateSymbols.h"
#include "ingot/Support/Location.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

namespace ingot {
#define GEN_PASS_DEF_LOWERHOSTOPSPASS
#include "ingot/LLVM/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

/// How a message starts: "node '/head': ", or with nothing.
static std::string blame(Location loc) { return aboutNode(loc, ""); }

/// As a format that prints `text`.
static std::string escape(StringRef text) {
  return llvm::join(llvm::split(text, '%'), "%%");
}

namespace {

struct Check {
  Dim margin;
  StringRef message;
};

class Lowering {
public:
  Lowering(ModuleOp module, ArrayRef<Operation *> ops)
      : module(module), runtime(module), b(module.getLoc(), module) {
    assignChecks(ops);
  }

  LogicalResult lower(Operation *op) {
    context = contextOf(op);
    if (!context)
      return failure();
    b.setLoc(op->getLoc());
    b.setInsertionPoint(op);
    llvm::TypeSwitch<Operation *>(op)
        .Case<BindOp, PooledOp, GrowScratchOp, PublishOp, RequireOp, SwapOp>(
            [&](auto typed) { lowerOp(typed); });
    op->erase();
    return success(isValid);
  }

private:
  void assignChecks(ArrayRef<Operation *> ops) {
    std::map<Dim, size_t, Dim::Less> firstBinds;
    for (Operation *op : ops)
      if (auto bind = dyn_cast<BindOp>(op))
        for (Dim symbol : bind.getSymbols())
          firstBinds.try_emplace(symbol, firstBinds.size());
    auto constraints = module->getAttrOfType<ArrayAttr>(kConstraintsAttr);
    if (!constraints)
      return;
    for (auto fields : constraints.getAsRange<DictionaryAttr>()) {
      Dim margin = fields.getAs<DimsAttr>("nonnegative").getDims().front();
      Shape late = lateSymbolsOf(margin);
      if (late.empty() ||
          !llvm::all_of(late, [&](Dim s) { return firstBinds.contains(s); }))
        continue;
      Dim last = *llvm::max_element(
          late, [&](Dim x, Dim y) { return firstBinds[x] < firstBinds[y]; });
      checks[last].push_back(
          {margin, fields.getAs<StringAttr>("message").getValue()});
    }
  }

  void lowerOp(BindOp op) {
    SmallVector<Value> values;
    if (op.getValues()) {
      Value copy = read(op.getValues());
      for (size_t i = 0; i < op.getSymbols().size(); ++i)
        values.push_back(
            LLVM::LoadOp::create(b, b.getI64Type(), elementOf(copy, i)));
    } else {
      for (Dim extent : op.getExtentsAttr().getDims())
        values.push_back(evaluate(extent));
    }

    auto listed = module->getAttrOfType<DimsAttr>(kSymbolsAttr);
    ArrayRef<Dim> all = listed ? listed.getDims() : ArrayRef<Dim>();
    for (auto [symbol, value] : llvm::zip_equal(op.getSymbols(), values)) {
      LLVM::StoreOp::create(
          b, value,
          elementOf(symbols(), llvm::find(all, symbol) - all.begin()));
      rejectIf(arith::CmpIOp::create(b, arith::CmpIPredicate::ugt, value,
                                     number(Dim::kMaxSymbol)),
               blame(op.getLoc()) + symbol.str() + " must be from 0 to " +
                   std::to_string(Dim::kMaxSymbol),
               symbol);
    }
    for (Dim symbol : op.getSymbols())
      for (const Check &check : checks[symbol])
        rejectIf(arith::CmpIOp::create(b, arith::CmpIPredicate::slt,
                                       evaluate(check.margin), number(0)),
                 check.message, check.margin.symbols());
    stopIfFailed();
  }

  void lowerOp(RequireOp op) {
    rejectIf(arith::CmpIOp::create(b, arith::CmpIPredicate::slt,
                                   evaluate(op.getMargin()), number(0)),
             op.getMessage(), op.getMargin().symbols());
    stopIfFailed();
  }

  void lowerOp(SwapOp op) {
    runtime.call(b, "ingot_rt_swap",
                 {context, number(static_cast<int64_t>(op.getFirst())),
                  number(static_cast<int64_t>(op.getSecond()))});
  }

  void lowerOp(PooledOp op) {
    Dim bytes =
        product(op.getShape()) * elementBytes(op.getType().getElementType());
    Value address = call("ingot_rt_pooled", runtime.pointerType(),
                         {context, number(static_cast<int64_t>(op.getSlot())),
                          evaluate(bytes, op.getShape()), number(op.getKeeps()),
                          text(blame(op.getLoc()))});
    stopIfFailed();
    op.replaceAllUsesWith(runtime.fromPlain(b, address, op.getType()));
  }

  void lowerOp(GrowScratchOp op) {
    for (Dim size : op.getSizes())
      runtime.call(b, "ingot_rt_need_scratch",
                   {context, evaluate(size), text(blame(op.getLoc()))});
    stopIfFailed();
  }

  void lowerOp(PublishOp op) {
    Value shape = stackNumbers(op.getShape().size());
    for (auto [axis, extent] : llvm::enumerate(op.getShape()))
      LLVM::StoreOp::create(b, evaluate(extent), elementOf(shape, axis));
    runtime.call(b, "ingot_rt_publish",
                 {context, number(static_cast<int64_t>(op.getOutput())),
                  runtime.toPlain(b, op.getBuffer()), shape});
  }

  /// Copies a small contiguous buffer to the host's stack.
  Value read(Value buffer) {
    auto type = cast<MemRefType>(buffer.getType());
    Value copy = stackNumbers(type.getNumElements());
    runtime.call(
        b, "ingot_rt_read",
        {context, copy, runtime.toPlain(b, buffer), number(sizeInBytes(type))});
    stopIfFailed();
    return copy;
  }

  /// The message goes on to give the values of `named`, unless it is in words
  /// that leave the late ones out.
  void rejectIf(Value isBroken, StringRef message, ArrayRef<Dim> named) {
    Shape late = lateSymbolsOf(named);
    if (!late.empty() && llvm::none_of(late, [&](Dim symbol) {
          return message.contains(symbol.str());
        }))
      named = {};
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(scf::IfOp::create(b, isBroken).thenBlock());
    std::string format = escape(message);
    SmallVector<Value> operands = {context, nullptr};
    for (auto [i, symbol] : llvm::enumerate(named)) {
      format += i == 0 ? ", but " : i + 1 == named.size() ? " and " : ", ";
      format += escape(*symbol.symbolName()) + " is %ld";
      operands.push_back(evaluate(symbol));
    }
    operands[1] = text(format);
    Type none = b.getType<LLVM::LLVMVoidType>(), pointer = context.getType();
    LLVM::LLVMFuncOp reject =
        runtime.declare("ingot_rt_reject", none, {pointer, pointer});
    reject.setFunctionType(LLVM::LLVMFunctionType::get(none, {pointer, pointer},
                                                       /*isVarArg=*/true));
    LLVM::CallOp::create(b, reject, operands);
  }

  /// From the symbols' newest values. One that overflows comes out as -1, as
  /// it does if no tensor may have `shape`.
  Value evaluate(Dim dim, ArrayRef<Dim> shape = {}) {
    DimEvaluator dims(b, module, symbols(), DimEvaluator::Overflow::Track);
    Value value = dims.evaluate(dim);
    dims.checkSize(shape);
    isValid &= succeeded(dims.finish());
    return arith::SelectOp::create(b, dims.hasOverflowed(), number(-1), value);
  }

  void stopIfFailed() { call(kMustStop, b.getI64Type(), context); }

  Value symbols() {
    Value &address = symbolsByContext[context];
    if (!address) {
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPointToStart(context.getParentBlock());
      address = call("ingot_rt_symbols", runtime.pointerType(), context);
    }
    return address;
  }

  Value call(StringRef name, Type result, ValueRange operands) {
    return LLVM::CallOp::create(
               b, runtime.declare(name, result, operands.getTypes()), operands)
        .getResult();
  }

  Value number(int64_t value) {
    return LLVM::ConstantOp::create(b, b.getI64Type(), value);
  }

  Value stackNumbers(size_t count) {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(context.getParentBlock());
    return LLVM::AllocaOp::create(b, runtime.pointerType(), b.getI64Type(),
                                  number(static_cast<int64_t>(count)));
  }

  Value elementOf(Value numbers, size_t position) {
    return LLVM::GEPOp::create(
        b, numbers.getType(), b.getI64Type(), numbers,
        ArrayRef<LLVM::GEPArg>{static_cast<int32_t>(position)});
  }

  Value text(StringRef value) {
    LLVM::GlobalOp &global = texts[value];
    if (!global)
      global = runtime.defineText(
          b.getLoc(), "text_" + std::to_string(texts.size() - 1), value);
    return LLVM::AddressOfOp::create(b, global);
  }

  ModuleOp module;
  RuntimeCalls runtime;
  ImplicitLocOpBuilder b;
  /// Of the function that the op being lowered is in.
  Value context;
  std::map<Dim, SmallVector<Check>, Dim::Less> checks;
  DenseMap<Value, Value> symbolsByContext;
  llvm::StringMap<LLVM::GlobalOp> texts;
  bool isValid = true;
};

struct LowerHostOps : ingot::impl::LowerHostOpsPassBase<LowerHostOps> {
  void runOnOperation() override {
    SmallVector<Operation *> ops;
    getOperation().walk([&](Operation *op) {
      if (isa<BindOp, PooledOp, GrowScratchOp, PublishOp, RequireOp, SwapOp>(
              op))
        ops.push_back(op);
    });
    if (ops.empty())
      return;
    Lowering lowering(getOperation(), ops);
    for (Operation *op : ops)
      if (failed(lowering.lower(op)))
        return signalPassFailure();
  }
};

} // namespace
