// Keeps one of each set of equal kernels, so that it is compiled once. The
// calls keep their locations, and with them their nodes.
//
//   call @conv_1(%a, %b)          call @conv_1(%a, %b)
//   call @conv_2(%b, %c)    ->    call @conv_1(%b, %c)

#include "ingot/Dialect/Ingot/IR/Dialect.h"
#include "ingot/Memory/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace ingot {
#define GEN_PASS_DEF_MERGEKERNELSPASS
#include "ingot/Memory/Passes.h.inc"
} // namespace ingot

using namespace mlir;
using namespace ingot;

/// The function's type is among these.
static DictionaryAttr attributesButName(func::FuncOp kernel) {
  NamedAttrList attributes(kernel->getAttrDictionary());
  attributes.erase(kernel.getSymNameAttrName());
  return attributes.getDictionary(kernel.getContext());
}

namespace {

struct KernelInfo : DenseMapInfo<func::FuncOp> {
  static unsigned getHashValue(func::FuncOp kernel) {
    llvm::hash_code hash = hash_value(attributesButName(kernel));
    kernel.getBody().walk([&](Operation *op) {
      hash = llvm::hash_combine(hash,
                                OperationEquivalence::computeHash(
                                    op, OperationEquivalence::ignoreHashValue,
                                    OperationEquivalence::ignoreHashValue,
                                    OperationEquivalence::IgnoreLocations));
    });
    return hash;
  }

  static bool isEqual(func::FuncOp lhs, func::FuncOp rhs) {
    auto isMarker = [](func::FuncOp key) {
      return key == getEmptyKey() || key == getTombstoneKey();
    };
    if (lhs == rhs || isMarker(lhs) || isMarker(rhs))
      return lhs == rhs;
    return attributesButName(lhs) == attributesButName(rhs) &&
           OperationEquivalence::isRegionEquivalentTo(
               &lhs.getBody(), &rhs.getBody(),
               OperationEquivalence::IgnoreLocations);
  }
};

struct MergeKernels : ingot::impl::MergeKernelsPassBase<MergeKernels> {
  void runOnOperation() override {
    DenseSet<func::FuncOp, KernelInfo> kept;
    DenseMap<StringAttr, StringAttr> renamed;
    for (auto kernel :
         llvm::make_early_inc_range(getOperation().getOps<func::FuncOp>())) {
      if (!kernel.isPrivate() || !kernel->hasAttr(kKindAttr))
        continue;
      if (auto [equal, isNew] = kept.insert(kernel); !isNew) {
        renamed[kernel.getSymNameAttr()] = equal->getSymNameAttr();
        kernel.erase();
      }
    }
    getOperation().walk([&](func::CallOp call) {
      if (StringAttr name = renamed.lookup(call.getCalleeAttr().getAttr()))
        call.setCalleeAttr(FlatSymbolRefAttr::get(name));
    });
  }
};

} // namespace
