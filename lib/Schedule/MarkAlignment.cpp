// Tells a GPU kernel which of its arguments may start inside a buffer at an
// offset that rules the widest accesses out.
//
//   %v = ingot.view %y[24]
//   call @f(%v)                ->   func @f(%v {ingot.alignment = 8})

#include "Index.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Schedule/Alignment.h"
#include "ingot/Schedule/Passes.h"
#include "ingot/Support/Constant.h"
#include "ingot/Target/Target.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

#include <numeric>

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_MARKALIGNMENTPASS
#include "ingot/Schedule/Passes.h.inc"

int64_t alignmentOf(BlockArgument buffer) {
  auto kernel = cast<func::FuncOp>(buffer.getOwner()->getParentOp());
  auto bytes = kernel.getArgAttrOfType<IntegerAttr>(buffer.getArgNumber(),
                                                    kAlignmentAttr);
  return bytes ? bytes.getInt() : kWidestAccess;
}

static int64_t provenAlignment(Value buffer) {
  auto view = buffer.getDefiningOp<ViewOp>();
  if (!view)
    return kWidestAccess;
  int64_t divisor =
      getConstantIntValue(view.getOffset())
          .value_or(elementBytes(view.getType().getElementType()));
  if (auto offset = view.getOffset().getDefiningOp<DimOp>()) {
    IndexSpace space;
    divisor = space.divisorOf(space.of(offset.getValue()));
  }
  return std::gcd(divisor, provenAlignment(view.getSource()));
}

namespace {

struct MarkAlignment : impl::MarkAlignmentPassBase<MarkAlignment> {
  void runOnOperation() override {
    if (!Target::of(getOperation()).gpu)
      return;
    SymbolTable symbols(getOperation());
    Builder b(&getContext());
    getOperation().walk([&](func::CallOp call) {
      auto kernel = symbols.lookup<func::FuncOp>(call.getCallee());
      for (auto [argument, buffer] :
           llvm::zip(kernel.getArguments(), call.getOperands()))
        if (int64_t bytes = provenAlignment(buffer);
            bytes < alignmentOf(argument))
          kernel.setArgAttr(argument.getArgNumber(), kAlignmentAttr,
                            b.getI64IntegerAttr(bytes));
    });
  }
};

} // namespace
} // namespace ingot
