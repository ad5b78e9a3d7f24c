#ifndef INGOT_LIB_IMPORT_MODELFILE_H
#define INGOT_LIB_IMPORT_MODELFILE_H

#include "Model.h"

namespace llvm::json {
class Object;
} // namespace llvm::json

namespace ingot::importer {

/// Reads a model that has a graph and imports some opset. A file that is
/// something else is refused as what it is. If set, `description` receives
/// what the model declares about itself.
Model readModel(llvm::StringRef path,
                llvm::json::Object *description = nullptr);

/// Refuses an IR version or a default opset that Ingot does not know.
void checkVersions(const Model &model);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_MODELFILE_H
