// Runs the integer products of one lhs with several constant matrices as one,
// if the same maps follow each of them.
//
//   q = f(x · Wq, sq)          y = f(x · concat(Wq, Wk), concat(sq, sk))
//   k = f(x · Wk, sk)    ->    q = slice(y), k = slice(y)
//
// `f` holds the corrections, the scales, the bias and the rounding. Products
// stay apart if another map reads one, or if one is returned.

#include "Rewriting.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/CSE.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace ingot::quantization;

namespace ingot {

#define GEN_PASS_DEF_MERGEINTEGERMATMULSPASS
#include "ingot/Dialect/Ingot/Transforms/Quantization/Passes.h.inc"

namespace {

/// One value for each of the products.
using Row = SmallVector<Value, 3>;

/// Builds in front of the first product. What it builds in vain is dead.
class Merger {
public:
  Merger(const Row &products, const ConstantValues &constants)
      : first(products.front().getDefiningOp()), b(first->getLoc(), first),
        products(products), ends(products), constants(constants) {}

  void run();

private:
  /// What stands for `values` under the merged columns, if anything can.
  Value join(const Row &values, unsigned depth = 0);
  Value joinConstants(const Row &values, size_t rank);
  Value joinMaps(const Row &values, unsigned depth);
  Value hoist(Value constant);
  bool isAvailable(Value value) const;

  Operation *first;
  ImplicitLocOpBuilder b;
  Row products;
  /// The last results that have been merged, and the value that holds them.
  Row ends;
  Value merged;
  const ConstantValues &constants;
  IRMapping hoisted;
};

} // namespace

/// How far back the search for a scale goes.
static constexpr unsigned kMaxDepth = 4;

static Row operandsOf(const Row &values, unsigned index) {
  return llvm::map_to_vector<3>(values, [&](Value value) {
    return value.getDefiningOp()->getOperand(index);
  });
}

static Location fuse(const Row &values) {
  return FusedLoc::get(
      values.front().getContext(),
      llvm::map_to_vector(values, [](Value value) { return value.getLoc(); }));
}

bool Merger::isAvailable(Value value) const {
  Operation *op = value.getDefiningOp();
  return !op || op->getBlock() != first->getBlock() ||
         op->isBeforeInBlock(first);
}

Value Merger::hoist(Value constant) {
  if (isAvailable(constant))
    return constant;
  if (!hoisted.contains(constant)) {
    for (Value operand : constant.getDefiningOp()->getOperands())
      hoist(operand);
    b.clone(*constant.getDefiningOp(), hoisted);
  }
  return hoisted.lookup(constant);
}

Value Merger::joinConstants(const Row &values, size_t rank) {
  Row pieces;
  for (auto [value, product] : llvm::zip_equal(values, products)) {
    Value piece = withRank(b, hoist(value), rank);
    Shape shape = shapeOf(piece);
    shape.back() = shapeOf(product).back();
    pieces.push_back(b.createOrFold<BroadcastOp>(
        tensorType(shape, getElementTypeOrSelf(piece)), piece));
  }
  auto rows = llvm::map_to_vector(pieces, [](Value piece) {
    return Shape(ArrayRef<Dim>(shapeOf(piece)).drop_back());
  });
  return llvm::all_equal(rows) ? ConcatOp::create(b, pieces, rank - 1)
                               : Value();
}

Value Merger::joinMaps(const Row &values, unsigned depth) {
  auto like = values.front().getDefiningOp<MapOp>();
  auto isAlike = [&](Value value) {
    auto map = value.getDefiningOp<MapOp>();
    return map && OperationEquivalence::isRegionEquivalentTo(
                      &map.getBody(), &like.getBody(),
                      OperationEquivalence::IgnoreLocations);
  };
  if (!like || like.getNumOperands() == 0 || !llvm::all_of(values, isAlike))
    return {};
  SmallVector<Value> inputs;
  for (unsigned index : llvm::seq(like.getNumOperands())) {
    inputs.push_back(join(operandsOf(values, index), depth + 1));
    if (!inputs.back())
      return {};
  }
  Value result = remap(b, like, inputs);
  result.getDefiningOp()->setLoc(fuse(values));
  return result;
}

Value Merger::join(const Row &values, unsigned depth) {
  if (values == ends)
    return merged;
  size_t rank = shapeOf(merged).size();
  Shape shape = shapeOf(values.front());
  auto isConstant = [&](Value value) { return constants.contains(value); };
  if (depth > kMaxDepth || llvm::any_of(values, [&](Value value) {
        return shapeOf(value).size() > rank;
      }))
    return {};
  if (llvm::all_equal(values) && (shape.empty() || shape.back() == 1)) {
    if (isAvailable(values.front()) || isConstant(values.front()))
      return withRank(b, hoist(values.front()), rank);
  }
  if (llvm::all_of(values, isConstant))
    return joinConstants(values, rank);

  auto onlyAddsAxes = [](Value value) {
    auto reshape = value.getDefiningOp<ReshapeOp>();
    Shape to = shapeOf(value),
          from = reshape ? shapeOf(reshape.getInput()) : to;
    return reshape && ArrayRef(to).take_back(from.size()) == ArrayRef(from);
  };
  if (llvm::all_of(values, onlyAddsAxes))
    return join(operandsOf(values, 0), depth + 1);
  return joinMaps(values, depth);
}

void Merger::run() {
  merged = MatmulOp::create(b, fuse(products), first->getOperand(0),
                            joinConstants(operandsOf(products, 1), 2),
                            TypeAttr::get(b.getI32Type()), false);
  // The loads of whatever reads a dequantised result widen it.
  auto isEpilogue = [](Operation *op) {
    return isa<MapOp>(op) && !expands(op);
  };
  while (true) {
    Row next;
    for (Value end : ends)
      if (end.hasOneUse() && isEpilogue(*end.user_begin()) &&
          shapeOf(end.user_begin()->getResult(0)) == shapeOf(end))
        next.push_back(end.user_begin()->getResult(0));
    Value longer = next.size() == ends.size() ? joinMaps(next, 0) : Value();
    if (!longer || shapeOf(longer) != shapeOf(merged))
      break;
    ends = next;
    merged = longer;
  }
  for (Value end : ends)
    for (Operation *user : end.getUsers())
      if (isEpilogue(user) || user->hasTrait<OpTrait::IsTerminator>())
        return;

  Shape starts(shapeOf(merged).size(), 0);
  SmallVector<int64_t> steps(starts.size(), 1);
  for (Value end : ends) {
    end.replaceAllUsesWith(
        SliceOp::create(b, end.getLoc(), merged, starts, shapeOf(end), steps));
    starts.back() = starts.back() + shapeOf(end).back();
  }
}

namespace {

struct MergeIntegerMatmulsPass
    : impl::MergeIntegerMatmulsPassBase<MergeIntegerMatmulsPass> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (llvm::none_of(graphOps(function), isIntegerProduct))
      return;
    // Each product has its own copy of what it derives from the lhs.
    IRRewriter rewriter(&getContext());
    eliminateCommonSubExpressions(rewriter, getAnalysis<DominanceInfo>(),
                                  function);

    ConstantValues constants;
    llvm::MapVector<std::pair<Value, Block *>, Row> byLhs;
    for (Operation *op : graphOps(function)) {
      auto matmul = dyn_cast<MatmulOp>(op);
      if (!constants.visit(op) && matmul && isIntegerProduct(op) &&
          constants.contains(matmul.getRhs()) &&
          matmul.getRhs().getType().getRank() == 2 &&
          matmul.getRhs().getType().getElementType().isInteger(8))
        byLhs[{matmul.getLhs(), op->getBlock()}].push_back(matmul);
    }
    for (auto &[lhs, products] : byLhs)
      if (products.size() > 1)
        Merger(products, constants).run();
    eraseDeadOps(function);
  }
};

} // namespace
} // namespace ingot
