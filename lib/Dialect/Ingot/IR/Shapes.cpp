// Dims in the IR: their attribute, the types that carry it, and `ingot.dim`.

#include "ingot/Dialect/Ingot/IR/Shapes.h"

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;

namespace ingot {

// MLIR's lexer has no token for `~`, so this reads the text itself. That works
// only after `#ingot.dims`, whose end MLIR finds by matching brackets.
Attribute DimsAttr::parse(AsmParser &parser, Type) {
  StringRef whole = static_cast<DialectAsmParser &>(parser).getFullSymbolSpec();
  StringRef text = whole.drop_until([](char c) { return c == '<'; });
  auto accept = [&](StringRef token) {
    text = text.ltrim();
    return text.consume_front(token);
  };
  Shape dims;
  bool valid = accept("<");
  while (valid && !accept(">")) {
    valid = dims.empty() || accept(",");
    std::optional<Dim> dim = valid ? Dim::parse(text) : std::nullopt;
    valid = dim.has_value();
    dims.push_back(dim.value_or(0));
  }
  if (valid)
    return get(parser.getContext(), dims);
  parser.emitError(SMLoc::getFromPointer(text.begin()),
                   "expected extents such as <batch~1, 2 * (seq~128 / 4), 3>");
  return {};
}

void DimsAttr::print(AsmPrinter &printer) const {
  printer << '<';
  llvm::interleaveComma(getDims(), printer, [&](Dim dim) {
    dim.print(printer.getStream(), /*typicals=*/true);
  });
  printer << '>';
}

ParseResult parseDims(OpAsmParser &parser, DimsAttr &dims) {
  if (succeeded(parser.parseOptionalLParen()))
    return failure(parser.parseAttribute(dims) || parser.parseRParen());
  if (failed(parser.parseOptionalLSquare()))
    return parser.parseAttribute(dims);
  Shape extents;
  if (failed(parser.parseOptionalRSquare())) {
    auto parseExtent = [&] {
      int64_t extent = 0;
      ParseResult result = parser.parseInteger(extent);
      extents.push_back(extent);
      return result;
    };
    if (parser.parseCommaSeparatedList(parseExtent) || parser.parseRSquare())
      return failure();
  }
  dims = DimsAttr::get(parser.getContext(), extents);
  return success();
}

void printDims(OpAsmPrinter &printer, Operation *op, DimsAttr dims) {
  if (!isStatic(dims.getDims())) {
    // A pad's signature comes next, and would be read as the attribute's type.
    bool encloses = isa<PadOp>(op);
    printer << (encloses ? "(" : "") << Attribute(dims)
            << (encloses ? ")" : "");
    return;
  }
  printer << '[';
  llvm::interleaveComma(getStatic(dims.getDims()), printer);
  printer << ']';
}

static SmallVector<int64_t> orDynamic(ArrayRef<Dim> shape) {
  return llvm::map_to_vector(shape, [](Dim dim) { return dim.orDynamic(); });
}

bool hasKnownShape(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor)
    return false;
  if (tensor.hasStaticShape())
    return !tensor.getEncoding();
  auto dims = dyn_cast_if_present<DimsAttr>(tensor.getEncoding());
  return dims && llvm::equal(orDynamic(dims.getDims()), tensor.getShape());
}

RankedTensorType tensorType(ArrayRef<Dim> shape, Type elementType) {
  Attribute encoding;
  if (!isStatic(shape))
    encoding = DimsAttr::get(elementType.getContext(), shape);
  return RankedTensorType::get(orDynamic(shape), elementType, encoding);
}

Shape shapeOf(Type tensorType) {
  auto type = cast<ShapedType>(tensorType);
  if (type.hasStaticShape())
    return toShape(type.getShape());
  if (!hasKnownShape(type))
    llvm::reportFatalInternalError("a dynamic type has lost its #ingot.dims");
  return Shape(
      cast<DimsAttr>(cast<RankedTensorType>(type).getEncoding()).getDims());
}

Value materializeDim(OpBuilder &builder, Location loc, Dim dim) {
  if (dim.isStatic())
    return arith::ConstantIndexOp::create(builder, loc, dim.getStatic());
  return DimOp::create(builder, loc, dim);
}

OpFoldResult DimOp::fold(FoldAdaptor) {
  if (!getValue().isStatic())
    return {};
  return IntegerAttr::get(getType(), getValue().getStatic());
}

BufferShape bufferShapeOf(BlockArgument argument) {
  auto function = cast<FunctionOpInterface>(argument.getOwner()->getParentOp());
  auto attribute = [&](StringRef name) {
    return function.getArgAttrOfType<DimsAttr>(argument.getArgNumber(), name);
  };
  auto type = cast<MemRefType>(argument.getType());
  DimsAttr shape = attribute(kShapeAttr), strides = attribute(kStridesAttr);
  BufferShape buffer;
  buffer.shape = shape ? Shape(shape.getDims()) : shapeOf(type);
  if (strides)
    buffer.strides = Shape(strides.getDims());
  else if (type.getLayout().isIdentity())
    buffer.strides = contiguousStrides(buffer.shape);
  else
    buffer.strides = toShape(type.getStridesAndOffset().first);
  return buffer;
}

} // namespace ingot
