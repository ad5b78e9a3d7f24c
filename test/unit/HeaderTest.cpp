#include "Link/Parts.h"
#include "Scratch.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace ingot;
using namespace ingot::test;

namespace {

TEST(HeaderTest, MakesIdentifiersOfFileNames) {
  for (auto [text, name] : {std::pair("resnet50", "resnet50"),
                            {"my model-v1.2", "my_model_v1_2"},
                            {"3d", "model_3d"},
                            {"", "model"},
                            {"模型", "model"},
                            {"timer", "timer_model"},
                            {"pthread", "pthread_model"},
                            {"ingot_rt", "ingot_rt_model"}}) {
    EXPECT_EQ(makeInterfaceName(text), name);
    EXPECT_EQ(makeInterfaceName(name), name);
  }
}

TEST(HeaderTest, GoesBesideTheLibrary) {
  EXPECT_EQ(headerPath("a.b/net.so"), "a.b/net.h");
  EXPECT_EQ(headerPath("a.b/net"), "a.b/net.h");
}

TEST(HeaderTest, DeclaresEachFunctionWithThePrefix) {
  std::string header = generateHeader({"net", {{"x", "float32", {1, 3}}}});
  for (const InterfaceFunction &function : interfaceFunctions())
    EXPECT_TRUE(mentions(header, ("net_" + function.suffix + "(").str()));
  EXPECT_TRUE(mentions(header, "\"x\"  float32 [1, 3]"));
  EXPECT_TRUE(mentions(header, "#define NET_INPUT_COUNT 1"));
}

TEST(HeaderTest, NamesStayInsideTheFirstComment) {
  std::string plain = generateHeader({"net", {{"x", "int8", {}}}});
  for (const char *name : {"*/ int x; /*", "**//**/", "a\n#error b", "end\\",
                           "*\\\n/", "?\?/", "\"", "\xe2\x80\xae"}) {
    std::string header = generateHeader({"net", {{name, "int8", {}}}});
    auto [comment, code] = StringRef(header).drop_front().split("*/");
    EXPECT_EQ(code, StringRef(plain).split("*/").second);
    EXPECT_EQ(StringRef(header).count('\n'), StringRef(plain).count('\n'));
    EXPECT_FALSE(comment.contains("/*") || comment.contains("??")) << name;
    EXPECT_TRUE(isASCII(header));
  }
}

} // namespace
