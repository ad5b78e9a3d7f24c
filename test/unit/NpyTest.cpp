#include "Runtime/Program/Files.h"
#include "Scratch.h"
#include "ingot/Link/Array.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace llvm;
using namespace ingot;
using namespace ingot::test;
using namespace std::string_literals;

namespace {

std::string npy(const std::string &type, const std::string &shape,
                const std::string &data, const std::string &fortran = "False",
                char version = 1) {
  std::string header = "{'descr': " + type + ", 'fortran_order': " + fortran +
                       ", 'shape': " + shape + ", }\n";
  return "\x93NUMPY"s + version + '\0' + static_cast<char>(header.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + header + data;
}

class NpyTest : public ScratchTest {
protected:
  Expected<Array> parse(const std::string &contents) {
    save("x.npy", contents);
    return readNpy(path("x.npy"));
  }

  std::string dataOf(const std::string &contents) {
    Array array = cantFail(parse(contents));
    return {array.bytes().begin(), array.bytes().end()};
  }
};

TEST_F(NpyTest, EveryTypeAndShapeComesBack) {
  for (StringRef type :
       {"float64", "float32", "float16", "bfloat16", "int64", "int32", "int16",
        "int8", "uint64", "uint32", "uint16", "uint8", "bool"})
    for (const auto &shape :
         std::vector<std::vector<int64_t>>{{}, {3}, {2, 0, 5}, {2, 1, 3}}) {
      Array written = cantFail(Array::zeros(type, shape));
      for (auto [i, byte] : enumerate(written.bytes()))
        byte = static_cast<char>(i % 2);
      ASSERT_EQ(toString(writeNpy(path("x.npy"), written)), "");
      Array back = cantFail(readNpy(path("x.npy")));
      EXPECT_EQ(back.elementType(), type);
      EXPECT_EQ(back.shape().vec(), shape);
      EXPECT_EQ(back.bytes().vec(), written.bytes().vec());
      EXPECT_EQ((read("x.npy").size() - back.bytes().size()) % 64, 0U);
    }
  EXPECT_EQ(files(), std::vector<std::string>{"x.npy"});
}

TEST_F(NpyTest, AcceptsEachVersionAndSpelling) {
  for (char version = 1; version <= 3; ++version)
    EXPECT_EQ(dataOf(npy("'|u1'", "(2,)", "ab", "False", version)), "ab");
  EXPECT_EQ(dataOf(npy("\"u1\"", "( 1L , 2L )", "ab")), "ab");
}

TEST_F(NpyTest, ConvertsToNativeCOrder) {
  EXPECT_EQ(dataOf(npy("'>i4'", "(2,)", "abcdefgh")), "dcbahgfe");
  EXPECT_EQ(dataOf(npy("'|u1'", "(2, 3, 2)", "abcdefghijkl", "True")),
            "agciekbhdjfl");
  EXPECT_EQ(dataOf(npy("'>i2'", "(2, 2)", "aAbBcCdD", "True")), "AaCcBbDd");
  EXPECT_EQ(dataOf(npy("'<f4'", "(2, 0)", "", "True")), "");
}

TEST_F(NpyTest, RefusesEveryTruncation) {
  std::string whole = npy("'<f4'", "(2,)", "abcdefgh");
  for (size_t size = 1; size < whole.size(); ++size)
    EXPECT_TRUE(mentions(errorOf(parse(whole.substr(0, size))), "truncated"));
  // The size is checked before it is allocated.
  EXPECT_TRUE(mentions(errorOf(parse(npy("'<f4'", "(1000000000000000,)", ""))),
                       "truncated"));
}

TEST_F(NpyTest, SaysWhatElseAFileIs) {
  for (const auto &[contents, what] :
       std::vector<std::pair<std::string, StringRef>>{
           {"", "empty"},
           {"PK\3\4 and so on", ".npz"},
           {"\x89PNG\r\n", "PNG"},
           {"\xff\xd8\xff\xe0", "JPEG"},
           {"\x08\x01\x10\x01", ".pb"},
           {"1.0, 2.0", "not a .npy file"},
           {npy("'|O'", "(1,)", "\x80\x04"), "pickled"},
           {npy("'<U3'", "(1,)", ""), "strings"},
           {npy("'<c8'", "(1,)", ""), "complex"},
           {npy("'<f16'", "(1,)", ""), "<f16"},
           {npy("[('shape', '<f4')]", "(1,)", ""), "structured"},
           {npy("''", "(1,)", ""), "corrupt"},
           {npy("'<f4'", "(-1,)", ""), "corrupt"},
           {npy("'<f4'", "(1 2)", ""), "corrupt"},
           {npy("'<f4'", "(4294967296, 4294967296)", ""), "too large"},
           {npy("'<f4'", "()", "abcd", "Maybe"), "corrupt"},
           {npy("'<f4'", "()", "abcd", "False", 4), "version is 4"}}) {
    std::string message = errorOf(parse(contents));
    EXPECT_TRUE(mentions(message, what));
    EXPECT_TRUE(mentions(message, path("x.npy")));
  }
  EXPECT_TRUE(mentions(errorOf(readNpy(path("none.npy"))), "No such file"));
  EXPECT_TRUE(mentions(errorOf(readNpy(directory)), "Is a directory"));
}

std::vector<std::string> pathsFor(ArrayRef<std::string> names) {
  auto infos = map_to_vector(names, [](const std::string &name) {
    return IngotTensorInfo{name.c_str()};
  });
  auto pointers = to_vector(make_pointer_range(infos));
  IngotModelInfo model = {};
  model.output_count = names.size();
  model.outputs = pointers.data();
  std::unique_ptr<const char *[], FreeDeleter> paths(
      ingot_rt_output_paths(&model, "out"));
  return {paths.get(), paths.get() + names.size()};
}

TEST(OutputPathTest, StaysInTheDirectory) {
  EXPECT_EQ(pathsFor({"logits", "../up", "/head/Gemm:0", "-rf", "", "größe"}),
            (std::vector<std::string>{"out/logits.npy", "out/_._up.npy",
                                      "out/_head_Gemm_0.npy", "out/_rf.npy",
                                      "out/_.npy", "out/größe.npy"}));
}

TEST(OutputPathTest, IsDistinctAndFavoursSafeNames) {
  EXPECT_EQ(pathsFor({"a/b", "a_b", "a_b_2", "a:b"}),
            (std::vector<std::string>{"out/a_b_3.npy", "out/a_b.npy",
                                      "out/a_b_2.npy", "out/a_b_4.npy"}));
  std::string stem(199, 'x');
  EXPECT_EQ(pathsFor({stem + "é1", stem + "é2"}),
            (std::vector<std::string>{"out/" + stem + ".npy",
                                      "out/" + stem + "_2.npy"}));
}

} // namespace
