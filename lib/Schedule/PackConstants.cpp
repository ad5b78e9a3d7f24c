// Rewrites the constants that a schedule packs, so that a kernel reads each of
// them from front to back.
//
//   "matmul: pack(rhs, n, 16)", weights [K, N]
//     ->   weights [ceil(N / 16), K, 16], read through linalg.unpack
//
// With "interleave(rhs, k, 4)" they become [ceil(N / 16), ceil(K / 4), 16, 4].

#include "Plan.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Schedule/Passes.h"
#include "ingot/Support/Constant.h"
#include "ingot/Support/Pages.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;

namespace ingot {

#define GEN_PASS_DEF_PACKCONSTANTSPASS
#include "ingot/Schedule/Passes.h.inc"

static SmallVector<int64_t> packedShape(ArrayRef<int64_t> shape,
                                        Panels panels) {
  SmallVector<int64_t> packed(shape);
  packed[panels.groupAxis] =
      llvm::divideCeilSigned(shape[panels.groupAxis], panels.group);
  packed.erase(packed.begin() + panels.axis);
  packed.insert(packed.begin(),
                llvm::divideCeilSigned(shape[panels.axis], panels.size));
  packed.push_back(panels.size);
  if (panels.group > 1)
    packed.push_back(panels.group);
  return packed;
}

namespace {

/// Reads a constant from front to back. At its last use, it gives back what it
/// has read, so that even one huge tensor is not held twice.
class Reader {
public:
  Reader(ElementsAttr value, bool isLastUse) : data(value) {
    auto resource = dyn_cast<DenseResourceElementsAttr>(value);
    if (isLastUse && resource && resource.getRawHandle().getBlob()->isMutable())
      owned = resource.getRawHandle().getBlob()->getMutableData();
  }

  /// The result lasts until the next call.
  const char *next(size_t bytes) {
    if (!owned.empty() && position - cleared >= kStepBytes) {
      clearPages(owned.slice(cleared, position - cleared));
      cleared = position;
    }
    return start + std::exchange(position, position + bytes);
  }

private:
  static constexpr size_t kStepBytes = size_t{16} << 20;

  ConstantData data;
  const char *start = data.bytes().data();
  MutableArrayRef<char> owned;
  size_t position = 0, cleared = 0;
};

} // namespace

/// Moves the bytes of a constant into interleaved panels.
static void interleaveBytes(Reader &reader, ArrayRef<int64_t> shape,
                            Panels panels, MutableArrayRef<char> to) {
  SmallVector<int64_t> strides = computeStrides(packedShape(shape, panels));
  auto offset = [&](size_t axis, int64_t x) {
    if (axis == panels.axis)
      return x / panels.size * strides[0] + x % panels.size * panels.group;
    int64_t stride = strides[axis < panels.axis ? axis + 1 : axis];
    if (axis == panels.groupAxis)
      return x / panels.group * stride + x % panels.group;
    return x * stride;
  };
  SmallVector<int64_t> places;
  for (int64_t x = 0; x < shape.back(); ++x)
    places.push_back(offset(shape.size() - 1, x));
  SmallVector<int64_t> rowStrides = computeStrides(shape.drop_back());
  for (int64_t row = 0; row < computeProduct(shape.drop_back()); ++row) {
    int64_t start = 0;
    for (auto [axis, x] : llvm::enumerate(delinearize(row, rowStrides)))
      start += offset(axis, x);
    const char *from = reader.next(places.size());
    for (int64_t place : places)
      to[start + place] = *from++;
  }
}

/// `shape` is the kernel's view of `value`, which has as many elements.
static ElementsAttr packBytes(ElementsAttr value, ArrayRef<int64_t> shape,
                              Panels panels, bool isLastUse) {
  int64_t outer = computeProduct(shape.take_front(panels.axis));
  int64_t extent = shape[panels.axis];
  int64_t inner = computeProduct(shape.drop_front(panels.axis + 1));
  int64_t bytes = elementBytes(value.getElementType());
  Reader reader(value, isLastUse);
  auto type =
      RankedTensorType::get(packedShape(shape, panels), value.getElementType());
  return makeConstant(type, [&](MutableArrayRef<char> to) {
    if (panels.group > 1)
      return interleaveBytes(reader, shape, panels, to);
    // Along the last axis, a panel's row is one run of the source.
    int64_t run = inner == 1 ? panels.size : 1;
    for (int64_t i = 0; i < outer; ++i)
      for (int64_t x = 0; x < extent; x += run)
        for (int64_t j = 0; j < inner; ++j) {
          int64_t row = (x / panels.size * outer + i) * inner + j;
          int64_t length = std::min(run, extent - x) * bytes;
          std::memcpy(&to[(row * panels.size + x % panels.size) * bytes],
                      reader.next(length), length);
        }
  });
}

/// Equal for the constants that are one blob in several shapes.
static const void *storageOf(ElementsAttr value) {
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(value))
    return resource.getRawHandle().getResource();
  return value.getAsOpaquePointer();
}

/// Makes the kernel take the packed form of an argument.
static void unpackArgument(func::FuncOp kernel, const ConstantPack &pack) {
  BlockArgument buffer = pack.buffer;
  auto type = cast<MemRefType>(buffer.getType());
  SmallVector<int64_t> shape = packedShape(type.getShape(), pack.panels);
  buffer.setType(MemRefType::get(shape, type.getElementType()));
  kernel.setType(FunctionType::get(kernel.getContext(),
                                   kernel.front().getArgumentTypes(), {}));

  auto order = llvm::to_vector(llvm::seq<int64_t>(type.getRank()));
  std::rotate(order.begin(), order.begin() + pack.panels.axis,
              order.begin() + pack.panels.axis + 1);
  Builder b(kernel);
  SmallVector<int64_t> axes = {pack.panels.axis};
  SmallVector<OpFoldResult> sizes = {b.getIndexAttr(pack.panels.size)};
  if (pack.panels.group > 1) {
    axes.push_back(pack.panels.groupAxis);
    sizes.push_back(b.getIndexAttr(pack.panels.group));
  }
  for (Operation *user : buffer.getUsers()) {
    Value tensor = user->getResult(0);
    tensor.setType(RankedTensorType::get(shape, type.getElementType()));
    OpBuilder builder(user->getNextNode());
    Value empty = tensor::EmptyOp::create(
        builder, user->getLoc(), type.getShape(), type.getElementType());
    auto unpack = linalg::UnPackOp::create(builder, user->getLoc(), tensor,
                                           empty, axes, sizes, order);
    tensor.replaceAllUsesExcept(unpack->getResult(0), unpack);
  }
}

namespace {

class PackConstants : public impl::PackConstantsPassBase<PackConstants> {
  void runOnOperation() override {
    packed.clear();
    holders.clear();
    llvm::StringMap<SmallVector<func::CallOp>> calls;
    for (auto function : getOperation().getOps<func::FuncOp>())
      function.walk([&](Operation *op) {
        if (auto call = dyn_cast<func::CallOp>(op))
          calls[call.getCallee()].push_back(call);
        else if (auto weight = dyn_cast<WeightOp>(op))
          ++holders[storageOf(weight.getValue())];
      });

    for (auto kernel : getOperation().getOps<func::FuncOp>()) {
      if (!kernel->hasAttrOfType<ScheduleAttr>(kScheduleAttr))
        continue;
      FailureOr<Plan> plan = Plan::resolve(kernel);
      if (failed(plan))
        return signalPassFailure();
      for (const ConstantPack &pack : plan->packs) {
        for (func::CallOp call : calls[kernel.getName()])
          if (failed(packOperand(call, pack)))
            return signalPassFailure();
        unpackArgument(kernel, pack);
      }
    }
  }

  LogicalResult packOperand(func::CallOp call, const ConstantPack &pack) {
    OpOperand &operand = call->getOpOperand(pack.buffer.getArgNumber());
    auto weight = operand.get().getDefiningOp<WeightOp>();
    if (!weight)
      return call.emitError("passes something other than an ingot.weight for "
                            "the constant argument ")
             << operand.getOperandNumber();
    auto type = cast<MemRefType>(weight.getType());
    ElementsAttr value = weight.getValue();
    ElementsAttr &result =
        packed[{value, type, pack.panels.axis, pack.panels.size,
                pack.panels.groupAxis, pack.panels.group}];
    if (!result)
      result = packBytes(value, type.getShape(), pack.panels,
                         weight->hasOneUse() && holders[storageOf(value)] == 1);

    OpBuilder builder(call);
    operand.set(
        WeightOp::create(builder, weight.getLoc(),
                         MemRefType::get(result.getShapedType().getShape(),
                                         type.getElementType()),
                         result));
    // Freeing each as it goes keeps the weights from being held twice.
    if (weight->use_empty()) {
      weight.erase();
      if (--holders[storageOf(value)] == 0)
        releaseConstant(value);
    }
    return success();
  }

  DenseMap<std::tuple<Attribute, Type, unsigned, int64_t, unsigned, int64_t>,
           ElementsAttr>
      packed;
  /// How many ops refer to each constant's bytes.
  DenseMap<const void *, unsigned> holders;
};

} // namespace

void buildPackStage(OpPassManager &manager, const StageOptions &) {
  manager.addPass(createPackConstantsPass());
}

} // namespace ingot
