// An ONNX node, as its op's builder sees it. It has passed its schema, and has
// the schema's defaults for the attributes that it left out. An accessor that
// cannot answer refuses the node.

#ifndef INGOT_IMPORT_NODE_H
#define INGOT_IMPORT_NODE_H

#include "ingot/Import/OpSchema.h"
#include "ingot/Import/Refusal.h"
#include "ingot/Import/TensorBuilder.h"

namespace ingot::importer {

/// An ONNX sequence of a known length. It exists only while importing.
using Sequence = std::vector<Tensor>;

/// A sequence whose length or order only a run knows.
struct PackedSequence {
  /// The elements, stacked along a new axis 0. If they differ along `axis`,
  /// they are instead joined along it, and it is moved to the front.
  Tensor data;
  /// Only if they differ: where each ends along axis 0 of `data`.
  Tensor ends;
  int64_t axis = 0;

  Dim length() const { return (ends ? ends : data).dim(0); }
};

/// An ONNX optional that may be empty. One that cannot be is just its element.
struct Optional {
  /// 1 or 0.
  Dim isPresent;
  /// A null tensor if it is empty in every run.
  std::variant<Tensor, Sequence, PackedSequence> element;
};

/// What a name in a graph stands for. A skipped input is a null tensor.
using GraphValue = std::variant<Tensor, Sequence, PackedSequence, Optional>;
/// "a tensor", "a sequence" or "an optional".
llvm::StringRef kindOf(const GraphValue &value);

/// What a builder returns: the node's outputs, or the first few of them.
struct Outputs : std::vector<GraphValue> {
  using vector::vector;
  Outputs(Tensor only) : vector{only} {}
};

struct NodeState;

class Node {
public:
  explicit Node(const NodeState &state) : state(state) {}

  /// The version of the op's domain that the model imports.
  int64_t opset() const;

  size_t numInputs() const;
  bool hasInput(size_t index) const;
  const GraphValue &value(size_t index) const;
  Tensor input(size_t index) const;
  std::vector<Tensor> inputs() const;
  /// For messages, such as "input 'axes'" or "input 'conv1.bias' (B)".
  std::string describeInput(size_t index) const;

  size_t numOutputs() const;
  bool hasOutput(size_t index) const;

  /// Whether an input's elements are the same in every run.
  bool isConstant(size_t index) const;
  /// The elements of an input that must be known at compile time. If they are
  /// not, the refusal names the model's input to `--bind`.
  Ints constantInts(size_t index) const;
  std::vector<double> constantFloats(size_t index) const;
  /// The same, of an input that has one element.
  int64_t constantInt(size_t index) const;
  double constantFloat(size_t index) const;
  /// The same, of a tensor that the builder or a subgraph made.
  mlir::ElementsAttr evaluate(Tensor tensor, llvm::StringRef what) const;
  /// A list that older opsets give as an attribute and newer ones as an input.
  std::optional<Ints> intsFrom(llvm::StringRef attribute, size_t index) const;

  /// The elements of an input that may also follow from the inputs' shapes. Any
  /// that depend on data become late symbols, and must not be negative.
  Shape dims(size_t index) const;
  /// The same, of an input that has one element.
  Dim dim(size_t index) const;
  /// Nothing, if `dims` would need a late symbol.
  std::optional<Shape> knownDims(size_t index) const;

  bool has(llvm::StringRef attribute) const;
  int64_t getInt(llvm::StringRef attribute,
                 std::optional<int64_t> fallback = {}) const;
  double getFloat(llvm::StringRef attribute,
                  std::optional<double> fallback = {}) const;
  llvm::StringRef getString(llvm::StringRef attribute) const;
  llvm::ArrayRef<int64_t> getInts(llvm::StringRef attribute) const;
  llvm::ArrayRef<float> getFloats(llvm::StringRef attribute) const;
  llvm::ArrayRef<std::string> getStrings(llvm::StringRef attribute) const;
  Tensor getTensor(llvm::StringRef attribute) const;
  /// A string that must be one of `choices`, and is the first if absent.
  llvm::StringRef getChoice(llvm::StringRef attribute,
                            llvm::ArrayRef<llvm::StringRef> choices) const;

  /// Imports the graph in an attribute here, once, and returns its outputs.
  Outputs inlineGraph(llvm::StringRef attribute,
                      llvm::ArrayRef<GraphValue> arguments) const;

private:
  const NodeState &state;
};

/// Counts a negative axis from the end. Refuses one that `rank` lacks.
int64_t normalizeAxis(int64_t axis, int64_t rank);
/// The same for each, in the order given. Refuses a repeat.
Ints normalizeAxes(llvm::ArrayRef<int64_t> axes, int64_t rank);
/// The axes from `first` up to, but without, `end`.
Ints axisRange(int64_t first, int64_t end);

} // namespace ingot::importer

#endif // INGOT_IMPORT_NODE_H
