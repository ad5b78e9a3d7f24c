// Walks a graph's nodes in order and has each one built. Functions and
// subgraphs are imported in place, each call in a scope of its own.

#ifndef INGOT_LIB_IMPORT_GRAPHIMPORTER_H
#define INGOT_LIB_IMPORT_GRAPHIMPORTER_H

#include "Model.h"
#include "SymbolicValues.h"
#include "TensorLoader.h"
#include "ingot/Import/Registry.h"
#include "ingot/Import/SourceGraph.h"
#include "llvm/ADT/DenseSet.h"

namespace ingot::importer {

/// The names of one graph, and how its nodes are to be read.
struct Scope {
  const Opsets &opsets;
  /// The graph around a subgraph. A function sees no outer names.
  const Scope *outer = nullptr;
  /// The attributes of the call that a function's nodes refer to.
  const Attributes *arguments = nullptr;
  /// The `id` of the calling node, which goes before those of a function's own.
  std::string caller;
  /// ONNX's own bodies are not the user's nodes, and go by the caller's name.
  bool isStandardBody = false;

  llvm::StringMap<GraphValue> values;
  /// Names whose value Ingot cannot make, and why. Only a use is refused.
  llvm::StringMap<std::string> unavailable;

  const GraphValue &lookup(llvm::StringRef name) const;
};

class GraphImporter;

/// What is behind a `Node`.
struct NodeState {
  GraphImporter &importer;
  const Scope &scope;
  const NodeDef &def;
  TensorBuilder &builder;
  Attributes attributes;
  std::vector<GraphValue> inputs;
  const OpSchema *schema = nullptr;
};

/// Refuses a node that breaks its schema, and adds the default attributes.
void applySchema(NodeState &node);

class GraphImporter {
public:
  /// `builder` stands in the entry function, whose arguments have their names.
  GraphImporter(const Model &model, llvm::StringRef path,
                mlir::OpBuilder &builder, SymbolicValues &symbolic)
      : model(model), builder(builder), symbolic(symbolic), loader(path) {}

  /// Has `graph`, unless it is null, hold the nodes from now on and no others.
  void recordIn(SourceGraph *graph) {
    source = graph;
    if (source)
      source->nodes.clear();
  }

  /// Imports the main graph, whose inputs `scope` holds. A node that is refused
  /// stops only those that depend on it, so one run finds many problems.
  void importMain(Scope &scope);
  Outputs importNested(const Graph &graph, Scope scope,
                       llvm::ArrayRef<GraphValue> arguments);

  /// Whether `evaluate` has what it needs.
  static bool isConstant(Tensor tensor);
  /// The same, but it remembers, since every node of a long chain may ask.
  bool isConstantInput(Tensor tensor);
  /// The value of `tensor` at compile time. `what` names it in a refusal.
  mlir::ElementsAttr evaluate(Tensor tensor, llvm::StringRef what);
  /// A body may be imported many times, and its tensors are then shared.
  Tensor load(const std::shared_ptr<StoredTensor> &stored, TensorBuilder &b);
  TensorLoader &tensors() { return loader; }

private:
  void loadInitializers(const Graph &graph, Scope &scope);
  void importNode(const NodeDef &def, Scope &scope);
  void record(const NodeDef &def, const Scope &scope, size_t firstNested);
  Outputs build(NodeState &node, const std::string &id);
  Outputs call(const NodeState &node, const Function &function,
               const std::string &id, bool isStandard);
  const OpSchema &schemaOf(const NodeDef &def, int64_t opset);

  const Model &model;
  mlir::OpBuilder &builder;
  SymbolicValues &symbolic;
  TensorLoader loader;
  std::map<std::pair<std::string, int64_t>, std::optional<OpSchema>> schemas;
  llvm::DenseMap<mlir::Value, mlir::ElementsAttr> evaluated;
  /// Whether each value that `isConstantInput` has met is constant.
  llvm::DenseMap<mlir::Value, bool> constancy;
  std::map<std::shared_ptr<StoredTensor>, Tensor> loaded;
  std::vector<const Function *> callStack;
  /// How many subgraphs and functions are being imported.
  int64_t depth = 0;
  SourceGraph *source = nullptr;
  llvm::DenseSet<const NodeDef *> recorded;
};

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_GRAPHIMPORTER_H
