#include "Model.h"

#include "Onnx/Bridge.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <array>

using namespace llvm;

namespace ingot::importer {

ArrayRef<DataType> DataType::all() {
  static constexpr auto types = std::to_array<DataType>({
      {1, "float32", Float, 32},
      {2, "uint8", Unsigned, 8},
      {3, "int8", Signed, 8},
      {4, "uint16", Unsigned, 16},
      {5, "int16", Signed, 16},
      {6, "int32", Signed, 32},
      {7, "int64", Signed, 64},
      {9, "bool", Unsigned, 1},
      {10, "float16", Float, 16},
      {11, "float64", Float, 64},
      {12, "uint32", Unsigned, 32},
      {13, "uint64", Unsigned, 64},
      {16, "bfloat16", BrainFloat, 16},
  });
  return types;
}

const DataType *DataType::find(int64_t code) {
  for (const DataType &type : all())
    if (type.code == code)
      return &type;
  return nullptr;
}

std::string DataType::nameOf(int64_t code) {
  const DataType *type = find(code);
  return type ? type->name.str() : standardTypeName(code);
}

std::string Declaration::typeName() const {
  if (!container.empty())
    return container;
  if (!shape)
    return DataType::nameOf(dataType) + "[...]";
  auto text = [](const Dimension &dim) {
    if (dim.extent >= 0)
      return std::to_string(dim.extent);
    return dim.name.empty() ? "?" : dim.name;
  };
  return DataType::nameOf(dataType) + "[" +
         join(map_range(*shape, text), ", ") + "]";
}

std::string NodeDef::qualifiedOp() const {
  return domain.empty() ? op : domain + "::" + op;
}

std::string NodeDef::id() const {
  return name.empty() ? op + "#" + std::to_string(index) : name;
}

std::string NodeDef::label() const {
  if (name.empty())
    return formatv("node #{0} ({1})", index, qualifiedOp());
  return formatv("node '{0}' ({1})", name, qualifiedOp());
}

const Function *Model::callee(const NodeDef &node) const {
  auto found = functions.find({node.domain, node.op, node.overload});
  return found == functions.end() ? nullptr : &found->second;
}

} // namespace ingot::importer
