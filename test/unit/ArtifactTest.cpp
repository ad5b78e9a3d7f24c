// Links entries written in LLVM IR, and runs them through the loader.

#include "ingot/Link/Artifact.h"
#include "Objects.h"
#include "Scratch.h"
#include "ingot/Link/Loader.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Program.h"

using namespace llvm;
using namespace ingot;
using namespace ingot::test;

namespace {

/// Code whose entry does `body`, which sees its input as %x and output as %y.
CodeVariant variant(StringRef targetName, const std::string &body,
                    StringRef symbol = "ingot_entry") {
  const ingot::Target &target = cantFail(ingot::Target::lookup(targetName));
  std::string text =
      "declare float @expf(float)\n"
      "declare float @nowhere(float)\n"
      "declare void @ingot_rt_fail(ptr, ptr)\n"
      "@message = private constant [4 x i8] c\"bad\\00\"\n"
      "define void @" +
      symbol.str() +
      "(ptr %context, ptr %buffers, ptr %arena, ptr %weights) {\n"
      "%x = load ptr, ptr %buffers\n"
      "%second = getelementptr ptr, ptr %buffers, i64 1\n"
      "%y = load ptr, ptr %second\n" +
      body + "\nret void\n}";
  return {&target, {compileIr(target, text)}, symbol.str(), 64, 64};
}

ArtifactSpec specOf(const std::string &body, StringRef target = "host") {
  return {"net",
          {{"x", "float32", {1}}},
          {{"y", "float32", {}}},
          {{"step", "direct", {"a", "b"}, 2}},
          {variant(target, body)}};
}

/// y = the weight at `offset`
std::string loadWeight(int64_t offset) {
  return formatv("%at = getelementptr i8, ptr %weights, i64 {0}\n"
                 "%w = load float, ptr %at\n"
                 "store float %w, ptr %y",
                 offset);
}

std::string callOnInput(StringRef function) {
  return formatv("%a = load float, ptr %x\n"
                 "%b = call float @{0}(float %a)\n"
                 "store float %b, ptr %y",
                 function);
}

ArrayRef<char> bytesOf(ArrayRef<float> values) {
  return {reinterpret_cast<const char *>(values.data()), values.size() * 4};
}

class ArtifactTest : public ScratchTest {
protected:
  std::string write(const ArtifactSpec &spec, StringRef name = "net.so",
                    ArtifactKind kind = ArtifactKind::Shared) {
    return toString(writeArtifact(spec, kind, path(name)));
  }

  LoadedModel load() { return cantFail(LoadedModel::load(path("net.so"))); }

  std::string loadError() { return errorOf(LoadedModel::load(path("net.so"))); }

  static float run(const LoadedModel &model, float x = 0) {
    Array input = cantFail(Array::zeros("float32", {1}));
    copy(bytesOf(x), input.bytes().data());
    std::vector<Array> outputs = cantFail(cantFail(model.create()).run(input));
    return *reinterpret_cast<float *>(outputs[0].bytes().data());
  }
};

TEST_F(ArtifactTest, DescribesItselfAndCallsTheMathLibrary) {
  ASSERT_EQ(write(specOf(callOnInput("expf"))), "");
  LoadedModel model = load();
  EXPECT_FLOAT_EQ(run(model, 1), 2.7182818F);
  EXPECT_STREQ(model.info().name, "net");
  EXPECT_EQ(model.info().header, read("net.h"));
  EXPECT_EQ(model.inputs()[0].shape, std::vector<int64_t>{1});
  EXPECT_EQ(model.outputs()[0].name, "y");
  EXPECT_EQ(model.kernels()[0].nodes, (std::vector<std::string>{"a", "b"}));
  EXPECT_EQ(model.kernels()[0].flops, 2);
}

TEST_F(ArtifactTest, WeightsCrossHugePagesAndKeepTheirGaps) {
  std::vector<float> ramp(3 << 19);
  for (auto [i, value] : enumerate(ramp))
    value = static_cast<float>(i);
  float first = -1;
  for (auto [offset, expected] :
       std::vector<std::pair<int64_t, float>>{{0, -1},
                                              {4, 0},
                                              {2 << 20, (1 << 19) - 16},
                                              {60 + (6 << 20), ramp.back()}}) {
    ArtifactSpec spec = specOf(loadWeight(offset));
    spec.weights = {{0, bytesOf(first)}, {64, {}}, {64, bytesOf(ramp)}};
    ASSERT_EQ(write(spec), "");
    EXPECT_EQ(run(load()), expected) << offset;
  }
}

TEST_F(ArtifactTest, LargeWeightsAreAlignedForHugePages) {
  ArtifactSpec spec = specOf("%address = ptrtoint ptr %weights to i64\n"
                             "%low = and i64 %address, 2097151\n"
                             "%f = uitofp i64 %low to float\n"
                             "store float %f, ptr %y");
  std::string marker = "the first weight";
  std::vector<char> bulk(4 << 20);
  spec.weights = {{0, {marker.data(), marker.size()}}, {64, bulk}};
  ASSERT_EQ(write(spec), "");
  // A huge page of the file can be mapped as one, with no padding to reach it.
  size_t offset = read("net.so").find(marker);
  EXPECT_EQ(offset, 64U << 10);
  EXPECT_EQ(run(load()), offset);
}

// Writes 5 GB, so it runs only with --gtest_also_run_disabled_tests.
TEST_F(ArtifactTest, DISABLED_WeightsPassFourGigabytes) {
  float far = 7;
  ArtifactSpec spec = specOf(loadWeight(5LL << 30));
  spec.weights = {{5LL << 30, bytesOf(far)}};
  ASSERT_EQ(write(spec), "");
  EXPECT_EQ(run(load()), 7);
}

#ifdef __x86_64__
// The same goes for this. A program's own data must stay in reach of its code.
TEST_F(ArtifactTest, DISABLED_LinkedWeightsPassTwoGigabytes) {
  float far = 7;
  ArtifactSpec spec = specOf(loadWeight(2100LL << 20));
  spec.weights = {{2100LL << 20, bytesOf(far)}};
  ASSERT_EQ(write(spec, "net.a", ArtifactKind::Static), "");
  save("main.c", R"(
    #include "net.h"
    static float x, y;
    int main(void) {
      IngotTensor in = ingot_tensor(net_describe()->inputs[0], &x, 4);
      IngotTensor out = ingot_tensor(net_describe()->outputs[0], &y, 4);
      IngotInstance *net;
      return net_create(0, &net, 0) || net_run(net, &in, 1, &out, 1, 0) || y != 7;
    })");
  for (const char *compiler : {"gcc", "clang-22 -fuse-ld=lld"}) {
    std::string command =
        formatv("cd \"$0\" && {0} main.c net.a -lm && ./a.out", compiler);
    EXPECT_EQ(sys::ExecuteAndWait("/bin/sh", {"sh", "-c", command, directory}),
              0)
        << compiler;
  }
}
#endif

TEST_F(ArtifactTest, SameInputGivesSameBytes) {
  for (StringRef target : {"x86-64-v3", "aarch64"})
    for (ArtifactKind kind : {ArtifactKind::Shared, ArtifactKind::Executable}) {
      ASSERT_EQ(write(specOf(callOnInput("expf"), target), "a", kind), "");
      ASSERT_EQ(write(specOf(callOnInput("expf"), target), "b", kind), "");
      EXPECT_TRUE(read("a") == read("b"));
    }
}

#ifdef __x86_64__
TEST_F(ArtifactTest, ChoosesTheFirstTargetThatTheCpuHas) {
  // No processor has both AVX-512 FP16 and AMD's old XOP.
  ingot::Target impossible = cantFail(ingot::Target::lookup("sapphirerapids"));
  impossible.features.emplace_back("+xop");
  ArtifactSpec spec = specOf("store float 1.0, ptr %y");
  spec.variants[0].target = &impossible;
  ASSERT_EQ(write(spec), "");
  std::string refusal = errorOf(load().create());
  EXPECT_TRUE(mentions(refusal, "lacks"));
  EXPECT_TRUE(mentions(refusal, "--target x86-64-v2"));

  spec.variants.push_back(variant("x86-64-v2", "store float 2.0, ptr %y", "b"));
  spec.variants.push_back(variant("x86-64-v2", "store float 3.0, ptr %y", "c"));
  ASSERT_EQ(write(spec), "");
  EXPECT_EQ(run(load()), 2);
}

TEST_F(ArtifactTest, RefusesToLoadAnotherArchitecture) {
  ASSERT_EQ(write(specOf("", "aarch64")), "");
  EXPECT_TRUE(mentions(loadError(), "compiled for AArch64"));
}
#endif

TEST_F(ArtifactTest, SixteenBitConversionsNeedNoOtherLibrary) {
  for (auto [type, expected] :
       {std::pair("half", 3.140625F + 1 / 512.F), {"bfloat", 3.140625F}}) {
    ASSERT_EQ(write(specOf(formatv("%a = load float, ptr %x\n"
                                   "%b = fptrunc float %a to {0}\n"
                                   "store volatile {0} %b, ptr %arena\n"
                                   "%c = load volatile {0}, ptr %arena\n"
                                   "%d = fpext {0} %c to float\n"
                                   "store float %d, ptr %y",
                                   type))),
              "");
    EXPECT_EQ(run(load(), 3.143F), expected);
  }
}

TEST_F(ArtifactTest, FlushesDenormalsOnlyDuringARun) {
  ASSERT_EQ(write(specOf("%a = load float, ptr %x\n"
                         "%b = fmul float %a, %a\n"
                         "store float %b, ptr %y")),
            "");
  volatile float tiny = 1e-20F;
  EXPECT_EQ(run(load(), tiny), 0);
  EXPECT_GT(tiny * tiny, 0);
}

TEST_F(ArtifactTest, AFailedRunReportsItsMessage) {
  ASSERT_EQ(
      write(specOf("call void @ingot_rt_fail(ptr %context, ptr @message)")),
      "");
  LoadedModel model = load();
  EXPECT_EQ(
      errorOf(cantFail(model.create()).run(cantFail(model.sampleInputs()))),
      "bad");
}

TEST_F(ArtifactTest, AFailedLinkLeavesTheOldFilesAndCanBeRepeated) {
  ASSERT_EQ(write(specOf(callOnInput("expf"))), "");
  std::string before = read("net.so");
  EXPECT_TRUE(mentions(write(specOf(callOnInput("nowhere"))), "nowhere"));
  EXPECT_TRUE(read("net.so") == before);
  EXPECT_EQ(files(), (std::vector<std::string>{"net.h", "net.so"}));
  EXPECT_EQ(write(specOf("")), "");
}

TEST_F(ArtifactTest, RefusesPathsThatItCannotOrMustNotReplace) {
  EXPECT_TRUE(mentions(write(specOf(""), "none/net.so"), "No such file"));
  EXPECT_TRUE(mentions(write(specOf(""), "net.h"), "header"));
  std::filesystem::create_directory(path("folder"));
  EXPECT_TRUE(mentions(write(specOf(""), "folder"), "not a regular file"));
}

TEST_F(ArtifactTest, LinkingLeavesTheProgramsOptionsAlone) {
  cl::opt<int> option("artifact-test-option");
  option = 7;
  EXPECT_EQ(write(specOf("")), "");
  EXPECT_EQ(option, 7);
  option.removeArgument();
}

TEST_F(ArtifactTest, AReplacedFileLoadsAsTheNewModel) {
  ASSERT_EQ(write(specOf("store float 1.0, ptr %y")), "");
  LoadedModel old = load();
  ASSERT_EQ(write(specOf("store float 2.0, ptr %y")), "");
  EXPECT_EQ(run(load()), 2);
  EXPECT_EQ(run(old), 1);
}

TEST_F(ArtifactTest, RefusesToLoadWhatIsNotAWholeLibraryOfThisVersion) {
  ASSERT_EQ(write(specOf("")), "");
  std::string whole = read("net.so");
  for (size_t size :
       {size_t{20}, size_t{100}, size_t{5000}, whole.size() - 1}) {
    save("net.so", whole.substr(0, size));
    EXPECT_TRUE(mentions(loadError(), "truncated")) << size;
  }
  whole[whole.find(StringRef("Ingot\0\0\0", 8)) + 8] = INGOT_ABI_VERSION + 1;
  save("net.so", whole);
  EXPECT_TRUE(mentions(loadError(), "newer Ingot"));
  save("net.so", "some text");
  EXPECT_TRUE(mentions(loadError(), "not a library that Ingot compiled"));
  EXPECT_TRUE(mentions(errorOf(LoadedModel::load("/proc/self/exe")),
                       "not a library that Ingot compiled"));
  ASSERT_EQ(write(specOf(""), "net.so", ArtifactKind::Executable), "");
  EXPECT_TRUE(mentions(loadError(), "--emit exe"));
}

} // namespace
