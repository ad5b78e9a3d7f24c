// A sum of products that all the threads of a GPU block compute together, from
// operands that they stage in shared memory.

#ifndef INGOT_LIB_SCHEDULE_PRODUCT_PRODUCT_H
#define INGOT_LIB_SCHEDULE_PRODUCT_PRODUCT_H

#include "../Codegen/Evaluator.h"
#include "../Codegen/ThreadBlock.h"

namespace ingot {

/// Checks a stage with a pipelined loop, once the rules for every nest have
/// passed. `nest` has the extents of a typical box.
llvm::Error checkProduct(const Plan &plan, const LoopNest &nest, unsigned id);

/// The most shared memory that another product may stage its operands in while
/// the result of the stage `id` is alive.
int64_t sharedBytesAfter(const Plan &plan, unsigned id);

/// Computes `box` of the stage `id`, whose extents may be known only at run
/// time. Calls `result` once, outside its frames of shared memory. If the box
/// is one tile, that is after a barrier, and the result takes the operands'
/// place.
void generateProduct(Emitter &emitter, Evaluator &evaluator, ThreadBlock &block,
                     const Plan &plan, unsigned id, const Box &box,
                     llvm::function_ref<const Buffer &()> result);

} // namespace ingot

#endif // INGOT_LIB_SCHEDULE_PRODUCT_PRODUCT_H
