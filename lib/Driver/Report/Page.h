#ifndef INGOT_LIB_DRIVER_REPORT_PAGE_H
#define INGOT_LIB_DRIVER_REPORT_PAGE_H

#include "llvm/Support/JSON.h"

namespace ingot {

/// Prints the HTML page that shows `report`.
void printPage(llvm::raw_ostream &os, const llvm::json::Value &report);

} // namespace ingot

#endif // INGOT_LIB_DRIVER_REPORT_PAGE_H
