#include "Json.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
namespace json = llvm::json;

namespace ingot {

json::Value text(const std::string &bytes) {
  return json::isUTF8(bytes) ? bytes : json::fixUTF8(bytes);
}

json::Value texts(ArrayRef<std::string> list) {
  return json::Array(llvm::map_range(list, text));
}

Attribute toAttribute(const json::Value &value, Builder &builder) {
  if (const json::Object *object = value.getAsObject()) {
    NamedAttrList fields;
    for (const auto &[key, field] : *object)
      fields.append(key, toAttribute(field, builder));
    return fields.getDictionary(builder.getContext());
  }
  if (const json::Array *array = value.getAsArray())
    return builder.getArrayAttr(
        llvm::map_to_vector(*array, [&](const json::Value &element) {
          return toAttribute(element, builder);
        }));
  if (std::optional<StringRef> string = value.getAsString())
    return builder.getStringAttr(*string);
  if (std::optional<bool> flag = value.getAsBoolean())
    return builder.getBoolAttr(*flag);
  return builder.getI64IntegerAttr(value.getAsInteger().value_or(0));
}

json::Value fromAttribute(Attribute attr) {
  return llvm::TypeSwitch<Attribute, json::Value>(attr)
      .Case([](DictionaryAttr fields) {
        json::Object object;
        for (NamedAttribute field : fields)
          if (json::isUTF8(field.getName()))
            object[field.getName().str()] = fromAttribute(field.getValue());
        return object;
      })
      .Case([](ArrayAttr array) {
        return json::Array(llvm::map_range(array, fromAttribute));
      })
      .Case([](StringAttr string) { return text(string.str()); })
      .Case([](BoolAttr flag) { return flag.getValue(); })
      .Case([](IntegerAttr integer) {
        return integer.getValue().sextOrTrunc(64).getSExtValue();
      })
      .Case([](FloatAttr number) -> json::Value {
        if (!number.getValue().isFinite())
          return nullptr;
        return number.getValueAsDouble();
      })
      .Default([](Attribute) { return nullptr; });
}

} // namespace ingot
