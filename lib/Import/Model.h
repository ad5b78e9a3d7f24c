// An ONNX model as plain data, free of protobuf and of MLIR.

#ifndef INGOT_LIB_IMPORT_MODEL_H
#define INGOT_LIB_IMPORT_MODEL_H

#include "ingot/Import/OpSchema.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <map>
#include <optional>
#include <tuple>

namespace ingot::importer {

/// An ONNX element type that Ingot computes in.
struct DataType {
  enum Kind : uint8_t { Float, BrainFloat, Signed, Unsigned };

  /// Its number in `TensorProto.DataType`.
  int code;
  llvm::StringLiteral name;
  Kind kind;
  unsigned bits;

  static llvm::ArrayRef<DataType> all();
  /// Null if Ingot does not compute in the type.
  static const DataType *find(int64_t code);
  /// Names the other types too.
  static std::string nameOf(int64_t code);
};

struct StoredTensor {
  std::string name;
  int dataType;
  std::vector<int64_t> shape;
  /// Little-endian elements, whichever field of the file held them.
  std::string bytes;
  /// If the data is in another file: `location`, `offset` and `length`.
  std::optional<std::map<std::string, std::string>> external;
  /// Whether the file holds only the elements that are not zero.
  bool isSparse = false;
};

/// What a graph says about one of its values.
struct Declaration {
  struct Dimension {
    /// Negative if the dimension is not fixed.
    int64_t extent;
    std::string name;
  };
  std::string name;
  /// "sequence", "map" and so on. Empty for a tensor.
  std::string container;
  int dataType = 0;
  std::optional<std::vector<Dimension>> shape;

  /// Such as "float32[batch, 3]".
  std::string typeName() const;
};

using Attributes = std::map<std::string, AttributeValue, std::less<>>;
/// The version of each domain. The default domain is "".
using Opsets = std::map<std::string, int64_t>;

struct NodeDef {
  std::string name, domain, op, overload;
  /// The position in the file, by which an unnamed node is known.
  int index;
  std::vector<std::string> inputs, outputs;
  Attributes attributes;
  /// Attributes that take the value of one of the enclosing function's.
  std::map<std::string, std::string> references;
  /// The names that its subgraphs read from outside. Set by `orderNodes`.
  std::vector<std::string> captures;

  /// "Conv" or "com.acme::Warp".
  std::string qualifiedOp() const;
  /// What locations and reports call it: its name, or "Conv#3".
  std::string id() const;
  /// "node 'stem' (Conv)" or "node #3 (Conv)".
  std::string label() const;
};

struct Graph {
  std::vector<Declaration> inputs, outputs, intermediates;
  std::vector<std::shared_ptr<StoredTensor>> initializers;
  std::vector<NodeDef> nodes;
};

struct Function {
  Graph body;
  Opsets opsets;
  Attributes defaults;
};

struct Model {
  int64_t irVersion;
  Opsets opsets;
  std::optional<Graph> graph;
  /// By domain, name and overload.
  std::map<std::tuple<std::string, std::string, std::string>, Function>
      functions;

  /// The model-local function that `node` calls, if there is one.
  const Function *callee(const NodeDef &node) const;
};

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_MODEL_H
