// Folds constants by compiling what they come from, and running it.
//
//   w = constant                   func @main(w, s) {
//   s = constant           ->        return map(transpose(w), s)
//   v = map(transpose(w), s)       }
//
// The constants become inputs, so their bytes are read where they lie, and
// kernels that differ only in their data share code.
//
// The program is compiled in a context of its own. The caller's is running a
// pass, so it cannot load dialects, and it would never free the attributes.

#include "Evaluator.h"

#include "Jit.h"
#include "ingot/Conversion/Passes.h"
#include "ingot/Dialect/Ingot/IR/Dialect.h"
#include "ingot/Dialect/Ingot/IR/Services.h"
#include "ingot/Driver/Pipelines.h"
#include "ingot/Memory/MemoryPlan.h"
#include "ingot/Support/Blame.h"
#include "ingot/Support/Constant.h"
#include "ingot/Support/Location.h"
#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/RegionUtils.h"

#include <deque>

using namespace mlir;

namespace ingot {
namespace {

/// A function that computes some values from constants.
struct Program {
  std::string text;
  SmallVector<ElementsAttr> inputs;
};

} // namespace

/// The ops that `values` depend on, each after its operands.
static FailureOr<SetVector<Operation *>> collectOps(ValueRange values) {
  SetVector<Operation *> ops;
  SetVector<Value> needed(values.begin(), values.end());
  for (size_t i = 0; i < needed.size(); ++i) {
    Operation *op = needed[i].getDefiningOp();
    if (!op)
      return emitError(needed[i].getLoc(),
                       "cannot fold a value that depends on an input");
    if (!ops.insert(op))
      continue;
    needed.insert_range(op->getOperands());
    getUsedValuesDefinedAbove(op->getRegions(), needed);
  }
  return topologicalSort(ops);
}

static FailureOr<Program> extractProgram(ValueRange values) {
  FailureOr<SetVector<Operation *>> ops = collectOps(values);
  if (failed(ops))
    return failure();

  OpBuilder builder(values.front().getContext());
  Location loc = builder.getUnknownLoc();
  OwningOpRef<func::FuncOp> entry =
      func::FuncOp::create(loc, kEntryName, builder.getFunctionType({}, {}));
  Block *body = entry->addEntryBlock();
  builder.setInsertionPointToEnd(body);

  Program program;
  IRMapping mapping;
  for (Operation *op : *ops) {
    ElementsAttr value;
    if (!matchPattern(op, m_Constant(&value))) {
      builder.clone(*op, mapping);
      continue;
    }
    program.inputs.push_back(value);
    Value result = op->getResult(0);
    mapping.map(result, body->addArgument(result.getType(), loc));
  }
  func::ReturnOp::create(builder, loc,
                         llvm::map_to_vector(values, [&](Value value) {
                           return mapping.lookup(value);
                         }));
  entry->setType(
      builder.getFunctionType(body->getArgumentTypes(), values.getTypes()));

  // No flag of ingot-opt may change this text.
  llvm::raw_string_ostream os(program.text);
  entry->print(os, OpPrintingFlags()
                       .enableDebugInfo(/*enable=*/true, /*prettyForm=*/false)
                       .printGenericOpForm());
  return program;
}

/// Repeats the errors of `inner` in `outer`, at the node that they name.
static void forwardErrors(MLIRContext &inner, MLIRContext *outer) {
  inner.printOpOnDiagnostic(false);
  inner.getDiagEngine().registerHandler([outer](Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() != DiagnosticSeverity::Error)
      return;
    Location loc = UnknownLoc::get(outer);
    std::vector<std::string> nodes = nodeNames(diagnostic.getLocation());
    if (!nodes.empty())
      loc = NameLoc::get(StringAttr::get(outer, nodes.front()));
    (isRefusal(diagnostic) ? emitRefusal(loc) : emitError(loc))
        << diagnostic.str();
  });
}

/// Whether a tensor that is only a step on the way is too large to store.
static bool needsFusion(ModuleOp module) {
  constexpr int64_t kLargeBytes = int64_t{32} << 20;
  auto isLargeStep = [&](Value value) {
    return sizeInBytes(cast<ShapedType>(value.getType())) >= kLargeBytes &&
           llvm::none_of(value.getUsers(), llvm::IsaPred<func::ReturnOp>);
  };
  return llvm::any_of(module.lookupSymbol<func::FuncOp>(kEntryName).getOps(),
                      [&](Operation &op) {
                        return llvm::any_of(op.getResults(), isLargeStep);
                      });
}

/// The reference path would store each stage of a kernel.
static LogicalResult fuseStages(ModuleOp module) {
  RewritePatternSet patterns(module.getContext());
  linalg::populateElementwiseOpsFusionPatterns(patterns, [](OpOperand *use) {
    auto reader = dyn_cast<linalg::GenericOp>(use->getOwner());
    return reader && reader.getNumReductionLoops() == 0 &&
           use->get().hasOneUse();
  });
  FrozenRewritePatternSet frozen(std::move(patterns));
  for (auto kernel : module.getOps<func::FuncOp>())
    if (kernel->hasAttr(kKindAttr) &&
        failed(applyPatternsGreedily(kernel, frozen)))
      return kernel.emitError("cannot fuse the stages of this kernel");
  return success();
}

/// Takes the reference path, with fusion only where memory demands it.
static LogicalResult lower(ModuleOp module) {
  bool fuses = needsFusion(module);
  // Simplify would come back here.
  size_t skipped = llvm::cantFail(countStagesThrough("simplify"));
  for (Stage stage : stages().drop_front(skipped)) {
    if (stage.name == "loops") {
      if (fuses && failed(fuseStages(module)))
        return failure();
      // Without the manifest, which nothing reads.
      stage.build = buildLoopsStage;
    }
    int level = fuses && stage.name == "fuse" ? 2 : 0;
    if (failed(runStage(module, stage, {.optLevel = level})))
      return failure();
  }
  return success();
}

static LogicalResult compileAndRun(StringRef text, ArrayRef<void *> buffers,
                                   MLIRContext *outer) {
  MLIRContext context(outer->getDialectRegistry(),
                      MLIRContext::Threading::DISABLED);
  if (outer->isMultithreadingEnabled())
    context.setThreadPool(outer->getThreadPool());
  context.loadAllAvailableDialects();
  forwardErrors(context, outer);

  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(text, &context);
  if (!module || failed(lower(*module)))
    return failure();
  return runInProcess(*module, buffers);
}

namespace {

struct JitEvaluator : ConstantEvaluator {
  explicit JitEvaluator(Dialect *dialect) : ConstantEvaluator(dialect) {}

  FailureOr<SmallVector<ElementsAttr>>
  evaluate(ValueRange values) const override {
    if (values.empty())
      return SmallVector<ElementsAttr>();
    FailureOr<Program> program = extractProgram(values);
    if (failed(program))
      return failure();

    SmallVector<void *> buffers;
    std::deque<ConstantData> inputs;
    for (ElementsAttr input : program->inputs)
      buffers.push_back(
          const_cast<char *>(inputs.emplace_back(input).bytes().data()));
    std::vector<AsmResourceBlob> outputs;
    for (Type type : values.getTypes()) {
      outputs.push_back(HeapAsmResourceBlob::allocate(
          sizeInBytes(cast<ShapedType>(type)), kBufferAlignment));
      buffers.push_back(outputs.back().getMutableData().data());
    }
    if (failed(compileAndRun(program->text, buffers, getContext())))
      return failure();

    SmallVector<ElementsAttr> results;
    for (auto [type, output] : llvm::zip_equal(values.getTypes(), outputs))
      results.push_back(
          makeConstant(cast<RankedTensorType>(type), std::move(output)));
    return results;
  }
};

} // namespace

void registerConstantEvaluator(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *, IngotDialect *dialect) {
    dialect->addInterfaces<JitEvaluator>();
  });
}

} // namespace ingot
