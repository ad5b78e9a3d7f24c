#include "ingot/ScheduleFile/KernelKey.h"

#include "ingot/Dialect/Ingot/Transforms/Conv/Algorithms.h"
#include "ingot/Dispatch/Decision.h"
#include "ingot/Schedule/Algorithm.h"
#include "ingot/Support/Location.h"
#include "ingot/Support/Printable.h"
#include "ingot/Target/Target.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace ingot {

static std::string fingerprintOf(func::FuncOp kernel) {
  OwningOpRef<func::FuncOp> bare = kernel.clone();
  bare->setName("kernel");
  (*bare)->removeAttr(kDispatchAttr);
  (*bare)->removeAttr(kScheduleAttr);
  std::string text;
  llvm::raw_string_ostream os(text);
  // The flags of ingot-opt's command line must not count.
  bare->print(os, OpPrintingFlags()
                      .enableDebugInfo(false)
                      .printGenericOpForm()
                      .useLocalScope());
  return digest(text, 12);
}

KernelKey KernelKey::of(func::FuncOp kernel) {
  auto string = [&](StringRef name) {
    auto attr = kernel->getAttrOfType<StringAttr>(name);
    return attr ? attr.str() : "";
  };
  KernelKey key{.kind = string(kKindAttr),
                .fingerprint = fingerprintOf(kernel)};
  std::string problem = string(kProblemAttr);
  SmallVector<StringRef> words;
  llvm::SplitString(problem, words);
  // A convolution's kinds follow from its algorithm, so they are not its key.
  if (!words.empty() &&
      words[0] == ConvOp::getOperationName().split('.').second)
    key.algorithm = string(kAlgorithmAttr);
  else if (words.empty() || words[0] != key.kind)
    words.insert(words.begin(), key.kind);
  key.op = printable(llvm::join(words, " "));
  // In a symbol's name, it would start a comment of the file.
  llvm::replace(key.op, '#', '_');
  return key;
}

bool KernelKey::belongsTo(const ScheduleFile::Entry &entry,
                          StringRef target) const {
  if (!entry.isFor(target, op))
    return false;
  return entry.algorithm.empty() ||
         llvm::any_of(algorithmsNamed(algorithm), [&](ConvAlgorithm own) {
           return llvm::is_contained(algorithmsNamed(entry.algorithm), own);
         });
}

static std::string describeNodes(ArrayRef<std::string> nodes) {
  constexpr size_t kListed = 8;
  std::string text = "# nodes: " + llvm::join(nodes.take_front(kListed), ", ");
  if (nodes.size() > kListed)
    text += llvm::formatv(" and {0} more", nodes.size() - kListed);
  // A name may hold a line break, which would end the comment.
  return printable(text);
}

static std::vector<std::string> describeStages(func::FuncOp kernel) {
  llvm::Expected<Algorithm> algorithm = Algorithm::read(kernel);
  if (!algorithm)
    return {"# takes no schedule: " + toString(algorithm.takeError())};
  std::vector<std::string> lines;
  for (const Node &node : algorithm->nodes) {
    if (node.kind != Node::Stage)
      continue;
    SmallVector<std::string> loops;
    for (auto [index, loop] : llvm::enumerate(node.loops))
      loops.push_back(llvm::formatv("{0}={1}{2}", loop,
                                    node.extents[index].str(),
                                    index < node.rank() ? "" : " reduced"));
    lines.push_back("# stage " + node.name + " (" + llvm::join(loops, ", ") +
                    ")");
  }
  return lines;
}

std::vector<DumpedKernel> dumpKernels(ModuleOp module) {
  SymbolTable symbols(module);
  llvm::MapVector<Operation *, std::vector<std::string>> nodesByKernel;
  module.walk([&](func::CallOp call) {
    Operation *callee = symbols.lookup(call.getCallee());
    if (callee->hasAttr(kKindAttr))
      llvm::append_range(nodesByKernel[callee], nodeNames(call.getLoc()));
  });

  std::vector<DumpedKernel> kernels;
  for (const auto &[op, nodes] : nodesByKernel) {
    auto function = cast<func::FuncOp>(op);
    KernelKey key = KernelKey::of(function);
    ScheduleFile::Kernel text{.kind = key.kind, .fingerprint = key.fingerprint};
    if (!nodes.empty())
      text.comments.push_back(describeNodes(nodes));
    llvm::append_range(text.comments, describeStages(function));
    if (auto schedule = op->getAttrOfType<ScheduleAttr>(kScheduleAttr))
      for (StringAttr line : schedule.getLines())
        text.lines.push_back(line.str());
    kernels.push_back({function, std::move(key), std::move(text)});
  }
  return kernels;
}

ScheduleFile::Entry &entryFor(ScheduleFile &file, StringRef target,
                              const KernelKey &key) {
  for (ScheduleFile::Entry &entry : file.entries)
    if (key.belongsTo(entry, target))
      return entry;
  file.entries.push_back(
      {.target = target.str(), .op = key.op, .algorithm = key.algorithm});
  return file.entries.back();
}

ScheduleFile dumpSchedules(ModuleOp module) {
  std::string target = targetKey(Target::of(module));
  ScheduleFile file;
  file.comments = {"# Edit this file, and compile with --schedules FILE."};
  for (DumpedKernel &kernel : dumpKernels(module)) {
    auto &kernels = entryFor(file, target, kernel.key).kernels;
    if (!llvm::is_contained(
            llvm::map_range(kernels, [](auto &k) { return k.fingerprint; }),
            kernel.key.fingerprint))
      kernels.push_back(std::move(kernel.text));
  }
  return file;
}

} // namespace ingot
