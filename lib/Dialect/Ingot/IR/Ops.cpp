// The part of every op that TableGen writes. The rest is in a file per family.

#include "ingot/Dialect/Ingot/IR/Ops.h"

#define GET_OP_CLASSES
#include "ingot/Dialect/Ingot/IR/Ops.cpp.inc"
