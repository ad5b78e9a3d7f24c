// Improves generated code in ways that need to see all of it.

#ifndef INGOT_LIB_SCHEDULE_CODEGEN_TIDYUP_H
#define INGOT_LIB_SCHEDULE_CODEGEN_TIDYUP_H

#include "mlir/IR/Block.h"

namespace ingot {

void tidyUp(mlir::Block &body);

} // namespace ingot

#endif // INGOT_LIB_SCHEDULE_CODEGEN_TIDYUP_H
