#ifndef INGOT_LIB_DRIVER_REPORT_REPORT_H
#define INGOT_LIB_DRIVER_REPORT_REPORT_H

#include "../Compilation.h"
#include "Details.h"

namespace ingot {

/// What `--report` writes. Without that option it does nothing.
class Report {
public:
  /// Follows `compilation`, which has loaded its model, through the stages.
  Report(Compilation &compilation, const Options &options);
  Report(const Report &) = delete;
  Report &operator=(const Report &) = delete;

  /// Writes the file, once the stage `memory` has run: a page if its name ends
  /// in `.html` or `.htm`, and else JSON.
  mlir::LogicalResult write(std::optional<llvm::json::Value> profile = {});

private:
  void see(llvm::StringRef stage, mlir::ModuleOp module);

  Compilation &compilation;
  std::string path;
  TensorLayouts layouts;
  llvm::json::Object details;
};

} // namespace ingot

#endif // INGOT_LIB_DRIVER_REPORT_REPORT_H
