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
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_REWRITECONVSPASS
#include "ingot/Dialect/Ingot/Transforms/Conv/Passes.h.inc"

using Algorithms = SmallVector<ConvAlgorithm>;

static LogicalResult refuseName(Location loc, Attribute name) {
  return emitError(loc) << "unknown convolution algorithm " << name
                        << ": expected direct, depthwise, pointwise, im2col, "
                           "implicit, winograd, winograd2 or winograd4";
}

static FailureOr<Algorithms> demandedBy(Attribute attribute, Location loc,
                                        ConvOp conv) {
  auto name = dyn_cast<StringAttr>(attribute);
  Algorithms algorithms = name ? algorithmsNamed(name) : Algorithms();
  if (algorithms.empty())
    return refuseName(loc, attribute);
  for (ConvAlgorithm algorithm : algorithms)
    if (std::optional<StringRef> missing = missingRequirement(conv, algorithm))
      return emitError(loc)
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

static Algorithms defaultCandidates(ConvOp conv) {
  // The layout stage leaves NCHW where transposing would not pay.
  if (conv.getLayout() == Layout::Nchw)
    return {ConvAlgorithm::Direct};
  Algorithms algorithms = validAlgorithms(conv);
  // Winograd would widen narrow operands again, and the cost of transforming
  // the weights in every run is not modelled.
  if (!isStrictF32(conv) || !matchPattern(conv.getWeights(), m_Constant()))
    for (ConvAlgorithm algorithm : algorithmsNamed("winograd"))
      llvm::erase(algorithms, algorithm);
  return algorithms;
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

static FailureOr<Algorithms> candidates(ConvOp conv, Algorithms forced,
                                        const ScheduleFile &file) {
  if (Attribute attribute = conv->getDiscardableAttr(kAlgorithmAttr))
    return demandedBy(attribute, conv.getLoc(), conv);
  FailureOr<Algorithms> listed = listedIn(file, conv);
  if (failed(listed))
    return failure();
  llvm::erase_if(forced, [&](ConvAlgorithm algorithm) {
    return missingRequirement(conv, algorithm).has_value();
  });
  // A file lists several where convolutions of one shape had different ones.
  Algorithms usual = forced.empty() ? defaultCandidates(conv) : forced;
  Algorithms both = llvm::filter_to_vector(usual, [&](ConvAlgorithm algorithm) {
    return llvm::is_contained(*listed, algorithm);
  });
  if (!both.empty())
    return both;
  return forced.empty() && !listed->empty() ? *listed : usual;
}

static FailureOr<ConvAlgorithm> cheapest(ConvOp conv,
                                         ArrayRef<ConvAlgorithm> algorithms) {
  if (algorithms.size() == 1)
    return algorithms.front();
  const auto *model = conv->getDialect()->getRegisteredInterface<CostModel>();
  if (!model)
    return emitError(conv.getLoc(), "cannot choose a convolution algorithm: no "
                                    "cost model is registered");
  const Target &target = Target::of(conv);
  ConvShape shape = convShapeOf(conv);
  auto cycles = llvm::map_to_vector(algorithms, [&](ConvAlgorithm algorithm) {
    return model->convCycles(target, shape, algorithm);
  });
  return algorithms[llvm::min_element(cycles) - cycles.begin()];
}

static LogicalResult rewrite(ConvOp conv, const Algorithms &forced,
                             const ScheduleFile &file) {
  FailureOr<Algorithms> algorithms = candidates(conv, forced, file);
  if (failed(algorithms))
    return failure();
  FailureOr<ConvAlgorithm> algorithm = cheapest(conv, *algorithms);
  if (failed(algorithm))
    return failure();
  conv.replaceAllUsesWith(buildConvKernels(conv, *algorithm));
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
