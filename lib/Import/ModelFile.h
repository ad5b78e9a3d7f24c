#ifndef INGOT_LIB_IMPORT_MODELFILE_H
#define INGOT_LIB_IMPORT_MODELFILE_H

#include "Model.h"

namespace ingot::importer {

/// Reads a model that has a graph and imports some opset. A file that is
/// something else is refused as what it is.
Model readModel(llvm::StringRef path);

/// Refuses an IR version or a default opset that Ingot does not know.
void checkVersions(const Model &model);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_MODELFILE_H
