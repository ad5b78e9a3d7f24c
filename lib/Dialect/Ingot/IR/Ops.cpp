// The part of every op that TableGen writes. The rest is in a file per family.

#include "ingot/Dialect/Ingot/IR/Ops.h"

namespace ingot {

/// `#ingot.dims<...> : index`. MLIR reads a type that follows an attribute as
/// part of it, so the op's format cannot ask for the colon itself.
static mlir::ParseResult parseIndex(mlir::OpAsmParser &parser, DimsAttr &dim) {
  return parser.parseAttribute(dim);
}

static void printIndex(mlir::OpAsmPrinter &printer, mlir::Operation *,
                       DimsAttr dim) {
  printer << mlir::Attribute(dim) << " : index";
}

} // namespace ingot

#define GET_OP_CLASSES
#include "ingot/Dialect/Ingot/IR/Ops.cpp.inc"
