// Adds an op the way that a plugin does, through the public headers alone.

#include "Scratch.h"
#include "ingot/Import/Import.h"
#include "ingot/Import/Registry.h"
#include "ingot/Support/Location.h"

using namespace mlir;
using namespace ingot::importer;
using ingot::test::mentions;

namespace {

class OpRegistryTest : public ingot::test::ScratchTest {
protected:
  static void SetUpTestSuite() {
    OpRegistry::global().add(
        "com.acme", "Pick",
        {.attributes = {{"count", AttributeKind::Int, /*required=*/true},
                        {"start", AttributeKind::Int, false, int64_t(1)}}},
        [](const Node &node, TensorBuilder &b) {
          if (node.getInt("count") == 0)
            refuse("nothing to pick from {0}", node.describeInput(0));
          return b.slice(node.input(0), 0, node.getInt("start"),
                         node.getInt("count"));
        });
  }

  /// The IR of a graph of one node, or else the error.
  std::string import(const std::string &node) {
    save("m.onnxtxt", "<ir_version: 8, opset_import: [\"com.acme\" : 1]>"
                      "g (uint8[5] x) => (uint8[] y) { [p] y = com.acme." +
                          node + " }");
    MLIRContext context(MLIRContext::Threading::DISABLED);
    std::string text;
    ScopedDiagnosticHandler handler(&context, [&](Diagnostic &error) {
      EXPECT_EQ(ingot::nodeNames(error.getLocation()),
                std::vector<std::string>{"p"});
      text += error.str();
    });
    if (auto module = ingot::importOnnx(path("m.onnxtxt"), {}, context))
      llvm::raw_string_ostream(text) << *module;
    return text;
  }
};

TEST_F(OpRegistryTest, BuildsWithTheSchemasDefaults) {
  std::string ir = import("Pick<count = 2>(x)");
  EXPECT_TRUE(mentions(ir, "starts [1] sizes [2]"));
  EXPECT_TRUE(mentions(ir, "{ingot.name = \"y\", ingot.unsigned}"));
}

TEST_F(OpRegistryTest, ChecksTheSchemaFirst) {
  EXPECT_TRUE(mentions(import("Pick(x)"), "attribute 'count' is missing"));
  EXPECT_TRUE(mentions(import("Pick<count = 2>(x, x)"), "it has 2 inputs"));
  EXPECT_TRUE(mentions(import("Pick<count = 2, by = 1>(x)"), "attribute 'by'"));
}

TEST_F(OpRegistryTest, NamesTheNodeInARefusal) {
  EXPECT_EQ(import("Pick<count = 0>(x)"),
            "node 'p' (com.acme::Pick): nothing to pick from input 'x'");
}

TEST_F(OpRegistryTest, NamesTheNodeWhereInferenceFails) {
  EXPECT_TRUE(
      import("Pick<count = 5>(x)").starts_with("node 'p' (com.acme::Pick): "));
}

} // namespace
