#include "ingot/Link/Artifact.h"

#include "../Runtime/Tensor.h"
#include "Parts.h"
#include "ingot/Support/PendingFile.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace ingot {

static Error check(const ArtifactSpec &spec) {
  if (std::string valid = makeInterfaceName(spec.name); valid != spec.name)
    return createStringError("'" + spec.name +
                             "' cannot be the prefix of C functions: use "
                             "--name " +
                             valid);
  if (spec.variants.empty())
    return createStringError("an artifact needs code for at least one target");
  const Target &first = *spec.variants.front().target;
  for (const CodeVariant &variant : spec.variants)
    if (variant.target->triple != first.triple)
      return createStringError("targets " + first.name + " and " +
                               variant.target->name +
                               " are of different architectures: compile an "
                               "artifact for each");
  for (const TensorSpec &tensor :
       concat<const TensorSpec>(spec.inputs, spec.outputs)) {
    const IngotTypeInfo *type = ingot_rt_type_named(tensor.elementType.c_str());
    if (!type)
      return createStringError("'" + tensor.name + "' has type " +
                               tensor.elementType +
                               ", which cannot be an input or an output");
    if (ingot_rt_bytes(type->type, tensor.shape.data(),
                       static_cast<int32_t>(tensor.shape.size())) < 0)
      return createStringError("the shape of '" + tensor.name +
                               "' is not static, or is too large");
  }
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

std::string headerPath(StringRef path) {
  SmallString<128> header = path;
  sys::path::replace_extension(header, "h");
  return header.str().str();
}

Error writeArtifact(const ArtifactSpec &spec, ArtifactKind kind,
                    StringRef path) {
  if (Error error = check(spec))
    return error;
  bool isLibrary = kind == ArtifactKind::Shared;
  if (isLibrary && headerPath(path) == path)
    return cannotWrite(path, "the header goes there; end the name in .so");
  PendingFile binary(path), header(headerPath(path));
  if (Error error = binary.open(0777))
    return error;

  std::string headerText = isLibrary ? generateHeader(spec) : "";
  if (isLibrary) {
    if (Error error = header.open())
      return error;
    header.stream() << headerText;
    if (Error error = header.close())
      return error;
  }
  Expected<std::string> descriptor = generateDescriptor(spec, headerText);
  if (!descriptor)
    return descriptor.takeError();
  auto code = linkCode(spec, kind, *descriptor);
  if (!code)
    return code.takeError();
  if (Error error = spliceWeights((*code)->getBuffer(), spec, binary.stream()))
    return error;
  if (Error error = binary.close())
    return error;
  if (Error error = binary.commit())
    return error;
  return isLibrary ? header.commit() : Error::success();
}

} // namespace ingot
