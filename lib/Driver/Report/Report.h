#ifndef INGOT_LIB_DRIVER_REPORT_REPORT_H
#define INGOT_LIB_DRIVER_REPORT_REPORT_H

#include "../Compilation.h"
#include "llvm/Support/JSON.h"

namespace ingot {

/// What `--report` writes. Without that option it does nothing.
class Report {
public:
  /// Follows `compilation`, which has loaded its model, through the stages.
  Report(Compilation &compilation, const Options &options)
      : compilation(compilation), path(options.report) {}

  /// Writes the file, once the stage `memory` has run.
  mlir::LogicalResult write(std::optional<llvm::json::Value> profile = {});

private:
  Compilation &compilation;
  std::string path;
};

} // namespace ingot

#endif // INGOT_LIB_DRIVER_REPORT_REPORT_H
