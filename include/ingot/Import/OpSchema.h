// What a node must look like before its op's builder sees it.

#ifndef INGOT_IMPORT_OPSCHEMA_H
#define INGOT_IMPORT_OPSCHEMA_H

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace ingot::importer {

struct Graph;
struct StoredTensor;

/// `Other` stands for the kinds that no builder can read.
enum class AttributeKind : uint8_t {
  Other,
  Int,
  Float,
  String,
  Ints,
  Floats,
  Strings,
  Tensor,
  Graph
};

/// The alternatives are in the order of `AttributeKind`.
using AttributeValue =
    std::variant<std::monostate, int64_t, float, std::string,
                 std::vector<int64_t>, std::vector<float>,
                 std::vector<std::string>, std::shared_ptr<StoredTensor>,
                 std::shared_ptr<Graph>>;

struct AttributeSchema {
  std::string name;
  AttributeKind kind;
  bool required = false;
  /// What a node that leaves the attribute out gets, if anything.
  AttributeValue fallback;
};

struct InputSchema {
  std::string name;
  /// Such as "float32" or "uint8". None admits every type.
  std::vector<std::string> types;
  /// Inputs that share a group must have the same element type.
  std::string typeGroup;
};

struct OpSchema {
  int minInputs = 1, maxInputs = 1;
  int minOutputs = 1, maxOutputs = 1;
  std::vector<AttributeSchema> attributes;
  /// May be empty. The last entry also describes the inputs after it.
  std::vector<InputSchema> inputs;
};

} // namespace ingot::importer

#endif // INGOT_IMPORT_OPSCHEMA_H
