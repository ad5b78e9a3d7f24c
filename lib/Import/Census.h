// Which operators a model uses, and which of them Ingot lacks.

#ifndef INGOT_LIB_IMPORT_CENSUS_H
#define INGOT_LIB_IMPORT_CENSUS_H

#include "Model.h"
#include "ingot/Import/Import.h"

namespace ingot::importer {

/// By name. Looks into subgraphs, and into the functions that are called.
std::vector<ModelSummary::Operator> listOperators(const Model &model);

/// Refuses all the unsupported operators in one message.
void checkOperators(const Model &model, llvm::StringRef path);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_CENSUS_H
