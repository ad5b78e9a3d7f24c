// Spells out the strides of buffers with no elements. Upstream takes those for
// dynamic, and would refuse to pass such a buffer as a bare pointer.
//
//   memref<3x0xf32>   ->   memref<3x0xf32, strided<[1, 1]>>

#include "ingot/LLVM/Passes.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/BuiltinTypes.h"

namespace ingot {
#define GEN_PASS_DEF_STRIDEEMPTYBUFFERSPASS
#include "ingot/LLVM/Passes.h.inc"
} // namespace ingot

using namespace mlir;

static Type withStrides(MemRefType type) {
  if (type.getRank() < 2 || !llvm::is_contained(type.getShape(), 0))
    return type;
  SmallVector<int64_t> strides(type.getRank(), 1);
  return MemRefType(MemRefType::Builder(type).setLayout(
      StridedLayoutAttr::get(type.getContext(), 0, strides)));
}

namespace {
struct StrideEmptyBuffers
    : ingot::impl::StrideEmptyBuffersPassBase<StrideEmptyBuffers> {
  void runOnOperation() override {
    AttrTypeReplacer replacer;
    replacer.addReplacement(withStrides);
    replacer.recursivelyReplaceElementsIn(getOperation(), /*replaceAttrs=*/true,
                                          /*replaceLocs=*/false,
                                          /*replaceTypes=*/true);
  }
};
} // namespace
