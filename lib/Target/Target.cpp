#include "ingot/Target/Target.h"

#include "mlir/IR/BuiltinOps.h"
#include "llvm/TargetParser/AArch64TargetParser.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/TargetParser/X86TargetParser.h"

#include <map>
#include <mutex>
#include <optional>
#include <unistd.h>

using namespace llvm;

namespace ingot {

static void describeX86(Target &target) {
  target.triple = "x86_64-unknown-linux-gnu";
  auto has = [&](StringRef feature) {
    return is_contained(target.features, feature);
  };
  target.hasFma = has("+fma");
  if (has("+avx512f") && has("+avx512vl")) {
    target.instructionSet = "avx512";
    target.vectorBytes = 64;
    target.vectorRegisters = 32;
    target.l2Bytes = 1 << 20;
  } else if (has("+avx2")) {
    target.instructionSet = "avx2";
    target.vectorBytes = 32;
  } else {
    target.instructionSet = "sse4.2";
    target.fmaPerCycle = 1;
    target.l2Bytes = 256 << 10;
  }

  // Intel's servers, whose cores are far from their shared cache and memory.
  if (is_contained<StringRef>({"skylake-avx512", "cascadelake", "cooperlake",
                               "icelake-server", "sapphirerapids",
                               "emeraldrapids", "graniterapids"},
                              StringRef(target.cpu)))
    target.prefetchStreams = 4;

  // pmaddubsw saturates, so without VNNI the bytes are widened to words.
  auto bytes = [](const char *intrinsic) {
    return DotProduct{intrinsic, /*terms=*/4, /*isLeftUnsigned=*/true};
  };
  auto words = [](const char *intrinsic) {
    return DotProduct{intrinsic, /*terms=*/2, /*isLeftUnsigned=*/false,
                      /*accumulates=*/false, /*perCycle=*/1.5};
  };
  if (target.vectorBytes == 16)
    target.dot = words("llvm.x86.sse2.pmadd.wd");
  else if (target.vectorBytes == 32)
    target.dot = has("+avxvnni") ? bytes("llvm.x86.avx512.vpdpbusd.256")
                                 : words("llvm.x86.avx2.pmadd.wd");
  else if (has("+avx512vnni"))
    target.dot = bytes("llvm.x86.avx512.vpdpbusd.512");
  else if (has("+avx512bw"))
    target.dot = words("llvm.x86.avx512.pmaddw.d.512");
}

static void describeAArch64(Target &target) {
  target.triple = "aarch64-unknown-linux-gnu";
  target.instructionSet = "neon";
  target.vectorRegisters = 32;
  target.hasFma = true;
  target.l1Bytes = 64 << 10;
  if (is_contained(target.features, "+dotprod"))
    target.dot = {"llvm.aarch64.neon.sdot", /*terms=*/4};
}

static Target describeHost() {
  Target target;
  target.cpu = sys::getHostCPUName().str();
  for (const auto &feature : sys::getHostCPUFeatures())
    target.features.push_back((feature.second ? "+" : "-") +
                              feature.first().str());
  // A hash table's order would make builds differ.
  sort(target.features);
  if (Triple(sys::getProcessTriple()).isAArch64())
    describeAArch64(target);
  else
    describeX86(target);
  if (long bytes = sysconf(_SC_LEVEL1_DCACHE_SIZE); bytes > 0)
    target.l1Bytes = bytes;
  if (long bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); bytes > 0)
    target.l2Bytes = bytes;
  return target;
}

/// LLVM's table leaves out some features that the others imply.
static std::vector<std::string> featuresOfX86(StringRef cpu) {
  SmallVector<StringRef> listed;
  X86::getFeaturesForCPU(cpu, listed);
  StringMap<bool> all;
  for (StringRef feature : listed) {
    all[feature] = true;
    X86::updateImpliedFeatures(feature, /*Enabled=*/true, all);
  }
  std::vector<std::string> features;
  for (StringRef feature : all.keys())
    features.push_back(("+" + feature).str());
  sort(features);
  return features;
}

static Expected<Target> describe(StringRef name);

/// The chips are a T4, an A100, an A10, an L4 and an H100.
static std::optional<Gpu> describeGpu(StringRef architecture) {
  Gpu gpu{.computeCapability = 75,
          .maxSharedBytes = 64 << 10,
          .f16Depth = 8,
          .multiprocessors = 40,
          .l2BytesPerCycle = 1024,
          .memoryBytesPerCycle = 200};
  if (architecture == "sm_75")
    return gpu;
  // An A100 has more shared memory, but its code also runs on those that
  // follow.
  gpu = {.computeCapability = 80,
         .maxSharedBytes = 99 << 10,
         .hasAsyncCopy = true,
         .f16Depth = 16,
         .bf16Depth = 16,
         .tf32Depth = 8,
         .multiprocessors = 108,
         .residentThreads = 2048,
         .residentSharedBytes = 164 << 10,
         .tensorFmaPerCycle = 1024,
         .l2BytesPerCycle = 4096,
         .memoryBytesPerCycle = 1100};
  if (architecture == "sm_80")
    return gpu;
  gpu.fmaPerCycle = 128;
  if (architecture == "sm_90") {
    gpu.computeCapability = 90;
    gpu.multiprocessors = 132;
    gpu.residentSharedBytes = 228 << 10;
    gpu.memoryBytesPerCycle = 1800;
    return gpu;
  }
  if (architecture != "sm_86" && architecture != "sm_89")
    return std::nullopt;
  gpu.computeCapability = architecture == "sm_86" ? 86 : 89;
  gpu.multiprocessors = architecture == "sm_86" ? 72 : 58;
  gpu.residentThreads = 1536;
  gpu.residentSharedBytes = 100 << 10;
  gpu.tensorFmaPerCycle = 512;
  gpu.l2BytesPerCycle = 1536;
  gpu.memoryBytesPerCycle = architecture == "sm_86" ? 350 : 150;
  return gpu;
}

static Expected<Target> describeCuda(StringRef name) {
  StringRef architecture = name.split(':').second;
  std::optional<Gpu> gpu = describeGpu(architecture);
  if (!gpu)
    return createStringError(
        "unknown target '" + name +
        "': expected cuda:sm_75, cuda:sm_80, cuda:sm_86, cuda:sm_89 or "
        "cuda:sm_90; each also runs on all later GPUs");
  // The host only launches kernels, so the oldest of its kind will do.
  Target target = cantFail(describe(
      Triple(sys::getProcessTriple()).isAArch64() ? "aarch64" : "x86-64-v2"));
  target.backend = "cuda";
  target.instructionSet = architecture.str();
  target.gpu = gpu;
  return target;
}

static Expected<Target> describe(StringRef name) {
  if (name == "host")
    return describeHost();
  if (name == "cuda" || name.starts_with("cuda:"))
    return describeCuda(name);
  Target target;
  if (X86::parseArchX86(name) != X86::CK_None) {
    target.cpu = name.str();
    target.features = featuresOfX86(name);
    // No 32-bit CPU has it.
    if (!is_contained(target.features, "+sse4.2"))
      return createStringError("the target '" + name +
                               "' lacks sse4.2, which Ingot's x86 code needs: "
                               "the lowest level is x86-64-v2");
    describeX86(target);
    return target;
  }
  std::optional<AArch64::CpuInfo> cpu =
      AArch64::parseCpu(name == "aarch64" ? "generic" : name);
  // LLVM's "generic" does not say which architecture is meant.
  if (cpu && name != "generic") {
    target.cpu = cpu->Name.str();
    // The CPU's name implies the rest.
    target.features = {"+neon"};
    if (cpu->getImpliedExtensions().test(AArch64::AEK_DOTPROD))
      target.features.emplace_back("+dotprod");
    describeAArch64(target);
    return target;
  }
  return createStringError(
      "unknown target '" + name +
      "': expected host, x86-64-v2, x86-64-v3, x86-64-v4, aarch64, cuda:sm_80, "
      "or LLVM's name for an x86-64 or AArch64 CPU, such as znver4 or "
      "neoverse-n1");
}

Expected<const Target &> Target::lookup(StringRef name) {
  static std::mutex mutex;
  static std::map<std::string, Target, std::less<>> known;
  std::scoped_lock lock(mutex);
  if (auto it = known.find(name); it != known.end())
    return it->second;
  Expected<Target> target = describe(name);
  if (!target)
    return target.takeError();
  target->name = name.str();
  return known.emplace(name.str(), std::move(*target)).first->second;
}

const Target &Target::of(mlir::Operation *op) {
  for (; op; op = op->getParentOp())
    if (auto name = op->getAttrOfType<mlir::StringAttr>(kTargetAttr))
      return cantFail(lookup(name.getValue()));
  return cantFail(lookup("host"));
}

} // namespace ingot
