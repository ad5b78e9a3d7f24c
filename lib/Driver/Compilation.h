#ifndef INGOT_LIB_DRIVER_COMPILATION_H
#define INGOT_LIB_DRIVER_COMPILATION_H

#include "Guard.h"
#include "StageTimer.h"
#include "StatusLine.h"
#include "ingot/Driver/Options.h"
#include "ingot/Import/SourceGraph.h"
#include "ingot/Link/Artifact.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

#include <functional>

namespace ingot {

/// One model on its way through the stages. A step that fails has said why.
class Compilation {
public:
  explicit Compilation(Options options);

  /// Imports an ONNX model, or parses MLIR from any stage.
  mlir::LogicalResult load();
  /// The files of external data that `load` read.
  llvm::ArrayRef<std::string> getDataFiles() const { return dataFiles; }
  /// The ONNX nodes that it read, if the options ask for a report.
  const SourceGraph &getSource() const { return source; }

  /// Has `observer` see the best level's module after each stage from now on.
  using Observer = std::function<void(llvm::StringRef stage, mlir::ModuleOp)>;
  void observe(Observer observer) { observers.push_back(std::move(observer)); }

  /// Runs the stages that are still to do, up to and including `stage`.
  mlir::LogicalResult runThrough(llvm::StringRef stage);
  mlir::LogicalResult runAllStages();

  /// Generates code and links it, once all stages have run.
  mlir::LogicalResult link(ArtifactKind kind, llvm::StringRef path);

  /// Runs `work` on the module as it is now. If that crashes, or fails and
  /// refuses nothing, the process ends with a reproducer that names `step`.
  mlir::LogicalResult runStep(llvm::StringRef step,
                              llvm::function_ref<mlir::LogicalResult()> work);

  llvm::StringRef getModelPath() const { return options.model; }
  mlir::MLIRContext &getContext() { return context; }
  /// The module of the best level, or of the only one.
  mlir::ModuleOp getModule() const { return *module; }
  /// That module, and then those of the lower levels once they have their own.
  llvm::SmallVector<mlir::ModuleOp> getLevels() const;
  /// How many of `stages()` the module has been through.
  size_t finishedStages() const { return finished; }
  double elapsedSeconds() const;

private:
  mlir::LogicalResult read();
  mlir::LogicalResult deriveLowerLevels();
  mlir::LogicalResult runNextStage();
  mlir::LogicalResult generateVariants(ArtifactSpec &spec);
  mlir::LogicalResult write(ArtifactSpec &spec, ArtifactKind kind,
                            llvm::StringRef path);
  /// For the step that comes after `stagesDone` of `stages()`.
  StatusLine showStep(llvm::StringRef step, size_t stagesDone) const;

  Options options;
  std::vector<std::string> dataFiles;
  SourceGraph source;
  StageTimer timer;
  StatusLine::Job job;
  mlir::MLIRContext context;
  std::optional<Guard> guard;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  std::vector<const Target *> lowerTargets;
  std::vector<mlir::OwningOpRef<mlir::ModuleOp>> lowerLevels;
  std::vector<Observer> observers;
  size_t finished = 0;
  bool hasThreads = false;
};

/// Every path that a command with these options may read, and `dataFiles`.
std::vector<std::string> filesRead(const Options &options,
                                   llvm::ArrayRef<std::string> dataFiles = {});

} // namespace ingot

#endif // INGOT_LIB_DRIVER_COMPILATION_H
