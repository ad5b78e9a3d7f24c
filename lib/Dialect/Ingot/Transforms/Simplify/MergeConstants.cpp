// Lets constants with equal bytes share one blob, whatever their shapes, so
// that weights that an exporter wrote twice are stored once.
//
//   constant blob1 : 8x16, constant blob2 : 128   ->   both refer to blob1

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/Transforms/Simplify/Passes.h"
#include "ingot/Support/Constant.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_MERGECONSTANTSPASS
#include "ingot/Dialect/Ingot/Transforms/Simplify/Passes.h.inc"

static DenseResourceElementsAttr blobOf(ConstantOp op) {
  return dyn_cast<DenseResourceElementsAttr>(op.getValue());
}

static StringRef bytesOf(ConstantOp op) {
  ArrayRef<char> bytes = blobOf(op).getData();
  return {bytes.data(), bytes.size()};
}

/// Tells most weights apart without reading them, for they may be mapped files.
static llvm::hash_code sampleOf(StringRef bytes) {
  constexpr size_t kRun = 64;
  return llvm::hash_combine(bytes.take_front(kRun),
                            bytes.substr(bytes.size() / 2, kRun),
                            bytes.take_back(kRun));
}

/// A condition that is the same everywhere then moves into the maps that read
/// it, and no longer gives them its axes.
static void foldUniformFlags(ConstantOp op) {
  if (!blobOf(op) || !op.getType().getElementType().isInteger(1))
    return;
  StringRef flags = bytesOf(op);
  if (!flags.empty() && llvm::all_equal(flags))
    op.setValueAttr(DenseElementsAttr::get(op.getType(), flags.front() != 0));
}

static void mergeConstants(ModuleOp module) {
  llvm::MapVector<std::pair<Type, size_t>, SmallVector<ConstantOp>> bySize;
  module.walk([&](ConstantOp op) {
    foldUniformFlags(op);
    if (blobOf(op))
      bySize[{op.getType().getElementType(), bytesOf(op).size()}].push_back(op);
  });
  for (auto &[size, sameSize] : bySize) {
    if (sameSize.size() == 1)
      continue;
    llvm::MapVector<llvm::hash_code, SmallVector<ConstantOp>> bySample;
    for (ConstantOp op : sameSize)
      bySample[sampleOf(bytesOf(op))].push_back(op);
    for (auto &[sample, alike] : bySample) {
      if (alike.size() == 1)
        continue;
      DenseMap<StringRef, ElementsAttr> first;
      for (ConstantOp op : alike) {
        ElementsAttr value =
            first.try_emplace(bytesOf(op), op.getValue()).first->second;
        op.setValueAttr(reshapeConstant(value, op.getType()));
      }
    }
  }
}

namespace {

struct MergeConstantsPass : impl::MergeConstantsPassBase<MergeConstantsPass> {
  void runOnOperation() override {
    (void)releaseDeadConstants(getOperation(), [&] {
      mergeConstants(getOperation());
      return success();
    });
  }
};

} // namespace
} // namespace ingot
