// Links handwritten PTX, for launches that no small model makes, and runs it on
// the simulator.

#include "Objects.h"
#include "Scratch.h"
#include "ingot/Link/Artifact.h"
#include "ingot/Link/Loader.h"
#include "llvm/Support/FormatVariadic.h"

#include <dlfcn.h>

using namespace llvm;
using namespace ingot;
using namespace ingot::test;

namespace {

/// Writes 7 to its argument, by way of the last word of 64 KB.
constexpr StringLiteral kPtx = R"(
.version 7.8
.target sm_80
.address_size 64
.extern .shared .align 16 .b8 memory[];
.visible .entry seven(.param .u64 out) {
  .reg .b32 %r<2>;
  .reg .b64 %rd<2>;
  .reg .pred %p<1>;
  mov.u32 %r0, %tid.x;
  setp.ne.s32 %p0, %r0, 0;
  @%p0 bra done;
  ld.param.u64 %rd0, [out];
  cvta.to.global.u64 %rd1, %rd0;
  mov.u32 %r0, 7;
  st.shared.u32 [memory+65532], %r0;
  ld.shared.u32 %r1, [memory+65532];
  st.global.u32 [%rd1], %r1;
done:
  ret;
}
)";

/// Its entry launches that function once with each number of blocks.
ArtifactSpec specOf(ArrayRef<int64_t> launches,
                    int64_t sharedBytes = 64 << 10) {
  std::string text =
      "declare void @ingot_rt_launch(ptr, i64, i64, ptr)\n"
      "define void @entry(ptr %context, ptr %buffers, ptr %a, ptr %w) {\n"
      "%parameters = alloca ptr\n"
      "store ptr %buffers, ptr %parameters\n";
  for (int64_t blocks : launches)
    text += formatv("call void @ingot_rt_launch(ptr %context, i64 0, i64 {0}, "
                    "ptr %parameters)\n",
                    blocks);
  const ingot::Target &target = cantFail(ingot::Target::lookup("cuda:sm_80"));
  return {.name = "net",
          .outputs = {{"y", "int32", {}}},
          .variants = {{.target = &target,
                        .objects = {compileIr(target, text + "ret void\n}")},
                        .entrySymbol = "entry",
                        .device = DeviceCode{kPtx.str(),
                                             {{"seven", 32, sharedBytes}}}}}};
}

class CudaRuntimeTest : public ScratchTest {
protected:
  /// Artifacts then find it by its soname.
  static void SetUpTestSuite() {
    ASSERT_TRUE(dlopen(INGOT_SIMULATOR, RTLD_NOW)) << dlerror();
  }

  /// The output as text, or else the first error.
  std::string run(const ArtifactSpec &spec) {
    if (Error error = writeArtifact(spec, ArtifactKind::Shared, path("net.so")))
      return toString(std::move(error));
    Expected<Instance> instance =
        cantFail(LoadedModel::load(path("net.so"))).create();
    if (!instance)
      return toString(instance.takeError());
    Expected<std::vector<Array>> outputs = instance->run({});
    if (!outputs)
      return toString(outputs.takeError());
    return std::to_string(
        *reinterpret_cast<int32_t *>(outputs->front().bytes().data()));
  }

  std::string runWithPtx(StringRef from, StringRef to) {
    ArtifactSpec spec = specOf({1});
    std::string ptx = kPtx.str();
    ptx.replace(ptx.find(from), from.size(), to);
    spec.variants[0].device = DeviceCode{ptx, {{"seven", 32, 64 << 10}}};
    return run(spec);
  }
};

TEST_F(CudaRuntimeTest, AKernelGetsMoreSharedMemoryThanTheDefault) {
  EXPECT_EQ(run(specOf({1})), "7");
  EXPECT_TRUE(mentions(run(specOf({1}, 1 << 20)),
                       "kernel seven of model 'net' needs 1048576 bytes of "
                       "shared memory"));
}

TEST_F(CudaRuntimeTest, AGridMayBeEmptyButNotTooLarge) {
  EXPECT_EQ(run(specOf({0, -1, 1})), "7");
  EXPECT_TRUE(mentions(run(specOf({(1LL << 32) + 1, 1})),
                       "kernel seven needs 4294967297 blocks"));
}

TEST_F(CudaRuntimeTest, AFaultFailsTheRun) {
  EXPECT_TRUE(mentions(runWithPtx("[%rd1]", "[%rd1+4096]"),
                       "failed with CUDA_ERROR_ILLEGAL_ADDRESS"));
  EXPECT_EQ(run(specOf({1})), "7");
}

TEST_F(CudaRuntimeTest, TheDriverMustKnowThePtx) {
  EXPECT_TRUE(
      mentions(runWithPtx("7.8", "10.1"),
               "needs a newer NVIDIA driver: its PTX is for CUDA 14.1"));
  EXPECT_TRUE(
      mentions(runWithPtx("ret;", "nonsense;"),
               "cuModuleLoadDataEx failed with CUDA_ERROR_INVALID_PTX"));
}

TEST_F(CudaRuntimeTest, AnArtifactHasOneGpuTarget) {
  ArtifactSpec spec = specOf({1});
  spec.variants.push_back(specOf({1}).variants[0]);
  EXPECT_TRUE(mentions(run(spec), "cuda:sm_80 cannot share an artifact"));
}

} // namespace
