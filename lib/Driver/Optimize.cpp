// What LLVM does to generated code before instruction selection.
//
// A schedule has already tiled, unrolled and vectorised its kernel, so `-O2`
// would spend most of the compile time on undoing or repeating that. The
// pipelines below are in the syntax of `opt -passes`.

#include "Optimize.h"

#include "ingot/Dialect/Ingot/IR/Routine.h"
#include "ingot/LLVM/Passes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace ingot {

/// Puts register tiles into registers, and moves address arithmetic and
/// broadcasts out of loops.
static constexpr StringLiteral kScheduledPasses =
    "sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(loop-rotate,licm),gvn,instcombine<no-verify-fixpoint>,adce,"
    "simplifycfg";

/// Keeps a scalar loop's accumulator in a register.
static constexpr StringLiteral kFallbackPasses =
    "sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(loop-rotate,licm),simplifycfg";

/// What a routine gets besides, since it has had no schedule.
static constexpr StringLiteral kVectorizePasses =
    "loop(indvars),loop-vectorize,instcombine<no-verify-fixpoint>,simplifycfg";

/// Kernels stay functions of their own, so that they compile apart.
static constexpr StringLiteral kModulePasses = "always-inline,globaldce";

void setTargetAttributes(Function &function, const Target &target) {
  function.addFnAttr("target-cpu", target.cpu);
  function.addFnAttr("target-features", join(target.features, ","));
  // Without both, LLVM splits 512-bit vectors on most AVX-512 CPUs.
  std::string bits = std::to_string(target.vectorBytes * 8);
  function.addFnAttr("prefer-vector-width", bits);
  function.addFnAttr("min-legal-vector-width", bits);
  // Folding must not call more of the C library than the lowering chose to.
  function.addFnAttr("no-builtins");
  function.setDoesNotThrow();
}

void optimize(Module &module, TargetMachine &machine) {
  LoopAnalysisManager loopAnalyses;
  FunctionAnalysisManager functionAnalyses;
  CGSCCAnalysisManager callGraphAnalyses;
  ModuleAnalysisManager moduleAnalyses;
  PassBuilder builder(&machine);
  builder.registerModuleAnalyses(moduleAnalyses);
  builder.registerCGSCCAnalyses(callGraphAnalyses);
  builder.registerFunctionAnalyses(functionAnalyses);
  builder.registerLoopAnalyses(loopAnalyses);
  builder.crossRegisterProxies(loopAnalyses, functionAnalyses,
                               callGraphAnalyses, moduleAnalyses);

  ModulePassManager whole;
  FunctionPassManager scheduled, fallback, vectorize;
  cantFail(builder.parsePassPipeline(whole, kModulePasses));
  cantFail(builder.parsePassPipeline(scheduled, kScheduledPasses));
  cantFail(builder.parsePassPipeline(fallback, kFallbackPasses));
  cantFail(builder.parsePassPipeline(vectorize, kVectorizePasses));

  whole.run(module, moduleAnalyses);
  for (Function &function : module) {
    if (function.isDeclaration() || function.hasOptNone())
      continue;
    (function.hasFnAttribute(kFallbackFunctionAttr) ? fallback : scheduled)
        .run(function, functionAnalyses);
    if (function.hasFnAttribute(kVectorizeAttr))
      vectorize.run(function, functionAnalyses);
  }
}

} // namespace ingot
