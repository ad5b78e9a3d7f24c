// Chooses an algorithm for each convolution, and rewrites it into that
// algorithm's kernels. With `implicit`, for example:
//
//   conv(x, W)   ->   kernel(x, reshape(W)) { matmul(im2col(x), W) }
//
// The op's `ingot.algorithm` attribute decides first, then the `conv` option
// wherever it is valid, then the schedule file. Among the algorithms that are
// left, the cheapest wins.

#include "Kernels.h"
#include "ingot/Dialect/Ingot/IR/Services.h"
#include "ingot/Dialect/Ingot/Transforms/Conv/Algorithms.h"
#include "ingot/Dialect/Ingot/Transforms/Conv/Passes.h"
#include "ingot/Dialect/Ingot/Transforms/Quantization/Passes.h"
#include "ingot/Dialect/Ingot/Transforms/Simplify/Passes.h"
#include "ingot/ScheduleFile/ScheduleFile.h"
#include "ingot/Support/Blame.h"
#include "ingot/Support/Notes.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_REWRITECONVSPASS
#include "ingot/Dialect/Ingot/Transforms/Conv/Passes.h.inc"

using Algorithms = SmallVector<ConvAlgorithm>;

namespace {

struct Candidates {
  Algorithms algorithms;
  /// What ruled the others out, if they are valid.
  StringRef limit;
};

} // namespace

static LogicalResult refuseName(Location loc, Attribute name) {
  return emitRefusal(loc)
         << "unknown convolution algorithm " << name
         << ": expected direct, depthwise, pointwise, im2col, "
            "implicit, winograd, winograd2, winograd4 or winograd4lean";
}

static FailureOr<Algorithms> demandedBy(Attribute attribute, Location loc,
                                        ConvOp conv) {
  auto name = dyn_cast<StringAttr>(attribute);
  Algorithms algorithms = name ? algorithmsNamed(name) : Algorithms();
  if (algorithms.empty())
    return refuseName(loc, attribute);
  for (ConvAlgorithm algorithm : algorithms)
    if (std::optional<StringRef> missing = missingRequirement(conv, algorithm))
      return emitRefusal(loc)
             << "algorithm " << name << " needs " << *missing
             << ", and cannot run '" << describeProblem(conv) << "'";
  return algorithms;
}

static bool isStrictF32(ConvOp conv) {
  return !conv.getTf32() &&
         llvm::all_of(conv->getOperandTypes(), [](Type type) {
           return cast<ShapedType>(type).getElementType().isF32();
         });
}

static Candidates defaultCandidates(ConvOp conv) {
  // The layout stage leaves NCHW where transposing would not pay.
  if (conv.getLayout() == Layout::Nchw)
    return {{ConvAlgorithm::Direct}, "it would need the channels last"};
  Algorithms algorithms = validAlgorithms(conv);
  // Winograd would widen narrow operands again, and its costs assume that the
  // weights are transformed, or at least packed, at compile time.
  if (!isStrictF32(conv) || !matchPattern(conv.getWeights(), m_Constant()))
    for (ConvAlgorithm algorithm : algorithmsNamed("winograd"))
      llvm::erase(algorithms, algorithm);
  return {algorithms, "it is chosen only for constant weights in full f32"};
}

static FailureOr<Algorithms> listedIn(const ScheduleFile &file, ConvOp conv) {
  MLIRContext *context = conv.getContext();
  std::string target = targetKey(Target::of(conv)), op = describeProblem(conv);
  Algorithms listed;
  for (const ScheduleFile::Entry &entry : file.entries) {
    if (!entry.isFor(target, op) || entry.algorithm.empty())
      continue;
    FailureOr<Algorithms> named =
        demandedBy(StringAttr::get(context, entry.algorithm),
                   file.locate(context, entry.algorithmLine), conv);
    if (failed(named))
      return failure();
    listed.append(*named);
  }
  return listed;
}

static FailureOr<Candidates> candidates(ConvOp conv, Algorithms forced,
                                        const ScheduleFile &file) {
  if (Attribute attribute = conv->getDiscardableAttr(kAlgorithmAttr)) {
    FailureOr<Algorithms> demanded = demandedBy(attribute, conv.getLoc(), conv);
    if (failed(demanded))
      return failure();
    return Candidates{*demanded, "the op's ingot.algorithm names another"};
  }
  FailureOr<Algorithms> listed = listedIn(file, conv);
  if (failed(listed))
    return failure();
  llvm::erase_if(forced, [&](ConvAlgorithm algorithm) {
    return missingRequirement(conv, algorithm).has_value();
  });
  // A file lists several where convolutions of one shape had different ones.
  Candidates usual = forced.empty()
                         ? defaultCandidates(conv)
                         : Candidates{forced, "--conv names another"};
  Algorithms both =
      llvm::filter_to_vector(usual.algorithms, [&](ConvAlgorithm algorithm) {
        return llvm::is_contained(*listed, algorithm);
      });
  if (both.empty() && forced.empty())
    both = *listed;
  if (both.empty() || (!forced.empty() && both == forced))
    return usual;
  return Candidates{both, "the schedule file names another"};
}

/// Tells the report how each algorithm fared. `cycles` are the candidates'.
static void noteChoice(ConvOp conv, ConvAlgorithm chosen,
                       const Candidates &allowed, ArrayRef<double> cycles) {
  Builder b(conv);
  SmallVector<Attribute> alternatives;
  for (ConvAlgorithm algorithm :
       {ConvAlgorithm::Direct, ConvAlgorithm::Pointwise, ConvAlgorithm::Im2col,
        ConvAlgorithm::Implicit, ConvAlgorithm::Winograd2,
        ConvAlgorithm::Winograd4, ConvAlgorithm::Winograd4Lean}) {
    NamedAttrList fields;
    fields.set("algorithm", b.getStringAttr(algorithmName(conv, algorithm)));
    const auto *found = llvm::find(allowed.algorithms, algorithm);
    if (std::optional<StringRef> missing = missingRequirement(conv, algorithm))
      fields.set("excluded", b.getStringAttr("it needs " + *missing));
    else if (found == allowed.algorithms.end())
      fields.set("excluded", b.getStringAttr(allowed.limit));
    else if (!cycles.empty())
      fields.set("cycles",
                 b.getF64FloatAttr(cycles[found - allowed.algorithms.begin()]));
    alternatives.push_back(fields.getDictionary(b.getContext()));
  }
  conv->setLoc(
      withNote(conv.getLoc(), kConvNote,
               {{"algorithm", b.getStringAttr(algorithmName(conv, chosen))},
                {"problem", b.getStringAttr(describeProblem(conv))},
                {"alternatives", b.getArrayAttr(alternatives)}}));
}

static LogicalResult rewrite(ConvOp conv, const Algorithms &forced,
                             const ScheduleFile &file) {
  FailureOr<Candidates> allowed = candidates(conv, forced, file);
  if (failed(allowed))
    return failure();
  SmallVector<double> cycles;
  if (allowed->algorithms.size() > 1) {
    const auto *model = conv->getDialect()->getRegisteredInterface<CostModel>();
    if (!model)
      return emitError(conv.getLoc(), "cannot choose a convolution algorithm: "
                                      "no cost model is registered");
    const Target &target = Target::of(conv);
    ConvShape shape = convShapeOf(conv);
    for (ConvAlgorithm algorithm : allowed->algorithms)
      cycles.push_back(model->convCycles(target, shape, algorithm));
  }
  ConvAlgorithm cheapest =
      allowed->algorithms[llvm::min_element(cycles) - cycles.begin()];
  noteChoice(conv, cheapest, *allowed, cycles);
  conv.replaceAllUsesWith(buildConvKernels(conv, cheapest));
  conv.erase();
  return success();
}

namespace {

struct RewriteConvsPass : impl::RewriteConvsPassBase<RewriteConvsPass> {
  using Base::Base;

  void runOnOperation() override {
    Algorithms forced = algorithmsNamed(conv);
    if (forced.empty() && conv != "auto") {
      (void)refuseName(getOperation().getLoc(),
                       StringAttr::get(&getContext(), conv));
      return signalPassFailure();
    }
    std::optional<ScheduleFile> file =
        schedules.empty() ? ScheduleFile()
                          : ScheduleFile::read(schedules, &getContext());
    if (!file)
      return signalPassFailure();
    getOperation().walk([&](ConvOp op) {
      if (!op->getParentOfType<KernelOp>() &&
          failed(rewrite(op, forced, *file)))
        signalPassFailure();
    });
  }
};

} // namespace

void buildConvStage(OpPassManager &pm, const StageOptions &options) {
  if (options.optLevel == 0)
    return;
  // What rearranges quantised weights folds once it is above their conversion.
  auto foldWeights = [&] {
    pm.addNestedPass<func::FuncOp>(createMoveConversionsPass());
    pm.addPass(createFoldConstantsPass());
  };
  // Layout left transposes on the weights, and the choice must see constants.
  foldWeights();
  pm.addNestedPass<func::FuncOp>(
      createRewriteConvsPass({options.conv, options.schedules}));
  foldWeights();
}

} // namespace ingot
