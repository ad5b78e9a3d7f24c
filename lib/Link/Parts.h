// The steps of writing an artifact, in the order that Artifact.cpp takes them.

#ifndef INGOT_LINK_PARTS_H
#define INGOT_LINK_PARTS_H

#include "ingot/Link/Artifact.h"
#include "llvm/Support/MemoryBuffer.h"

namespace ingot {

/// Where the weights go. The linker sees only a placeholder of that name.
inline constexpr llvm::StringLiteral kWeightsSection = ".ingot.weights";

/// A library exports the runtime's `ingot_rt_SUFFIX` as `NAME_SUFFIX`.
struct InterfaceFunction {
  llvm::StringLiteral suffix, result, parameters, comment;
};
llvm::ArrayRef<InterfaceFunction> interfaceFunctions();

std::string generateHeader(const ArtifactSpec &spec);

/// An object with the data that lib/Runtime/Instance.h expects of a model, the
/// placeholder for the weights, and the note that marks an artifact.
llvm::Expected<std::string> generateDescriptor(const ArtifactSpec &spec,
                                               llvm::StringRef header);

/// Links the code, the descriptor and the runtime.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
linkCode(const ArtifactSpec &spec, ArtifactKind kind,
         llvm::StringRef descriptor);

/// Writes `code` with its placeholder grown into the weights.
llvm::Error spliceWeights(llvm::StringRef code, const ArtifactSpec &spec,
                          llvm::raw_ostream &out);

int64_t weightBytes(const ArtifactSpec &spec);
/// Of the weights' start, both in the file and in memory.
int64_t weightAlignment(const ArtifactSpec &spec);

} // namespace ingot

#endif // INGOT_LINK_PARTS_H
