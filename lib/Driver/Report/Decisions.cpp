// Collects the notes that the passes left about transposes and convolutions.

#include "Details.h"
#include "Json.h"
#include "ingot/Dialect/Ingot/IR/Dialect.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Support/Constant.h"
#include "ingot/Support/Location.h"
#include "ingot/Support/Notes.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
namespace json = llvm::json;

namespace ingot {

/// One object for each note of `kind`, with its `nodes`, the `kernels` that
/// have it, and what `describe` adds for the first of those.
static json::Array
collect(func::FuncOp entry, StringRef kind,
        function_ref<void(json::Object &, const Note &, Location)> describe) {
  SymbolTable symbols(entry->getParentOp());
  llvm::MapVector<Attribute, json::Object> found;
  int64_t number = -1;
  entry.walk([&](func::CallOp call) {
    ++number;
    // A copy has the location of the op whose result it moves.
    auto algorithm = symbols.lookup(call.getCallee())
                         ->getAttrOfType<StringAttr>(kAlgorithmAttr);
    if (algorithm && algorithm == "copy")
      return;
    for (const Note &note : notesOf(call.getLoc(), kind)) {
      json::Object &fields = found[note.about];
      if (fields.empty()) {
        fields["nodes"] = texts(nodeNames(note.about));
        fields["kernels"] = json::Array();
        describe(fields, note, call.getLoc());
      }
      fields.getArray("kernels")->push_back(number);
    }
  });
  json::Array list;
  for (json::Object &fields : llvm::make_second_range(found))
    list.push_back(std::move(fields));
  return list;
}

static void copyField(json::Object &fields, const Note &note, StringRef name) {
  if (Attribute value = note.fields.get(name))
    fields[name] = fromAttribute(value);
}

static void describeTranspose(json::Object &fields, const Note &note,
                              Location kernel) {
  copyField(fields, note, "permutation");
  copyField(fields, note, "reasons");
  if (auto type = note.fields.getAs<TypeAttr>("type");
      type && hasKnownShape(type.getValue())) {
    Type element = cast<ShapedType>(type.getValue()).getElementType();
    Shape shape = shapeOf(type.getValue());
    fields["type"] = text(typeName(element, shape));
    fields["bytes"] = (product(shape) * elementBytes(element)).typical();
  }
  fields["absorbed"] = true;
  for (const Note &unfused : notesOf(kernel, kUnfusedNote)) {
    auto isThis = [&](const Note &inner) { return inner.about == note.about; };
    if (llvm::any_of(notesOf(unfused.about, kTransposeNote), isThis)) {
      fields["absorbed"] = false;
      fields["unfused"] = fromAttribute(unfused.fields.get("reasons"));
    }
  }
}

json::Value describeTransposes(func::FuncOp entry) {
  return collect(entry, kTransposeNote, describeTranspose);
}

json::Value describeConvolutions(func::FuncOp entry) {
  return collect(
      entry, kConvNote, [](json::Object &fields, const Note &note, Location) {
        for (StringRef name : {"algorithm", "problem", "alternatives"})
          copyField(fields, note, name);
      });
}

} // namespace ingot
