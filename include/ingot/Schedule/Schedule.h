// The schedule language. A line names a stage and applies directives to it:
//
//   out: split(w, wo, wi, 6) reorder(wo, c, wi) unroll(wi) parallel(h)
//   conv: compute_at(out.wo)
//
// docs/schedules.md describes each directive.

#ifndef INGOT_SCHEDULE_SCHEDULE_H
#define INGOT_SCHEDULE_SCHEDULE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace ingot {

struct Directive {
  std::string stage;
  std::string name;
  std::vector<std::string> arguments;
  /// The position of its line in the schedule, from 0.
  size_t line = 0;
};

/// Why a schedule was refused, and the position of the line at fault.
class ScheduleError : public llvm::ErrorInfo<ScheduleError> {
public:
  static char ID; // NOLINT(readability-identifier-naming): ErrorInfo's name

  ScheduleError(size_t line, const llvm::Twine &reason)
      : line(line), reason(reason.str()) {}
  void log(llvm::raw_ostream &os) const override { os << reason; }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  size_t line;
  std::string reason;
};

llvm::Expected<std::vector<Directive>>
parseSchedule(llvm::ArrayRef<std::string> lines);

/// Writes a line for each run of directives on one stage, wrapping long ones.
std::vector<std::string> printSchedule(llvm::ArrayRef<Directive> directives);

/// Fails, with a ScheduleError where a line is at fault, unless `kernel` can be
/// generated from `lines`.
llvm::Error checkSchedule(mlir::func::FuncOp kernel,
                          llvm::ArrayRef<std::string> lines);

} // namespace ingot

#endif // INGOT_SCHEDULE_SCHEDULE_H
