// The file that `--schedules` reads. docs/tuning.md describes it.
//
//   ingot-schedules 1
//   target znver3
//   op conv nhwc 1x56x56x64xf32 3x3x64x64 s1x1 d1x1 p1,1,1,1 g1
//     algorithm implicit
//     kernel matmul 5f0c19e2a7b4
//       out: split(c, co, ci, 16) vectorize(ci)

#ifndef INGOT_SCHEDULEFILE_SCHEDULEFILE_H
#define INGOT_SCHEDULEFILE_SCHEDULEFILE_H

#include "mlir/IR/Location.h"
#include "llvm/Support/Error.h"

#include <optional>
#include <set>
#include <string>
#include <vector>

namespace ingot {

struct Target;

/// In all of these, a line number counts from 1 and is 0 unless the part was
/// parsed. `comments` stand above their part, and start with '#'.
struct ScheduleFile {
  static constexpr unsigned kVersion = 1;

  struct Kernel {
    std::string kind;
    /// Names the kernel that the lines were written for. Without one, they are
    /// meant for every kernel of this op and kind.
    std::string fingerprint;
    /// With none, the kernel gets its default schedule.
    std::vector<std::string> lines;
    std::vector<std::string> comments;
    unsigned line = 0;
    /// One for each of `lines`.
    std::vector<unsigned> lineNumbers;
  };

  struct Entry {
    std::string target;
    std::string op;
    /// Empty leaves the choice to the compiler.
    std::string algorithm;
    std::vector<Kernel> kernels;
    /// Digests of the candidates that `ingot tune` has measured.
    std::set<std::string> tried;
    std::vector<std::string> comments;
    unsigned line = 0, algorithmLine = 0;

    bool isFor(llvm::StringRef target, llvm::StringRef op) const {
      return this->target == target && this->op == op;
    }
  };

  std::string path;
  std::vector<std::string> comments;
  std::vector<Entry> entries;

  /// An error reads `PATH:LINE: reason`.
  static llvm::Expected<ScheduleFile> parse(llvm::StringRef text,
                                            llvm::StringRef path);
  static llvm::Expected<ScheduleFile> read(llvm::StringRef path);
  /// As `read`, but reports an error as a diagnostic.
  static std::optional<ScheduleFile> read(llvm::StringRef path,
                                          mlir::MLIRContext *context);

  void print(llvm::raw_ostream &os) const;

  /// Where to report on a line, or with 0 on the whole file.
  mlir::Location locate(mlir::MLIRContext *context, unsigned line) const;
};

/// What a file calls `target`. For the host, that is its CPU.
std::string targetKey(const Target &target);

/// `digits` hexadecimal digits that stand for `text`, alike on every machine.
std::string digest(llvm::StringRef text, size_t digits);

} // namespace ingot

#endif // INGOT_SCHEDULEFILE_SCHEDULEFILE_H
