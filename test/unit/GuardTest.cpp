// Code that strays on purpose, under INGOT_GUARD_PAGES.

#include "Objects.h"
#include "Scratch.h"
#include "ingot/Link/Artifact.h"
#include "ingot/Link/Loader.h"

#include <csignal>
#include <thread>

using namespace llvm;
using namespace ingot;
using namespace ingot::test;

namespace {

enum Buffer : uint8_t { Input, Output, Weights, Arena, Pool, Scratch, Null };
enum Access : uint8_t { Read, Write };
/// Who makes the access. A worker's is the last task, which the first awaits.
enum Maker : uint8_t { Entry, Worker };

/// `order` is a buffer, an offset, an access and a maker. A read goes to y[0].
constexpr StringLiteral kStray = R"(
declare ptr @ingot_rt_pooled(ptr, i64, i64, i64, ptr)
declare void @ingot_rt_parallel_for(ptr, ptr, ptr, i64)

define internal void @access(ptr %order, ptr %table) {
  %fields = load <3 x i64>, ptr %order, align 8
  %buffer = extractelement <3 x i64> %fields, i32 0
  %offset = extractelement <3 x i64> %fields, i32 1
  %access = extractelement <3 x i64> %fields, i32 2
  %row = getelementptr ptr, ptr %table, i64 %buffer
  %base = load ptr, ptr %row
  %at = getelementptr i8, ptr %base, i64 %offset
  %writes = trunc i64 %access to i1
  br i1 %writes, label %write, label %read
write:
  store i8 1, ptr %at
  ret void
read:
  %byte = load i8, ptr %at
  %second = getelementptr ptr, ptr %table, i64 1
  %y = load ptr, ptr %second
  store i8 %byte, ptr %y
  ret void
}

define internal void @task(ptr %table, i64 %index, ptr %scratch) {
  %begun = getelementptr ptr, ptr %table, i64 7
  %isLast = trunc i64 %index to i1
  br i1 %isLast, label %last, label %wait
wait:
  %flag = load atomic i64, ptr %begun seq_cst, align 8
  %done = trunc i64 %flag to i1
  br i1 %done, label %end, label %wait
last:
  store atomic i64 1, ptr %begun seq_cst, align 8
  %row = getelementptr ptr, ptr %table, i64 5
  store ptr %scratch, ptr %row
  %orderRow = getelementptr ptr, ptr %table, i64 8
  %order = load ptr, ptr %orderRow
  call void @access(ptr %order, ptr %table)
  br label %end
end:
  ret void
}

define void @ingot_entry(ptr %context, ptr %buffers, ptr %arena, ptr %weights) {
  %given = load [3 x ptr], ptr %buffers
  %order = extractvalue [3 x ptr] %given, 0
  %x = extractvalue [3 x ptr] %given, 1
  %y = extractvalue [3 x ptr] %given, 2
  %pool = call ptr @ingot_rt_pooled(ptr %context, i64 0, i64 256, i64 0, ptr null)
  %a = insertvalue [9 x ptr] zeroinitializer, ptr %x, 0
  %b = insertvalue [9 x ptr] %a, ptr %y, 1
  %c = insertvalue [9 x ptr] %b, ptr %weights, 2
  %d = insertvalue [9 x ptr] %c, ptr %arena, 3
  %e = insertvalue [9 x ptr] %d, ptr %pool, 4
  %f = insertvalue [9 x ptr] %e, ptr %order, 8
  %table = alloca [9 x ptr]
  store [9 x ptr] %f, ptr %table
  %field = getelementptr i64, ptr %order, i64 3
  %maker = load i64, ptr %field
  %inLoop = trunc i64 %maker to i1
  br i1 %inLoop, label %loop, label %here
loop:
  call void @ingot_rt_parallel_for(ptr %context, ptr @task, ptr %table, i64 2)
  ret void
here:
  call void @access(ptr %order, ptr %table)
  ret void
}
)";

struct Region {
  Buffer buffer;
  std::string name;
  int64_t bytes;
};

class GuardTest : public ScratchTest {
protected:
  void SetUp() override {
    ScratchTest::SetUp();
    const ingot::Target &target = cantFail(ingot::Target::lookup("host"));
    ArtifactSpec spec{
        "net",
        {{"order", "int64", {4}}, {"x", "uint8", {5}}},
        {{"y", "uint8", {3}}},
        {},
        {{&target, {compileIr(target, kStray)}, "ingot_entry", 128, 192}}};
    std::vector<char> weights(64, 7);
    spec.weights = {{0, weights}};
    cantFail(writeArtifact(spec, ArtifactKind::Shared, path("net.so")));
  }

  void TearDown() override {
    unsetenv("INGOT_GUARD_PAGES");
    ScratchTest::TearDown();
  }

  Expected<Instance> create(const char *mode, StringRef file = "net.so") {
    setenv("INGOT_GUARD_PAGES", mode, 1);
    return cantFail(LoadedModel::load(path(file))).create(2);
  }

  /// Returns the message of a failure, or else y[0] as a number.
  static std::string run(Instance &instance, Buffer buffer, int64_t offset,
                         Access access = Read, Maker maker = Worker) {
    std::vector<Array> inputs;
    inputs.push_back(cantFail(Array::zeros("int64", {4})));
    inputs.push_back(cantFail(Array::zeros("uint8", {5})));
    std::array<int64_t, 4> order = {buffer, offset, access, maker};
    memcpy(inputs[0].bytes().data(), order.data(), sizeof order);
    Expected<std::vector<Array>> outputs = instance.run(inputs);
    if (!outputs)
      return toString(outputs.takeError());
    return std::to_string(static_cast<uint8_t>(outputs->front().bytes()[0]));
  }
};

TEST_F(GuardTest, NamesEachRegionThatIsMissedByOneByte) {
  Instance instance = cantFail(create("1"));
  for (const auto &[buffer, name, bytes] :
       {Region{Input, "input 'x'", 5}, Region{Output, "output 'y'", 3},
        Region{Weights, "the weights", 64}, Region{Arena, "the arena", 128},
        Region{Pool, "a slot of the pool", 256},
        Region{Scratch, "a thread's scratch", 192}})
    for (Maker maker : {Entry, Worker})
      for (Access access : {Read, Write}) {
        if (buffer == Scratch && maker == Entry)
          continue;
        std::string size = std::to_string(bytes);
        EXPECT_TRUE(mentions(run(instance, buffer, bytes, access, maker),
                             ("past the end of " + Twine(name) + ", at byte " +
                              size + " of " + size)
                                 .str()));
        EXPECT_TRUE(mentions(run(instance, buffer, -1, access, maker),
                             "before the start of " + name + ", at byte -1"));
        for (int64_t inside : {int64_t{0}, bytes - 1})
          EXPECT_FALSE(
              mentions(run(instance, buffer, inside, Read, maker), "guard"));
      }
}

TEST_F(GuardTest, InputsAndWeightsAreReadOnly) {
  Instance instance = cantFail(create("1"));
  EXPECT_TRUE(mentions(run(instance, Input, 2, Write),
                       "wrote to input 'x', which is read-only, at byte 2"));
  EXPECT_TRUE(
      mentions(run(instance, Weights, 0, Write), "wrote to the weights"));
  EXPECT_EQ(run(instance, Weights, 0), "7");
}

TEST_F(GuardTest, MemoryThatThisRunHasNotWrittenIsPoisoned) {
  Instance instance = cantFail(create("1"));
  for (Buffer buffer : {Output, Arena, Pool, Scratch}) {
    run(instance, buffer, 1, Write);
    EXPECT_EQ(run(instance, buffer, 1), "255");
  }
}

TEST_F(GuardTest, OneSideCanBeChosen) {
  Instance start = cantFail(create("start")), end = cantFail(create("end"));
  EXPECT_TRUE(mentions(run(start, Input, -1), "before the start"));
  EXPECT_EQ(run(start, Input, 5), "255");
  EXPECT_TRUE(mentions(run(end, Input, 5), "past the end"));
  EXPECT_EQ(run(end, Input, -1), "255");
  EXPECT_TRUE(mentions(run(end, Null, 8), "address 0x8, which is near none"));
  EXPECT_TRUE(mentions(errorOf(create("yes")), "'end', but is 'yes'"));
}

TEST_F(GuardTest, LibrariesThatFaultAtOnceLeaveTheProgramsHandler) {
  std::filesystem::copy_file(path("net.so"), path("other.so"));
  auto *ours = +[](int) { abort(); };
  auto *before = signal(SIGSEGV, ours);
  std::vector<Instance> instances;
  for (StringRef file : {"net.so", "net.so", "other.so", "other.so"})
    instances.push_back(cantFail(create("1", file)));
  std::vector<std::thread> threads;
  threads.reserve(instances.size());
  for (Instance &instance : instances)
    threads.emplace_back([&] {
      for (int i = 0; i < 100; ++i)
        EXPECT_TRUE(mentions(run(instance, Arena, 128, Write, Entry), "arena"));
    });
  for (std::thread &thread : threads)
    thread.join();
  EXPECT_EQ(signal(SIGSEGV, before), ours);
}

} // namespace
