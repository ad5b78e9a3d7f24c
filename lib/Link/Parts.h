// The steps of writing an artifact, in the order that Artifact.cpp takes them.

#ifndef INGOT_LINK_PARTS_H
#define INGOT_LINK_PARTS_H

#include "ingot/Link/Artifact.h"
#include "llvm/Support/MemoryBuffer.h"

namespace ingot {

/// Where the weights go. The linker sees only a placeholder of that name.
inline constexpr llvm::StringLiteral kWeightsSection = ".ingot.weights";
/// Its name in an object. Linkers put `.lrodata.*` outside of the 2 GiB that
/// x86-64 code reaches.
inline constexpr llvm::StringLiteral kLargeWeightsSection = ".lrodata.ingot";

/// Whether the user's linker finishes the job.
inline bool isRelocatable(ArtifactKind kind) {
  return kind == ArtifactKind::Static || kind == ArtifactKind::Object;
}

/// A library exports the runtime's `ingot_rt_SUFFIX` as `NAME_SUFFIX`.
struct InterfaceFunction {
  llvm::StringLiteral suffix, result, parameters, comment;
};
llvm::ArrayRef<InterfaceFunction> interfaceFunctions();
std::vector<std::string> exportedSymbols(llvm::StringRef name);

std::string generateHeader(const ArtifactSpec &spec);

/// An object with the data that lib/Runtime/Instance.h expects of a model, the
/// placeholder for the weights, and the note that marks an artifact.
llvm::Expected<std::string> generateDescriptor(const ArtifactSpec &spec,
                                               ArtifactKind kind,
                                               llvm::StringRef header);

/// Links the code, the descriptor and the runtime. A relocatable kind gives one
/// object, in which only the exported symbols are global.
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
linkCode(const ArtifactSpec &spec, ArtifactKind kind,
         llvm::StringRef descriptor);

/// Writes `code` with its placeholder grown into the weights.
llvm::Error spliceWeights(llvm::StringRef code, const ArtifactSpec &spec,
                          llvm::raw_ostream &out);

/// The same for a relocatable object, which grows to `objectBytes`.
llvm::Error appendWeights(llvm::StringRef object, const ArtifactSpec &spec,
                          llvm::raw_ostream &out);
uint64_t objectBytes(llvm::StringRef object, const ArtifactSpec &spec);

/// Writes all that comes before the one member of a static library.
llvm::Error beginArchive(llvm::StringRef name, uint64_t memberBytes,
                         llvm::raw_ostream &out);

int64_t weightBytes(const ArtifactSpec &spec);
/// Of the weights' start in memory.
int64_t weightAlignment(const ArtifactSpec &spec, ArtifactKind kind);
/// The weights' addresses must equal their offsets in the file modulo this.
int64_t weightPageBytes(const ArtifactSpec &spec);

} // namespace ingot

#endif // INGOT_LINK_PARTS_H
