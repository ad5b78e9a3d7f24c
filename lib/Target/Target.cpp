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
}

static void describeAArch64(Target &target) {
  target.triple = "aarch64-unknown-linux-gnu";
  target.instructionSet = "neon";
  target.vectorRegisters = 32;
  target.hasFma = true;
  target.l1Bytes = 64 << 10;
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

static Expected<Target> describe(StringRef name) {
  if (name == "host")
    return describeHost();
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
    describeAArch64(target);
    return target;
  }
  return createStringError(
      "unknown target '" + name +
      "': expected host, x86-64-v2, x86-64-v3, x86-64-v4, aarch64, or LLVM's "
      "name for an x86-64 or AArch64 CPU, such as znver4 or neoverse-n1");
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
