#include "ingot/Dialect/Ingot/IR/Dialect.h"

#include "ingot/Dialect/Ingot/IR/ControlOps.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Services.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Target/Target.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

#include "ingot/Dialect/Ingot/IR/Dialect.cpp.inc"
#include "ingot/Dialect/Ingot/IR/Enums.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "ingot/Dialect/Ingot/IR/Attrs.cpp.inc"

MLIR_DEFINE_EXPLICIT_TYPE_ID(ingot::ConstantEvaluator)
MLIR_DEFINE_EXPLICIT_TYPE_ID(ingot::CostModel)

namespace ingot {

void IngotDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "ingot/Dialect/Ingot/IR/Attrs.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "ingot/Dialect/Ingot/IR/Ops.cpp.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "ingot/Dialect/Ingot/IR/ControlOps.cpp.inc"
      >();
}

Operation *IngotDialect::materializeConstant(OpBuilder &builder,
                                             Attribute value, Type type,
                                             Location loc) {
  if (auto elements = dyn_cast<ElementsAttr>(value))
    return ConstantOp::create(builder, loc, type, elements);
  return arith::ConstantOp::materialize(builder, value, type, loc);
}

static LogicalResult verifyTarget(Location loc, Attribute value) {
  auto name = dyn_cast<StringAttr>(value);
  if (!name)
    return emitError(loc) << "'" << kTargetAttr << "' must be a string, but is "
                          << value;
  if (llvm::Error error = Target::lookup(name.getValue()).takeError())
    return emitError(loc) << llvm::toString(std::move(error));
  return success();
}

static LogicalResult verifyVersion(Location loc, Attribute value) {
  auto version = dyn_cast<IntegerAttr>(value);
  if (!version || !version.getValue().isStrictlyPositive())
    return emitError(loc) << "'" << kVersionAttr
                          << "' must be a positive integer, but is " << value;
  if (version.getValue().sgt(kDialectVersion))
    return emitError(loc) << "the module is written in version "
                          << version.getValue().getLimitedValue()
                          << " of the dialect, but this Ingot reads version "
                          << kDialectVersion << "; use a newer Ingot";
  return success();
}

static LogicalResult verifySymbols(Location loc, Attribute value) {
  auto symbols = dyn_cast<DimsAttr>(value);
  llvm::StringSet<> names;
  if (symbols && llvm::all_of(symbols.getDims(), [&](Dim dim) {
        return dim.symbolName() && names.insert(*dim.symbolName()).second;
      }))
    return success();
  return emitError(loc) << "'" << kSymbolsAttr
                        << "' must list symbols of different names, but is "
                        << value;
}

static LogicalResult verifyConstraints(Operation *module, Attribute value) {
  auto constraints = dyn_cast<ArrayAttr>(value);
  if (!constraints)
    return emitError(module->getLoc())
           << "'" << kConstraintsAttr << "' must be an array, but is " << value;
  auto symbols = module->getAttrOfType<DimsAttr>(kSymbolsAttr);
  for (Attribute constraint : constraints) {
    auto fields = dyn_cast<DictionaryAttr>(constraint);
    DimsAttr dims = fields ? fields.getAs<DimsAttr>("nonnegative") : nullptr;
    if (!dims || dims.getDims().size() != 1 ||
        !fields.getAs<StringAttr>("message"))
      return emitError(module->getLoc())
             << "a constraint must have one extent 'nonnegative' and a string "
                "'message', but is "
             << constraint;
    for (Dim symbol : dims.getDims().front().symbols())
      if (!symbols || !llvm::is_contained(symbols.getDims(), symbol))
        return emitError(module->getLoc())
               << "a constraint uses '" << symbol.str() << "', which '"
               << kSymbolsAttr << "' does not list";
  }
  return success();
}

LogicalResult IngotDialect::verifyOperationAttribute(Operation *op,
                                                     NamedAttribute attribute) {
  // Errors go to the location alone: the op is often the whole module, which a
  // note would print with its weights.
  Location loc = op->getLoc();
  if (attribute.getName() == kTargetAttr)
    return verifyTarget(loc, attribute.getValue());
  if (attribute.getName() == kVersionAttr)
    return verifyVersion(loc, attribute.getValue());
  if (attribute.getName() == kSymbolsAttr)
    return verifySymbols(loc, attribute.getValue());
  if (attribute.getName() == kConstraintsAttr)
    return verifyConstraints(op, attribute.getValue());
  if (attribute.getName() == kExtentsAttr &&
      !isa<DimsAttr>(attribute.getValue()))
    return emitError(loc) << "'" << kExtentsAttr
                          << "' must be an #ingot.dims, but is "
                          << attribute.getValue();
  if (attribute.getName() == kScheduleAttr &&
      !isa<ScheduleAttr>(attribute.getValue()))
    return emitError(loc) << "'" << kScheduleAttr
                          << "' must be an #ingot.schedule, but is "
                          << attribute.getValue();
  return success();
}

Attribute ScheduleAttr::parse(AsmParser &parser, Type) {
  SmallVector<StringAttr> lines;
  auto parseLine = [&]() -> ParseResult {
    std::string line;
    if (parser.parseString(&line))
      return failure();
    lines.push_back(parser.getBuilder().getStringAttr(line));
    return success();
  };
  if (parser.parseLess() ||
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, parseLine) ||
      parser.parseGreater())
    return {};
  return get(parser.getContext(), lines);
}

void ScheduleAttr::print(AsmPrinter &printer) const {
  printer << "<[";
  llvm::interleaveComma(getLines(), printer, [&](StringAttr line) {
    printer.printString(line.getValue());
  });
  printer << "]>";
}

} // namespace ingot
