// Names each tensor's layout. Only a convolution says which axis holds the
// channels, so the axes' letters spread from those, through the ops that keep
// or permute axes. Any other tensor is "reordered" if the layout stage changed
// its order, and else has that of the "model".

#include "Details.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Support/Notes.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#include <deque>

using namespace mlir;

namespace ingot {
namespace {

class AxisLetters {
public:
  explicit AxisLetters(ModuleOp module);
  std::string of(Value value) const { return letters.lookup(value); }

private:
  struct Link {
    Value to;
    /// Empty for the identity.
    SmallVector<int64_t> permutation;
  };

  void visit(Operation *op);
  void link(Value from, Value to, ArrayRef<int64_t> permutation = {});
  void seed(Value image, Layout layout);

  DenseMap<Value, SmallVector<Link, 2>> links;
  DenseMap<Value, std::string> letters;
  std::deque<Value> pending;
};

} // namespace

static int64_t rankOf(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type ? type.getRank() : -1;
}

AxisLetters::AxisLetters(ModuleOp module) {
  module.walk([&](Operation *op) { visit(op); });
  for (; !pending.empty(); pending.pop_front()) {
    std::string known = letters.at(pending.front());
    for (const Link &link : links[pending.front()]) {
      std::string next = known;
      for (auto [axis, source] : llvm::enumerate(link.permutation))
        next[axis] = known[source];
      if (letters.try_emplace(link.to, next).second)
        pending.push_back(link.to);
    }
  }
}

void AxisLetters::link(Value from, Value to, ArrayRef<int64_t> permutation) {
  if (rankOf(from) < 3 || rankOf(from) != rankOf(to))
    return;
  links[from].push_back({to, SmallVector<int64_t>(permutation)});
  links[to].push_back({from, invertPermutationVector(permutation)});
}

void AxisLetters::seed(Value image, Layout layout) {
  int64_t rank = rankOf(image);
  if (rank < 3 || rank > 5)
    return;
  std::string space = StringRef("DHW").take_back(rank - 2).str();
  if (letters
          .try_emplace(image, layout == Layout::Nhwc ? "N" + space + "C"
                                                     : "NC" + space)
          .second)
    pending.push_back(image);
}

void AxisLetters::visit(Operation *op) {
  if (auto kernel = dyn_cast<KernelOp>(op)) {
    Block &body = kernel.getBody().front();
    for (auto [outer, inner] :
         llvm::zip(kernel.getInputs(), body.getArguments()))
      link(outer, inner);
    for (auto [outer, inner] :
         llvm::zip(kernel.getResults(), body.getTerminator()->getOperands()))
      link(outer, inner);
  } else if (auto transpose = dyn_cast<TransposeOp>(op)) {
    link(transpose.getInput(), transpose, transpose.getPermutation());
  } else if (isa<MapOp, PoolOp, ReduceOp, PadOp, SliceOp, ConcatOp,
                 BroadcastOp>(op)) {
    for (Value operand : op->getOperands())
      link(operand, op->getResult(0));
  } else if (isa<GatherOp>(op)) {
    link(op->getOperand(0), op->getResult(0));
  } else if (auto conv = dyn_cast<ConvOp>(op)) {
    seed(conv.getInput(), conv.getLayout());
    seed(conv, conv.getLayout());
  } else if (isa<Im2colOp, WinogradInputOp>(op)) {
    seed(op->getOperand(0), Layout::Nhwc);
  } else if (isa<WinogradOutputOp>(op)) {
    seed(op->getResult(0), Layout::Nhwc);
  } else if (auto product = dyn_cast<MatmulOp>(op);
             product && rankOf(product.getRhs()) == 2 &&
             !notesOf(op->getLoc(), kConvNote).empty()) {
    seed(product.getLhs(), Layout::Nhwc);
    seed(product, Layout::Nhwc);
  }
}

static bool isReordered(Value value) {
  Operation *op = value.getDefiningOp();
  if (auto kernel = dyn_cast_if_present<KernelOp>(op))
    return isReordered(kernel.getBody().front().getTerminator()->getOperand(
        cast<OpResult>(value).getResultNumber()));
  return op && !notesOf(op->getLoc(), kReorderedNote).empty();
}

TensorLayouts::TensorLayouts(ModuleOp module) {
  AxisLetters letters(module);
  module.walk([&](KernelOp kernel) {
    std::vector<std::string> names;
    auto add = [&](ValueRange values) {
      for (Value value : values) {
        std::string name = letters.of(value);
        if (name.empty())
          name = isReordered(value) ? "reordered" : "model";
        names.push_back(std::move(name));
      }
    };
    add(kernel.getInputs());
    // The linalg stage makes inputs of these.
    names.resize(names.size() +
                 llvm::range_size(kernel.getBody().getOps<ConstantOp>()));
    add(kernel.getResults());
    // Of kernels that cannot be told apart and differ, nothing is known.
    auto [known, isNew] =
        layouts.try_emplace({kernel.getLoc(), kernel.getKindAttr()}, names);
    if (!isNew && known->second != names)
      known->second.clear();
  });
}

ArrayRef<std::string> TensorLayouts::of(func::CallOp call,
                                        func::FuncOp kernel) const {
  auto found = layouts.find({call.getLoc(), kernel->getAttr(kKindAttr)});
  if (found == layouts.end() || found->second.size() != call.getNumOperands())
    return {};
  return found->second;
}

} // namespace ingot
