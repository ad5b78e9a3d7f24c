// How a schedule file names the kernels of a module, from the `bufferize` stage
// until `pack` changes them.

#ifndef INGOT_SCHEDULEFILE_KERNELKEY_H
#define INGOT_SCHEDULEFILE_KERNELKEY_H

#include "ingot/ScheduleFile/ScheduleFile.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace ingot {

struct KernelKey {
  /// The op that the kernel came from, as it was before any rewrite.
  std::string op;
  /// Empty unless the op has a choice of algorithms.
  std::string algorithm;
  std::string kind;
  /// Equal only for kernels that are equal in all but their names.
  std::string fingerprint;

  static KernelKey of(mlir::func::FuncOp kernel);

  /// Whether `entry` is about this op, and allows its algorithm.
  bool belongsTo(const ScheduleFile::Entry &entry,
                 llvm::StringRef target) const;
};

/// A kernel as a file would hold it, with comments that describe it.
struct DumpedKernel {
  mlir::func::FuncOp function;
  KernelKey key;
  ScheduleFile::Kernel text;
};

/// The module's kernels, in the order of their first calls.
std::vector<DumpedKernel> dumpKernels(mlir::ModuleOp module);

/// The entry of `file` that `key` belongs to, which is added if there is none.
ScheduleFile::Entry &entryFor(ScheduleFile &file, llvm::StringRef target,
                              const KernelKey &key);

/// The file that gives the module the algorithms and schedules that it has.
ScheduleFile dumpSchedules(mlir::ModuleOp module);

} // namespace ingot

#endif // INGOT_SCHEDULEFILE_KERNELKEY_H
