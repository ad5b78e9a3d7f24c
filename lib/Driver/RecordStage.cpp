// Notes which stage a module has finished, so that `ingot compile` can carry on
// from its text.
//
//   module { ... }   ->   module attributes {ingot.stage = "fuse"} { ... }

#include "ingot/Driver/Passes.h"
#include "ingot/Driver/Pipelines.h"
#include "mlir/IR/BuiltinOps.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_RECORDSTAGEPASS
#include "ingot/Driver/Passes.h.inc"

namespace {

struct RecordStage : impl::RecordStagePassBase<RecordStage> {
  using Base::Base;

  void runOnOperation() override {
    getOperation()->setAttr(kStageAttr, StringAttr::get(&getContext(), stage));
    markAllAnalysesPreserved();
  }
};

} // namespace
} // namespace ingot
