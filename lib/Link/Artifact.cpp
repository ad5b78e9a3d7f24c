#include "ingot/Link/Artifact.h"

#include "../Runtime/Tensor.h"
#include "Parts.h"
#include "ingot/Support/PendingFile.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace ingot {

/// A run must be able to take every symbol from the inputs, and the reverse.
static Error checkSymbols(const ArtifactSpec &spec) {
  StringMap<bool> isUsed;
  for (const SymbolSpec &symbol : spec.symbols)
    if (!isUsed.try_emplace(symbol.name, false).second)
      return createStringError("two symbols are called '" + symbol.name + "'");
  for (const TensorSpec &input : spec.inputs)
    for (auto [axis, name] : enumerate(input.extentNames)) {
      if (!input.isDynamic(axis))
        continue;
      if (!isUsed.contains(name))
        return createStringError("input '" + input.name + "' has the extent '" +
                                 name + "', which is not a symbol");
      isUsed[name] = true;
    }
  for (const SymbolSpec &symbol : spec.symbols)
    if (!isUsed[symbol.name])
      return createStringError("no input has the symbol '" + symbol.name +
                               "' as an extent");
  return Error::success();
}

static Error check(const ArtifactSpec &spec) {
  if (std::string valid = makeInterfaceName(spec.name); valid != spec.name)
    return createStringError("'" + spec.name +
                             "' cannot be the prefix of C functions: use "
                             "--name " +
                             valid);
  if (spec.variants.empty())
    return createStringError("an artifact needs code for at least one target");
  const Target &first = *spec.variants.front().target;
  for (const CodeVariant &variant : spec.variants) {
    if (variant.target->gpu && spec.variants.size() > 1)
      return createStringError("target " + variant.target->name +
                               " cannot share an artifact with another: "
                               "compile an artifact for each");
    if (variant.target->gpu.has_value() != variant.device.has_value())
      return createStringError("the code for target " + variant.target->name +
                               " is for another kind of device");
    if (variant.target->triple != first.triple)
      return createStringError("targets " + first.name + " and " +
                               variant.target->name +
                               " are of different architectures: compile an "
                               "artifact for each");
  }
  for (const TensorSpec &tensor :
       concat<const TensorSpec>(spec.inputs, spec.outputs)) {
    const IngotTypeInfo *type = ingot_rt_type_named(tensor.elementType.c_str());
    if (!type)
      return createStringError("'" + tensor.name + "' has type " +
                               tensor.elementType +
                               ", which cannot be an input or an output");
    // A run checks the size of a dynamic tensor.
    if (tensor.extentNames.empty() &&
        ingot_rt_bytes(type->type, tensor.shape.data(),
                       static_cast<int32_t>(tensor.shape.size())) < 0)
      return createStringError("the shape of '" + tensor.name +
                               "' is too large");
  }
  if (Error error = checkSymbols(spec))
    return error;
  int64_t end = 0;
  for (const WeightSpec &weight : spec.weights) {
    if (weight.bytes.empty())
      continue;
    if (weight.offset < end)
      return createStringError("the weights overlap or are out of order");
    end = weight.offset + static_cast<int64_t>(weight.bytes.size());
  }
  return Error::success();
}

std::vector<StringRef> messagesOf(ArrayRef<ConstraintSpec> constraints) {
  std::vector<StringRef> messages;
  for (const ConstraintSpec &constraint : constraints)
    if (messages.empty() || messages.back() != constraint.message)
      messages.emplace_back(constraint.message);
  return messages;
}

std::string headerPath(StringRef path) {
  SmallString<128> header = path;
  sys::path::replace_extension(header, "h");
  return header.str().str();
}

static Error writeBinary(const ArtifactSpec &spec, ArtifactKind kind,
                         StringRef code, raw_ostream &out) {
  if (!isRelocatable(kind))
    return spliceWeights(code, spec, out);
  if (kind == ArtifactKind::Static)
    if (Error error = beginArchive(spec.name, objectBytes(code, spec), out))
      return error;
  return appendWeights(code, spec, out);
}

Error writeArtifact(const ArtifactSpec &spec, ArtifactKind kind,
                    StringRef path) {
  if (Error error = check(spec))
    return error;
  bool isLibrary = kind != ArtifactKind::Executable;
  if (isLibrary && headerPath(path) == path)
    return cannotWrite(path,
                       "the header goes there; end the name in .so, .a or .o");
  PendingFile binary(path), header(headerPath(path));
  if (Error error = binary.open(isRelocatable(kind) ? 0666 : 0777))
    return error;

  std::string headerText = isLibrary ? generateHeader(spec) : "";
  if (isLibrary) {
    if (Error error = header.open())
      return error;
    header.stream() << headerText;
    if (Error error = header.close())
      return error;
  }
  Expected<std::string> descriptor = generateDescriptor(spec, kind, headerText);
  if (!descriptor)
    return descriptor.takeError();
  auto code = linkCode(spec, kind, *descriptor);
  if (!code)
    return code.takeError();
  if (Error error =
          writeBinary(spec, kind, (*code)->getBuffer(), binary.stream()))
    return error;
  if (Error error = binary.close())
    return error;
  return isLibrary ? binary.commit({&header}) : binary.commit();
}

} // namespace ingot
