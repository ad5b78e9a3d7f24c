#include "Product.h"

namespace ingot {

llvm::Error checkProduct(const Plan &plan, const LoopNest &, unsigned id) {
  return llvm::make_error<ScheduleError>(plan.stages[id].line,
                                         "cannot generate a pipelined stage");
}

void generateProduct(Emitter &, Evaluator &, ThreadBlock &, const Plan &,
                     unsigned, const Box &,
                     llvm::function_ref<const Buffer &()>) {
  llvm_unreachable("checkProduct refuses it");
}

} // namespace ingot
