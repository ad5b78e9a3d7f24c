#include "StageCheck.h"

#include "../Memory/Buffers.h"
#include "Manifest.h"
#include "ingot/Dialect/Ingot/IR/Dialect.h"
#include "ingot/Driver/Pipelines.h"
#include "ingot/LLVM/Passes.h"
#include "ingot/Support/Blame.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;

namespace ingot {

LogicalResult checkStage(ModuleOp module) {
  llvm::Expected<size_t> claimed = countStagesThrough(lastStageOf(module));
  if (!claimed)
    return emitRefusal(module.getLoc(), toString(claimed.takeError()));
  bool hasManifest = module->hasAttr(kManifestAttr);
  if (hasManifest && failed(Manifest::of(module)))
    return failure();
  auto entry = module.lookupSymbol<func::FuncOp>(kEntryName);
  bool isLowered = hasManifest && module.getOps<func::FuncOp>().empty();
  if (isLowered ? !module.lookupSymbol(kEntrySymbol)
                : !entry || entry.isExternal())
    return emitRefusal(UnknownLoc::get(module.getContext()))
           << "no function is called @"
           << (isLowered ? kEntrySymbol : kEntryName)
           << ", which is where a run starts";

  // The stages that leave IR of another kind than they are given.
  const std::pair<StringRef, bool> traces[] = {
      {"bufferize", isLowered || llvm::any_of(entry.getArgumentTypes(),
                                              llvm::IsaPred<MemRefType>)},
      {"loops", hasManifest},
      {"memory", module->hasAttr(kArenaBytesAttr)},
      {"llvm", isLowered}};
  for (auto [stage, hasRun] : traces)
    if (hasRun != (*claimed >= llvm::cantFail(countStagesThrough(stage))))
      return emitRefusal(module.getLoc())
             << "by its '" << kStageAttr << "' it stopped after '"
             << lastStageOf(module) << "', but it has "
             << (hasRun ? "" : "not ") << "been through '" << stage
             << "'; set that attribute to the last stage that ran";
  return success();
}

} // namespace ingot
