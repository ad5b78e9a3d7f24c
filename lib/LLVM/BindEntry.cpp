// Gives the entry the signature that the runtime calls, hands the runtime's
// context on to every kernel, and calls the hooks of wrapped kernels.
//
//   func @main(%x, %y, %arena, %weights) {
//     call @f(%x, %y) {ingot.wrappers = ["profile"]}
//
//   ->   func @ingot_entry(%context, %buffers, %arena, %weights) {
//          call @ingot_rt_profile_begin(%context, 0)
//          call @f(%context, %buffers[0], %buffers[1])
//          call @ingot_rt_profile_end(%context, 0)

#include "ingot/Dialect/Ingot/IR/Dialect.h"
#include "ingot/Dispatch/Decision.h"
#include "ingot/LLVM/Passes.h"
#include "ingot/LLVM/RuntimeCalls.h"
#include "ingot/Memory/MemoryPlan.h"

namespace ingot {
#define GEN_PASS_DEF_BINDENTRYPASS
#include "ingot/LLVM/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

static bool isPlanned(func::FuncOp entry) {
  unsigned count = entry.getNumArguments();
  return !entry.isExternal() && entry.getNumResults() == 0 && count >= 2 &&
         entry.getArgAttr(count - 2, kArenaAttr) &&
         entry.getArgAttr(count - 1, kWeightsAttr);
}

/// Replaces the arguments with `buffers`, `arena` and `weights`.
static void takePointers(func::FuncOp entry, RuntimeCalls &runtime) {
  Block &body = entry.front();
  auto b = ImplicitLocOpBuilder::atBlockBegin(entry.getLoc(), &body);
  SmallVector<Value> old(body.getArguments());
  Type pointer = runtime.pointerType();
  Value buffers = body.addArgument(pointer, b.getLoc());

  SmallVector<Value> pointers;
  for (int32_t position = 0; position < std::ssize(old) - 2; ++position) {
    Value slot = LLVM::GEPOp::create(b, pointer, pointer, buffers,
                                     ArrayRef<LLVM::GEPArg>{position});
    auto address = LLVM::LoadOp::create(b, pointer, slot);
    // So that it can be loaded again, instead of being kept on the stack.
    address.setInvariant(true);
    pointers.push_back(address);
  }
  while (pointers.size() < old.size())
    pointers.push_back(body.addArgument(pointer, b.getLoc()));
  for (auto [buffer, address] : llvm::zip_equal(old, pointers))
    buffer.replaceAllUsesWith(runtime.fromPlain(b, address, buffer.getType()));

  body.eraseArguments(0, old.size());
  entry.removeArgAttrsAttr();
  entry.setFunctionType(b.getFunctionType(body.getArgumentTypes(), {}));
}

static LogicalResult passContext(ModuleOp module, RuntimeCalls &runtime) {
  Builder b(module.getContext());
  DictionaryAttr mark = b.getDictionaryAttr({{kContextAttr, b.getUnitAttr()}});
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.isExternal())
      continue;
    if (failed(function.insertArgument(0, runtime.pointerType(), mark,
                                       function.getLoc())))
      return failure();
    function.walk([&](func::CallOp call) {
      if (!runtime.symbols()
               .lookup<func::FuncOp>(call.getCallee())
               .isExternal())
        call->insertOperands(0, function.getArgument(0));
    });
  }
  return success();
}

static void callHooks(func::FuncOp entry, RuntimeCalls &runtime) {
  int64_t next = 0;
  entry.walk([&](func::CallOp call) {
    int64_t number = next++;
    auto wrappers = call->getAttrOfType<ArrayAttr>(kWrappersAttr);
    if (!wrappers)
      return;
    ImplicitLocOpBuilder b(call.getLoc(), call);
    Value operands[] = {entry.getArgument(0),
                        LLVM::ConstantOp::create(b, b.getI64Type(), number)};
    for (StringRef wrapper : wrappers.getAsValueRange<StringAttr>()) {
      b.setInsertionPoint(call);
      runtime.call(b, "ingot_rt_" + wrapper + "_begin", operands);
      b.setInsertionPointAfter(call);
      runtime.call(b, "ingot_rt_" + wrapper + "_end", operands);
    }
  });
}

namespace {
struct BindEntry : ingot::impl::BindEntryPassBase<BindEntry> {
  void runOnOperation() override {
    RuntimeCalls runtime(getOperation());
    auto entry = runtime.symbols().lookup<func::FuncOp>(kEntryName);
    if (!entry || !isPlanned(entry)) {
      emitError(getOperation().getLoc())
          << "expected a function '@" << kEntryName
          << "' that takes the arena and the weights, as the memory stage "
             "leaves it";
      return signalPassFailure();
    }
    takePointers(entry, runtime);
    if (failed(passContext(getOperation(), runtime)))
      return signalPassFailure();
    callHooks(entry, runtime);
    entry.setName(kEntrySymbol);
    entry.setPublic();
  }
};
} // namespace
