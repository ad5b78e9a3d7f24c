#ifndef INGOT_LIB_IMPORT_TENSORLOADER_H
#define INGOT_LIB_IMPORT_TENSORLOADER_H

#include "Model.h"
#include "ingot/Import/TensorBuilder.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MemoryBuffer.h"

namespace ingot::importer {

/// Makes constants of a model's tensors. A weight is not copied: its blob keeps
/// the parsed bytes, or the mapped external file, alive.
class TensorLoader {
public:
  explicit TensorLoader(llvm::StringRef modelPath);

  Tensor load(const std::shared_ptr<StoredTensor> &stored, TensorBuilder &b);

  /// The paths of the external files that have been read.
  std::vector<std::string> dataFiles() const;

private:
  struct Bytes {
    llvm::StringRef data;
    std::shared_ptr<const void> owner;
  };
  Bytes mapExternal(const StoredTensor &stored, uint64_t expectedSize);

  std::string directory;
  llvm::StringMap<std::shared_ptr<llvm::MemoryBuffer>> files;
};

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_TENSORLOADER_H
