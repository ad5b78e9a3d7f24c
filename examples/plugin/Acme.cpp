// A plugin that adds the ONNX op com.acme::Dilate, and takes over the schedule
// of f32 matrix products on AVX2.

#include "ingot/Conversion/LinalgLowering.h"
#include "ingot/Dialect/Ingot/Transforms/Fusion/Interfaces.h"
#include "ingot/Dispatch/KernelRegistry.h"
#include "ingot/Driver/Plugin.h"
#include "ingot/Import/Registry.h"
#include "ingot/Schedule/ScheduleBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

#include "AcmeDialect.h.inc"
#define GET_OP_CLASSES
#include "AcmeOps.h.inc"

#include "AcmeDialect.cpp.inc"
#define GET_OP_CLASSES
#include "AcmeOps.cpp.inc"

using namespace mlir;
using namespace ingot;
using namespace acme;

void AcmeDialect::initialize() { addOperations<DilateOp>(); }

// The shape. An error here refuses the ONNX node, under its name.
LogicalResult DilateOp::inferReturnTypes(MLIRContext *,
                                         std::optional<Location> loc,
                                         Adaptor op,
                                         SmallVectorImpl<Type> &types) {
  auto image = dyn_cast<RankedTensorType>(op.getImage().getType());
  auto filter = dyn_cast<RankedTensorType>(op.getFilter().getType());
  if (!image || !filter || image.getRank() != 4 || filter.getRank() != 3 ||
      shapeOf(image)[3] != shapeOf(filter)[2])
    return emitOptionalError(
        loc, "expected an image [N, H, W, C] and a filter [KH, KW, C]");
  auto stride = static_cast<int64_t>(op.getStride());
  if (stride < 1)
    return emitOptionalError(loc, "stride must be positive, but is ", stride);
  Shape shape = shapeOf(image);
  for (unsigned axis : {1, 2}) {
    Dim room = shape[axis] - shapeOf(filter)[axis - 1];
    if (room.isStatic() && room.getStatic() < 0)
      return emitOptionalError(loc, "the filter is larger than the image");
    shape[axis] = room.floorDiv(stride) + 1;
  }
  types.push_back(tensorType(shape, image.getElementType()));
  return success();
}

// As an anchor, the op takes the elementwise ops after it into its kernel.
FusionRole DilateOp::getFusionRole() { return FusionRole::Anchor; }

// The kind is the kernel's row in the dispatch table.
KernelLabel DilateOp::getKernelLabel() { return {.kind = "dilate"}; }

// The lowering says what each element is, and leaves the order to a schedule.
SmallVector<Value> DilateOp::lowerToStages(StageBuilder &stages) {
  AffineExpr n, h, w, c, kh, kw;
  bindDims(getContext(), n, h, w, c, kh, kw);
  auto stride = static_cast<int64_t>(getStride());
  Shape image = shapeOf(getImage()), window = shapeOf(getFilter());
  // Only a run can tell, where the image's size is dynamic.
  for (unsigned axis : {1, 2})
    stages.require(image[axis] - window[axis - 1],
                   "the filter is larger than the image");
  return {stages.reduce(
      "dilate", getType().getElementType(), Combiner::Max,
      loopsOver(shapeOf(getType())), {{"kh", window[0]}, {"kw", window[1]}},
      {{getImage(), {n, h * stride + kh, w * stride + kw, c}},
       {getFilter(), {kh, kw, c}}},
      [](ImplicitLocOpBuilder &b, ValueRange elements) -> Value {
        return arith::AddFOp::create(b, elements[0], elements[1]);
      })};
}

static importer::Outputs importDilate(const importer::Node &node,
                                      importer::TensorBuilder &b) {
  return b.create<DilateOp>(node.input(0), node.input(1).value,
                            node.getInt("stride"));
}

/// A tile of four rows by two vectors, over packed weights.
static FailureOr<std::vector<std::string>>
scheduleMatmul(func::FuncOp kernel, const Target &target) {
  int64_t width = 2 * target.lanes(sizeof(float));
  ScheduleBuilder schedule;
  schedule.stage("out")
      .split("d0", "tile", "row", 4)
      .split("d1", "panel", "column", width)
      .reorder({"panel", "tile", "row", "column"})
      .parallel({"panel"})
      .unroll({"row"})
      .vectorize("column");
  schedule.stage("matmul")
      .computeAt("out.tile")
      .reorder({"k", "m", "n"})
      .unroll({"m"})
      .vectorize("n")
      .pack("rhs", "n", width);
  // Leaves other kernels, such as those without weights, to the next entry.
  if (llvm::errorToBool(checkSchedule(kernel, schedule.lines())))
    return failure();
  return schedule.lines();
}

static void initialize() {
  importer::OpRegistry::global().add(
      "com.acme", "Dilate",
      {.minInputs = 2,
       .maxInputs = 2,
       .attributes = {{.name = "stride",
                       .kind = importer::AttributeKind::Int,
                       .fallback = int64_t{1}}},
       .inputs = {{"image", {"float32"}}, {"filter", {"float32"}}}},
      importDilate);
  KernelRegistry::global().registerExact("matmul", {"avx2", "f32"},
                                         {"acme.matmul", scheduleMatmul});
}

const Plugin ingot_plugin = {.initialize = initialize,
                             .registerDialects = [](DialectRegistry &registry) {
                               registry.insert<AcmeDialect>();
                             }};
