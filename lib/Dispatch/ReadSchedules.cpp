// Gives kernels the schedules that a file holds for them.
//
//   func @k {ingot.problem}   ->   func @k {ingot.problem, ingot.schedule}
//
// Lines that were written for this very kernel must be legal. Lines for another
// kernel of the same op are only an offer, so a file that is right for one
// model cannot break another.

#include "ingot/Dialect/Ingot/IR/Dialect.h"
#include "ingot/Dialect/Ingot/IR/Routine.h"
#include "ingot/Dispatch/Decision.h"
#include "ingot/Dispatch/KernelRegistry.h"
#include "ingot/Dispatch/Passes.h"
#include "ingot/Schedule/Algorithm.h"
#include "ingot/Schedule/Schedule.h"
#include "ingot/ScheduleFile/KernelKey.h"
#include "ingot/Support/Blame.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_READSCHEDULESPASS
#include "ingot/Dispatch/Passes.h.inc"

using Entry = ScheduleFile::Entry;
using Section = ScheduleFile::Kernel;

/// Whether the op settles the kernel's main work. Two elementwise kernels, or
/// two reductions, of one shape may have nothing else in common.
static bool isBuiltAroundItsOp(func::FuncOp kernel, const KernelKey &key) {
  std::optional<Algorithm> algorithm =
      llvm::expectedToOptional(Algorithm::read(kernel));
  return algorithm && key.kind != "reduce" &&
         llvm::any_of(algorithm->nodes,
                      [](const Node &node) { return node.isReduction(); });
}

namespace {

struct Misfit {
  unsigned line;
  std::string reason;
};

class Reader {
public:
  Reader(const ScheduleFile &file, ModuleOp module)
      : file(file), context(module.getContext()),
        target(targetKey(Target::of(module))) {}

  void visit(func::FuncOp kernel);
  LogicalResult finish();

private:
  /// The sections for the kind of `key`, in the entries that it belongs to.
  SmallVector<const Section *> sectionsFor(const KernelKey &key);
  void carryOver(func::FuncOp kernel, ArrayRef<const Section *> sections);
  std::optional<Misfit> apply(func::FuncOp kernel, const Section &section);

  const ScheduleFile &file;
  MLIRContext *context;
  std::string target;
  /// The entries that some kernel belongs to, and the kinds of those kernels.
  std::map<const Entry *, std::set<std::string>> kindsByEntry;
  /// By line, so that each is reported once.
  std::map<unsigned, std::string> errors, warnings;
};

} // namespace

std::optional<Misfit> Reader::apply(func::FuncOp kernel,
                                    const Section &section) {
  if (section.lines.empty())
    return std::nullopt;
  if (llvm::Error error = checkSchedule(kernel, section.lines)) {
    Misfit misfit{section.line, ""};
    llvm::handleAllErrors(
        std::move(error),
        [&](const ScheduleError &illegal) {
          misfit = {section.lineNumbers[illegal.line], illegal.reason};
        },
        [&](const llvm::ErrorInfoBase &other) {
          misfit.reason = "this kernel takes no schedule: " + other.message();
        });
    return misfit;
  }
  SmallVector<StringAttr> lines;
  for (const std::string &line : section.lines)
    lines.push_back(StringAttr::get(context, line));
  kernel->setAttr(kScheduleAttr, ScheduleAttr::get(context, lines));
  if (std::optional<DispatchDecision> decision = DispatchDecision::of(kernel)) {
    decision->reason =
        "line " + std::to_string(section.line) + " of the schedule file";
    decision->attachTo(kernel);
  }
  return std::nullopt;
}

SmallVector<const Section *> Reader::sectionsFor(const KernelKey &key) {
  SmallVector<const Section *> sections;
  for (const Entry &entry : file.entries) {
    if (key.algorithm.empty() && !entry.algorithm.empty() &&
        entry.isFor(target, key.op))
      errors[entry.algorithmLine] =
          "only a convolution has a choice of algorithms";
    if (!key.belongsTo(entry, target))
      continue;
    kindsByEntry[&entry].insert(key.kind);
    for (const Section &section : entry.kernels)
      if (section.kind == key.kind)
        sections.push_back(&section);
  }
  return sections;
}

void Reader::carryOver(func::FuncOp kernel,
                       ArrayRef<const Section *> sections) {
  std::optional<Misfit> last;
  for (const Section *section : sections) {
    if (section->lines.empty())
      continue;
    last = apply(kernel, *section);
    if (!last)
      return;
  }
  if (last)
    warnings[last->line] =
        "this was written for another kernel of the op, so '" +
        kernel.getName().str() +
        "' keeps its default schedule: " + last->reason;
}

void Reader::visit(func::FuncOp kernel) {
  std::optional<DispatchDecision> decision = DispatchDecision::of(kernel);
  if (!kernel->hasAttr(kKindAttr) ||
      (decision &&
       (decision->entry == kReferenceEntry || decision->entry == kRoutineKind)))
    return;
  KernelKey key = KernelKey::of(kernel);
  SmallVector<const Section *> sections = sectionsFor(key);
  for (StringRef fingerprint : {StringRef(key.fingerprint), StringRef()})
    for (const Section *section : sections) {
      if (section->fingerprint != fingerprint)
        continue;
      if (std::optional<Misfit> misfit = apply(kernel, *section))
        errors[misfit->line] = misfit->reason;
      return;
    }
  if (!sections.empty() && isBuiltAroundItsOp(kernel, key))
    carryOver(kernel, sections);
}

LogicalResult Reader::finish() {
  for (const auto &[line, reason] : errors)
    emitRefusal(file.locate(context, line), reason);
  if (!errors.empty())
    return failure();

  if (kindsByEntry.empty() && !file.entries.empty())
    warnings[0] = "no entry applies to this model with these options, on the "
                  "target '" +
                  target + "'";
  for (const auto &[entry, kinds] : kindsByEntry)
    for (const Section &section : entry->kernels)
      if (!section.lines.empty() && !kinds.contains(section.kind))
        warnings[section.line] = "not used, since the op has no kernel of the "
                                 "kind '" +
                                 section.kind + "'; it has " +
                                 llvm::join(kinds, ", ");
  for (const auto &[line, reason] : warnings)
    emitWarning(file.locate(context, line), reason);
  return success();
}

namespace {

struct ReadSchedules : impl::ReadSchedulesPassBase<ReadSchedules> {
  using Base::Base;

  void runOnOperation() override {
    std::optional<ScheduleFile> file = ScheduleFile::read(path, &getContext());
    if (!file)
      return signalPassFailure();
    Reader reader(*file, getOperation());
    for (auto kernel : getOperation().getOps<func::FuncOp>())
      reader.visit(kernel);
    if (failed(reader.finish()))
      signalPassFailure();
  }
};

} // namespace
} // namespace ingot
