// The table that gives each kernel its code generator.
//
// A row is an op, which is a kernel's `ingot.kind`. A kernel comes with a set
// of keys, and gets the first of these that exists:
//
//   1. an exact entry of its op, all of whose keys are in the set;
//   2. the catch-all of its op;
//   3. the fallback of the set's highest key that has one.
//
// It also holds the autocast entry of each op of the graph.

#ifndef INGOT_DISPATCH_KERNELREGISTRY_H
#define INGOT_DISPATCH_KERNELREGISTRY_H

#include "ingot/Dispatch/Autocast.h"
#include "ingot/Dispatch/Keys.h"
#include "ingot/Target/Target.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace ingot {

/// The entry that leaves a kernel to the affine loops.
inline constexpr llvm::StringLiteral kReferenceEntry = "affine";

/// Returns the lines of a schedule, or failure to pass the kernel on to the
/// next candidate. It runs for several kernels at once.
using ScheduleFunction =
    std::function<mlir::FailureOr<std::vector<std::string>>(
        mlir::func::FuncOp kernel, const Target &target)>;

struct KernelEntry {
  std::string name;
  /// Without one, the kernel becomes affine loops.
  ScheduleFunction schedule;
  /// Optional: up to `limit` schedules worth measuring, the likeliest first.
  std::function<std::vector<std::vector<std::string>>(
      mlir::func::FuncOp kernel, const Target &target, size_t limit)>
      candidates;
};

struct Candidate {
  /// Valid until the next registration.
  const KernelEntry *entry;
  /// Such as "exact entry of matmul for cpu, f32".
  std::string reason;
};

/// What a set of keys leads to.
struct Resolution {
  /// The wrapping keys that were passed on the way, outermost first.
  std::vector<std::string> wrappers;
  /// Best first. The last has no function, so it never declines.
  std::vector<Candidate> candidates;
};

/// A registration replaces an earlier one for the same place, which is how a
/// plugin overrides a kernel. Register before any pass runs.
class KernelRegistry {
public:
  /// Holds the built-in keys and the reference entry.
  KernelRegistry();

  /// The registry that the passes read.
  static KernelRegistry &global();

  KeyTable &keys() { return keyTable; }
  const KeyTable &keys() const { return keyTable; }

  /// For kernels of `op` that have all of `keys`. Among several such entries,
  /// the one with the highest key that the others lack comes first.
  void registerExact(llvm::StringRef op, const KeySet &keys, KernelEntry entry);
  /// For kernels of `op`, whatever their keys.
  void registerCatchAll(llvm::StringRef op, KernelEntry entry);
  /// For kernels of any op that have `key`.
  void registerFallback(llvm::StringRef key, KernelEntry entry);

  /// For the graph's ops of that name, such as "ingot.matmul".
  void registerAutocast(llvm::StringRef op, AutocastEntry entry);

  /// The entry that applies to `op`, or else one that keeps it in f32.
  const AutocastEntry &autocastOf(mlir::Operation *op) const;

  Resolution resolve(llvm::StringRef op, const KeySet &keys) const;
  /// As `resolve`, but past every entry to the reference one.
  Resolution resolveToReference(const KeySet &keys) const;

  /// Prints every entry, a line to each.
  void print(llvm::raw_ostream &os) const;
  void printAutocast(llvm::raw_ostream &os) const;

private:
  struct Row {
    std::map<KeySet, KernelEntry> exact;
    std::optional<KernelEntry> catchAll;
  };

  void checkSelects(llvm::StringRef key) const;
  std::vector<std::string> wrappersIn(const KeySet &keys) const;

  KeyTable keyTable;
  std::map<std::string, Row, std::less<>> rows;
  std::map<std::string, KernelEntry, std::less<>> fallbacks;
  std::map<std::string, AutocastEntry, std::less<>> autocasts;
};

} // namespace ingot

#endif // INGOT_DISPATCH_KERNELREGISTRY_H
