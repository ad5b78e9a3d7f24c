#include "Frontend.h"

#include "Diagnostics.h"
#include "ElementTypes.h"
#include "StageCheck.h"
#include "TextLimits.h"
#include "ingot/Dialect/Ingot/IR/Dialect.h"
#include "ingot/Driver/Commands.h"
#include "ingot/Driver/Pipelines.h"
#include "ingot/Import/Import.h"
#include "ingot/Link/Array.h"
#include "ingot/Support/Blame.h"
#include "ingot/Support/Constant.h"
#include "ingot/Support/Limits.h"
#include "ingot/Target/Levels.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace ingot {

bool isMlirFile(StringRef path) { return path.ends_with(".mlir"); }

bool isArtifact(StringRef path) {
  auto start = llvm::MemoryBuffer::getFileSlice(path, /*MapSize=*/4, 0);
  return start && ((*start)->getBuffer() == "\177ELF" ||
                   (*start)->getBuffer() == "!<ar");
}

static FailureOr<ElementsAttr> readConstant(StringRef path,
                                            MLIRContext &context) {
  llvm::Expected<Array> array = readNpy(path);
  if (!array)
    return refuse(array.takeError());
  Type element = parseElementType(array->elementType(), context);
  if (!element)
    return refuse(path + ": cannot bind an array of " + array->elementType());
  return makeConstant(RankedTensorType::get(array->shape(), element),
                      [&](MutableArrayRef<char> bytes) {
                        llvm::copy(array->bytes(), bytes.begin());
                      });
}

static OwningOpRef<ModuleOp> readOnnx(const Options &options,
                                      MLIRContext &context,
                                      std::vector<std::string> &dataFiles,
                                      SourceGraph &source) {
  ImportOptions import{.dims = options.dims,
                       .shapes = options.shapes,
                       .exposed = options.exposed,
                       .dataFiles = &dataFiles,
                       .source = options.report.empty() ? nullptr : &source};
  for (const auto &[input, path] : options.bind) {
    FailureOr<ElementsAttr> value = readConstant(path, context);
    if (failed(value))
      return nullptr;
    import.bound[input] = *value;
  }
  return importOnnx(options.model, import, context);
}

static OwningOpRef<ModuleOp> readMlir(const Options &options,
                                      MLIRContext &context) {
  auto fail = [&](const Twine &message) {
    emitRefusal(UnknownLoc::get(&context), message);
    return nullptr;
  };
  if (!options.dims.empty() || !options.shapes.empty() || !options.bind.empty())
    return fail("--dim, --shape and --bind apply while ONNX is imported, and "
                "this is MLIR");
  auto text = llvm::MemoryBuffer::getFile(options.model);
  if (!text)
    return fail("cannot read it: " + text.getError().message());
  if (auto problem = limits::checkBrackets((*text)->getBuffer(), "//"))
    return fail(*problem);
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(*text), llvm::SMLoc());
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
  if (module && failed(checkLimits(*module)))
    return nullptr;
  if (module && failed(checkStage(*module)))
    return nullptr;
  return module;
}

/// Gives the module the best of the levels that `names` lists.
static LogicalResult setTarget(ModuleOp module, StringRef names) {
  StringRef target = llvm::cantFail(lookupLevels(names)).front()->name;
  StringRef current = Target::of(module).name;
  StringRef stage = lastStageOf(module);
  if (stage != kImportStage && current != target)
    return emitRefusal(module.getLoc())
           << "it went through the stage '" << stage << "' for the target '"
           << current << "', so it cannot go on for '" << target
           << "'; give --target from the start";
  module->setAttr(kTargetAttr, StringAttr::get(module.getContext(), target));
  return success();
}

OwningOpRef<ModuleOp> readModel(const Options &options, MLIRContext &context,
                                std::vector<std::string> &dataFiles,
                                SourceGraph &source) {
  if (isArtifact(options.model)) {
    emitRefusal(
        UnknownLoc::get(&context),
        "it is native code already; expected an .onnx, .onnxtxt or .mlir "
        "model");
    return nullptr;
  }
  OwningOpRef<ModuleOp> module =
      isMlirFile(options.model) ? readMlir(options, context)
                                : readOnnx(options, context, dataFiles, source);
  if (module && !options.target.empty() &&
      failed(setTarget(*module, options.target)))
    return nullptr;
  return module;
}

} // namespace ingot
