// The ONNX ops that the importer knows. A plugin adds its own the way that the
// built-in ones are added:
//
//   OpRegistry::global().add(
//       "com.acme", "Scale",
//       {.attributes = {{"by", AttributeKind::Float, /*required=*/true}}},
//       [](const Node &node, TensorBuilder &b) {
//         double by = node.getFloat("by");
//         return b.map(node.input(0), [&](Scalar x) { return x * by; });
//       });

#ifndef INGOT_IMPORT_REGISTRY_H
#define INGOT_IMPORT_REGISTRY_H

#include "ingot/Import/Node.h"

#include <functional>
#include <map>

namespace ingot::importer {

using BuildFunction = std::function<Outputs(const Node &, TensorBuilder &)>;

class OpRegistry {
public:
  struct Entry {
    /// If empty, the op is expanded into the body that ONNX defines it by.
    BuildFunction build;
    /// If absent, ONNX's own schema for the model's opset applies.
    std::optional<OpSchema> schema;
  };

  /// Starts with the built-in ops. Add to it before any import begins; a later
  /// entry replaces an earlier one.
  static OpRegistry &global();

  /// A standard op of the default domain.
  void add(llvm::StringRef op, BuildFunction build);
  /// A standard op for which ONNX's function body serves.
  void addExpansion(llvm::StringRef op) { add(op, nullptr); }
  /// An op that ONNX does not define.
  void add(llvm::StringRef domain, llvm::StringRef op, OpSchema schema,
           BuildFunction build);

  const Entry *find(llvm::StringRef domain, llvm::StringRef op) const;

private:
  /// By domain and op. The default domain is "".
  std::map<std::pair<std::string, std::string>, Entry> table;
};

} // namespace ingot::importer

#endif // INGOT_IMPORT_REGISTRY_H
