#include "KernelSignature.h"

#include "Buffers.h"
#include "ingot/Conversion/StageBuilder.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"

using namespace mlir;
using namespace ingot;

/// Upstream's patterns would drop an encoding here and keep a stale one there.
static void dropEncodings(ValueRange values) {
  for (Value value : values)
    if (auto tensor = dyn_cast<RankedTensorType>(value.getType()))
      value.setType(tensor.dropEncoding());
}

/// Has the stages of `kernel` read and write `buffers`, as its arguments.
static void wrapStages(func::FuncOp kernel, ValueRange buffers) {
  Block &body = kernel.front();
  dropEncodings(body.getArguments());
  for (Operation &op : body)
    dropEncodings(op.getResults());
  unsigned inputs = body.getNumArguments();
  auto b = ImplicitLocOpBuilder::atBlockBegin(kernel.getLoc(), &body);
  for (BlockArgument argument : body.getArguments()) {
    auto tensor = bufferization::ToTensorOp::create(
        b, argument.getType(), argument, /*restrict=*/true, /*writable=*/false);
    argument.replaceAllUsesExcept(tensor, tensor);
    argument.setType(buffers[argument.getArgNumber()].getType());
  }

  Operation *terminator = body.getTerminator();
  b.setInsertionPoint(terminator);
  for (auto [result, buffer] :
       llvm::zip_equal(terminator->getOperands(), buffers.drop_front(inputs)))
    bufferization::MaterializeInDestinationOp::create(
        b, TypeRange(), result, body.addArgument(buffer.getType(), b.getLoc()),
        /*restrict=*/true, /*writable=*/true);
  terminator->setOperands({});
}

/// Has the body of `routine`, which is all that `body` holds, work on
/// `buffers`.
static void inlineRoutine(RoutineOp routine, Block &body, ValueRange buffers) {
  SmallVector<Value> arguments(routine.getInputs());
  for (auto [argument, buffer] : llvm::zip(body.getArguments(), buffers))
    argument.setType(buffer.getType());
  for (Value buffer : buffers.drop_front(body.getNumArguments()))
    arguments.push_back(body.addArgument(buffer.getType(), routine.getLoc()));
  body.getTerminator()->setOperands({});
  IRRewriter(routine).inlineBlockBefore(routine.getBody(), routine, arguments);
  routine.erase();
}

void ingot::bufferizeSignature(func::FuncOp kernel, ValueRange buffers,
                               ArrayRef<BufferShape> layouts) {
  unsigned inputs = kernel.getNumArguments();
  if (auto routine = dyn_cast<RoutineOp>(kernel.front().front()))
    inlineRoutine(routine, kernel.front(), buffers);
  else
    wrapStages(kernel, buffers);

  Builder b(kernel.getContext());
  kernel.removeArgAttrsAttr();
  kernel.removeResAttrsAttr();
  kernel.setFunctionType(b.getFunctionType(buffers.getTypes(), {}));
  for (auto [position, buffer] : llvm::enumerate(buffers)) {
    describeArgument(kernel, position, layouts[position]);
    if (position >= inputs)
      kernel.setArgAttr(position, kOutputAttr, b.getUnitAttr());
    else if (buffer.getDefiningOp<WeightOp>())
      kernel.setArgAttr(position, kConstantAttr, b.getUnitAttr());
  }
}

/// Such as "copy 2x3xf32".
static std::string describeCopy(RankedTensorType type) {
  std::string problem = "copy ";
  llvm::raw_string_ostream os(problem);
  for (Dim extent : shapeOf(type))
    os << (extent.isStatic() ? extent.str() : "?") << 'x';
  os << type.getElementType();
  return problem;
}

func::FuncOp ingot::createCopyKernel(Location loc, StringRef name,
                                     RankedTensorType type) {
  StageBuilder stages(loc, loc.getContext());
  auto kernel =
      func::FuncOp::create(loc, name, stages.getFunctionType(type, type));
  kernel.setPrivate();
  kernel->setAttr(kKindAttr, stages.getStringAttr("elementwise"));
  kernel->setAttr(kAlgorithmAttr, stages.getStringAttr("copy"));
  kernel->setAttr(kProblemAttr, stages.getStringAttr(describeCopy(type)));

  stages.setInsertionPointToStart(kernel.addEntryBlock());
  StageAccess input{kernel.getArgument(0), stages.loops(type.getRank())};
  auto inOrder = llvm::to_vector(llvm::seq<int64_t>(type.getRank()));
  func::ReturnOp::create(stages,
                         stages.out(loopsOver(shapeOf(type)), input, inOrder));
  return kernel;
}
