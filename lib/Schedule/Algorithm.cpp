#include "ingot/Schedule/Algorithm.h"

#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using llvm::Error;

namespace ingot {

bool Node::isContraction() const {
  return isa_and_nonnull<arith::AddFOp, arith::AddIOp>(combiner) && body &&
         isa_and_nonnull<arith::MulFOp, arith::MulIOp>(
             values[0].getDefiningOp());
}

bool Node::isReindexing() const {
  return kind == Stage && !isReduction() && guards.empty() &&
         reads.size() == 1 && reads[0].map &&
         (!body || (values.size() == 1 && values[0] == reads[0].value));
}

std::optional<unsigned> Algorithm::findStage(StringRef name) const {
  for (auto [id, node] : llvm::enumerate(nodes))
    if (node.kind == Node::Stage && node.name == name)
      return id;
  return std::nullopt;
}

static Error unsupported(Operation *op, const Twine &why) {
  return llvm::createStringError("'" + op->getName().getStringRef() + "' " +
                                 why);
}

static Node tensorNode(Node::Kind kind, Type type, ArrayRef<Dim> shape) {
  return {.kind = kind,
          .elementType = cast<ShapedType>(type).getElementType(),
          .shape = Shape(shape)};
}

static llvm::Expected<Node> argumentNode(Operation *user, Value buffer) {
  auto argument = dyn_cast<BlockArgument>(buffer);
  if (!argument || !isa<MemRefType>(buffer.getType()))
    return unsupported(user, "needs an argument of the kernel");
  BufferShape layout = bufferShapeOf(argument);
  Node node = tensorNode(Node::Argument, buffer.getType(), layout.shape);
  node.strides = layout.strides;
  node.buffer = argument;
  auto kernel = cast<func::FuncOp>(argument.getOwner()->getParentOp());
  node.isConstant = !!kernel.getArgAttr(argument.getArgNumber(), kConstantAttr);
  return node;
}

namespace {

class Reader {
public:
  llvm::Expected<Algorithm> read(func::FuncOp kernel) {
    for (Operation &op : kernel.front())
      if (Error error = visit(&op))
        return error;
    if (algorithm.outputs.empty())
      return llvm::createStringError("the kernel writes no output");
    return std::move(algorithm);
  }

private:
  Error visit(Operation *op) {
    return TypeSwitch<Operation *, Error>(op)
        .Case<arith::ConstantOp, bufferization::ToTensorOp, linalg::UnPackOp,
              tensor::PadOp, linalg::GenericOp,
              bufferization::MaterializeInDestinationOp>(
            [&](auto typed) { return visitOp(typed); })
        .Case<DimOp, tensor::EmptyOp, linalg::FillOp, func::ReturnOp>(
            [](auto) { return Error::success(); })
        .Default([&](auto) { return unsupported(op, "is not a stage"); });
  }

  Error add(Value tensor, Node node) {
    ids[tensor] = algorithm.nodes.size();
    algorithm.nodes.push_back(std::move(node));
    return Error::success();
  }

  Error addRead(Operation *op, Node &stage, Value tensor, AffineMap map,
                Value value) {
    auto it = ids.find(tensor);
    if (it == ids.end())
      return unsupported(op, "reads a tensor that is not a stage's result");
    stage.reads.push_back({it->second, map, value});
    return Error::success();
  }

  /// Reads a stage's name and loops. `extents` are as MLIR's types have them.
  Error readLoops(Operation *op, Node &stage, ArrayRef<int64_t> extents) {
    if (auto dims = op->getAttrOfType<DimsAttr>(kExtentsAttr))
      stage.extents = Shape(dims.getDims());
    else if (llvm::none_of(extents, ShapedType::isDynamic))
      stage.extents = toShape(extents);
    if (stage.extents.size() != extents.size() ||
        llvm::is_contained(stage.extents, 0))
      return unsupported(op, "has a loop that is empty or of unknown extent");
    auto name = op->getAttrOfType<StringAttr>(kNameAttr);
    auto loops = op->getAttrOfType<ArrayAttr>(kLoopsAttr);
    if (!name || !loops || loops.size() != extents.size() ||
        !llvm::all_of(loops, llvm::IsaPred<StringAttr>))
      return unsupported(op, "needs a name, and one for each of its loops");
    stage.name = name.str();
    for (StringRef loop : loops.getAsValueRange<StringAttr>())
      stage.loops.push_back(loop.str());
    return Error::success();
  }

  Error visitOp(arith::ConstantOp op) {
    auto table = dyn_cast<DenseElementsAttr>(op.getValue());
    if (!table)
      return Error::success();
    Node node = tensorNode(Node::Table, op.getType(),
                           toShape(table.getType().getShape()));
    node.table = table;
    return add(op, std::move(node));
  }

  Error visitOp(bufferization::ToTensorOp op) {
    llvm::Expected<Node> node = argumentNode(op, op.getBuffer());
    return node ? add(op, std::move(*node)) : node.takeError();
  }

  Error visitOp(linalg::UnPackOp op) {
    auto it = ids.find(op.getSource());
    if (it == ids.end() || !algorithm.nodes[it->second].buffer ||
        op.getInnerDimsPos().empty() || op.getInnerDimsPos().size() > 2)
      return unsupported(op, "must cut one or two axes of an argument");
    Node node = algorithm.nodes[it->second];
    Shape physical = node.strides;
    node.shape = toShape(op.getDestType().getShape());
    node.strides.resize(node.rank());
    for (auto [position, axis] : llvm::enumerate(op.getOuterDimsPerm()))
      node.strides[axis] = physical[position];
    unsigned axis = op.getInnerDimsPos()[0];
    node.panels = {axis, op.getStaticInnerTiles()[0], node.strides[axis]};
    node.strides[axis] = physical[node.rank()];
    if (op.getInnerDimsPos().size() == 2) {
      node.panels->groupAxis = op.getInnerDimsPos()[1];
      node.panels->group = op.getStaticInnerTiles()[1];
    }
    return add(op->getResult(0), std::move(node));
  }

  Error visitOp(tensor::PadOp op) {
    Node stage = tensorNode(Node::Stage, op.getType(), {});
    if (Error error = readLoops(op, stage, op.getType().getShape()))
      return error;
    stage.shape = stage.extents;
    Value fill = op.getConstantPaddingValue();
    if (!fill || !matchPattern(fill, m_Constant(&stage.otherwise)) ||
        !op.getLow().empty())
      return unsupported(op, "must start with a fixed amount of a constant");
    SmallVector<AffineExpr> source;
    for (auto [axis, low] : llvm::enumerate(op.getStaticLow()))
      source.push_back(getAffineDimExpr(axis, op.getContext()) - low);
    auto map = AffineMap::get(stage.rank(), 0, source, op.getContext());
    if (Error error = addRead(op, stage, op.getSource(), map, nullptr))
      return error;
    for (auto [expr, size, padded] : llvm::zip(
             source, algorithm.nodes[stage.reads[0].node].shape, stage.shape))
      if (size != padded)
        stage.guards.push_back({expr, size});
    return add(op, std::move(stage));
  }

  Error readBody(linalg::GenericOp op, Node &stage) {
    for (OpOperand *input : op.getDpsInputOperands()) {
      Value element = op.getMatchingBlockArgument(input);
      if (element.use_empty())
        continue;
      if (Error error = addRead(op, stage, input->get(),
                                op.getMatchingIndexingMap(input), element))
        return error;
    }
    for (Operation &inner : stage.body->without_terminator()) {
      if (auto extract = dyn_cast<tensor::ExtractOp>(inner)) {
        if (Error error = addRead(op, stage, extract.getTensor(), {},
                                  extract.getTensor()))
          return error;
      } else if (!inner.hasTrait<OpTrait::Vectorizable>() &&
                 !isa<arith::ConstantOp, DimOp, linalg::IndexOp,
                      affine::AffineApplyOp, cf::AssertOp>(inner)) {
        return unsupported(&inner, "cannot be in the body of a stage");
      }
    }
    return Error::success();
  }

  Error readReduction(linalg::GenericOp op, Node &stage) {
    Value accumulator = op.getRegionOutputArgs()[0];
    auto fill = op.getOutputs()[0].getDefiningOp<linalg::FillOp>();
    Operation *combiner = stage.values[0].getDefiningOp();
    if (!fill || !matchPattern(fill.value(), m_Constant(&stage.identity)) ||
        !combiner || combiner->getNumOperands() != 2 ||
        !combiner->hasTrait<OpTrait::IsCommutative>() ||
        !accumulator.hasOneUse() || *accumulator.user_begin() != combiner)
      return unsupported(op, "must combine a term with a filled accumulator");
    stage.combiner = combiner;
    stage.allowsTf32 = op->hasAttr(kTf32Attr);
    stage.values = {
        combiner->getOperand(combiner->getOperand(0) == accumulator ? 1 : 0)};
    return Error::success();
  }

  Error visitOp(linalg::GenericOp op) {
    if (!op.hasPureTensorSemantics())
      return unsupported(op, "must work on tensors");
    Node stage = tensorNode(Node::Stage, op.getResult(0).getType(), {});
    if (Error error = readLoops(op, stage, op.getStaticLoopRanges()))
      return error;
    stage.shape =
        Shape(ArrayRef(stage.extents).take_front(op.getNumParallelLoops()));
    stage.body = op.getBody();
    stage.bodyIndices =
        AffineMap::getMultiDimIdentityMap(op.getNumLoops(), op.getContext());
    stage.values = llvm::to_vector(stage.body->getTerminator()->getOperands());

    if (Error error = readBody(op, stage))
      return error;
    // A reduction over no loops still reads its accumulator.
    if (llvm::any_of(op.getRegionOutputArgs(),
                     [](Value v) { return !v.use_empty(); }) ||
        op.getNumReductionLoops() > 0)
      if (Error error = readReduction(op, stage))
        return error;

    last = op;
    if (op.getNumResults() == 1 &&
        op.getIndexingMapMatchingResult(op->getResult(0)) ==
            stage.bodyIndices.getMajorSubMap(stage.rank()))
      return add(op.getResult(0), std::move(stage));
    if (stage.rank() == 0 && op.getNumResults() == 1)
      return add(op.getResult(0), std::move(stage));
    // Only the last stage may be of another form, and nothing can read it.
    algorithm.nodes.push_back(std::move(stage));
    return Error::success();
  }

  Error visitOp(bufferization::MaterializeInDestinationOp op) {
    auto result = dyn_cast<OpResult>(op.getSource());
    if (!last || !result || result.getOwner() != last ||
        algorithm.nodes.back().isReduction() ||
        result.getResultNumber() != algorithm.outputs.size())
      return unsupported(op, "must write the last stage's results, in order");
    llvm::Expected<Node> argument = argumentNode(op, op.getDest());
    if (!argument)
      return argument.takeError();
    algorithm.outputs.push_back(
        {std::move(*argument), last.getIndexingMapMatchingResult(result)});
    return Error::success();
  }

  Algorithm algorithm;
  DenseMap<Value, unsigned> ids;
  linalg::GenericOp last;
};

} // namespace

llvm::Expected<Algorithm> Algorithm::read(func::FuncOp kernel) {
  return Reader().read(kernel);
}

} // namespace ingot
