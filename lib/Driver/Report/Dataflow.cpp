// The graph after compilation: the tensors that each call reads and writes.
// A call that reads a buffer which several have filled, as they do a concat's,
// reads all that they wrote.

#include "Details.h"
#include "Json.h"
#include "ingot/Dialect/Ingot/IR/ControlOps.h"
#include "ingot/Dialect/Ingot/IR/Ops.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/EquivalenceClasses.h"

#include <map>

using namespace mlir;
namespace json = llvm::json;

namespace ingot {
namespace {

/// The elements of a buffer that an operand covers.
struct Piece {
  Value buffer;
  /// Absent unless it is constant.
  std::optional<int64_t> offset;
  Dim elements;

  bool operator==(const Piece &) const = default;
};

class Tracer {
public:
  Tracer(func::FuncOp entry, const TensorLayouts &layouts);
  json::Value run();

private:
  Piece pieceOf(Value operand, const Shape &shape);
  void addCall(func::CallOp call);
  void markOutput(Value operand, int64_t output);
  size_t addTensor(Value operand, const Shape &shape, StringRef layout);

  func::FuncOp entry;
  const TensorLayouts &layouts;
  SymbolTable symbols;
  int64_t inputCount = 0;
  /// A loop's state lives in slots that trade their memory.
  llvm::EquivalenceClasses<int64_t> slots;
  std::map<int64_t, Value> bufferInSlot;
  /// The tensors that each buffer holds so far.
  DenseMap<Value, SmallVector<std::pair<Piece, size_t>, 1>> contents;
  json::Array calls, tensors;
};

} // namespace

Tracer::Tracer(func::FuncOp entry, const TensorLayouts &layouts)
    : entry(entry), layouts(layouts), symbols(entry->getParentOp()) {
  for (unsigned number = 0; number < entry.getNumArguments(); ++number)
    inputCount += !entry.getArgAttr(number, kOutputAttr);
  entry.walk([&](SwapOp swap) {
    slots.unionSets(static_cast<int64_t>(swap.getFirst()),
                    static_cast<int64_t>(swap.getSecond()));
  });
}

Piece Tracer::pieceOf(Value operand, const Shape &shape) {
  Piece piece{operand, 0, product(shape)};
  while (auto view = piece.buffer.getDefiningOp<ViewOp>()) {
    APInt offset;
    if (piece.offset && matchPattern(view.getOffset(), m_ConstantInt(&offset)))
      *piece.offset += offset.getSExtValue();
    else
      piece.offset.reset();
    piece.buffer = view.getSource();
  }
  if (auto pooled = piece.buffer.getDefiningOp<PooledOp>()) {
    int64_t slot =
        slots.getOrInsertLeaderValue(static_cast<int64_t>(pooled.getSlot()));
    piece.buffer = bufferInSlot.try_emplace(slot, pooled).first->second;
    piece.offset.reset();
  }
  return piece;
}

size_t Tracer::addTensor(Value operand, const Shape &shape, StringRef layout) {
  Type element = cast<ShapedType>(operand.getType()).getElementType();
  json::Object fields{{"type", text(typeName(element, shape))}};
  if (!layout.empty())
    fields["layout"] = layout.str();
  Piece piece = pieceOf(operand, shape);
  if (auto argument = dyn_cast<BlockArgument>(piece.buffer)) {
    int64_t number = argument.getArgNumber();
    if (number < inputCount)
      fields["input"] = number;
    else
      fields["output"] = number - inputCount;
  }
  tensors.push_back(std::move(fields));
  contents[piece.buffer].emplace_back(piece, tensors.size() - 1);
  return tensors.size() - 1;
}

void Tracer::addCall(func::CallOp call) {
  auto kernel = symbols.lookup<func::FuncOp>(call.getCallee());
  ArrayRef<std::string> names = layouts.of(call, kernel);
  SetVector<size_t> reads;
  json::Array writes;
  for (auto [number, operand] : llvm::enumerate(call.getOperands())) {
    if (!isa<MemRefType>(operand.getType()) || kernel.isExternal())
      continue;
    Shape shape = bufferShapeOf(kernel.getArgument(number)).shape;
    StringRef layout = names.empty() ? StringRef() : names[number];
    if (kernel.getArgAttr(number, kOutputAttr)) {
      writes.push_back(addTensor(operand, shape, layout));
      continue;
    }
    Piece piece = pieceOf(operand, shape);
    if (isa<BlockArgument>(piece.buffer) && !contents.contains(piece.buffer))
      addTensor(operand, shape, layout);
    auto held = contents.lookup(piece.buffer);
    bool isWhole =
        piece.offset && llvm::is_contained(llvm::make_first_range(held), piece);
    for (const auto &[written, tensor] : held)
      if (!isWhole || written == piece)
        reads.insert(tensor);
  }
  calls.push_back(json::Object{{"reads", json::Array(reads)},
                               {"writes", std::move(writes)}});
}

void Tracer::markOutput(Value operand, int64_t output) {
  for (const auto &held : contents.lookup(pieceOf(operand, {}).buffer))
    (*tensors[held.second].getAsObject())["output"] = output;
}

json::Value Tracer::run() {
  entry.walk([&](Operation *op) {
    if (auto call = dyn_cast<func::CallOp>(op))
      addCall(call);
    else if (auto publish = dyn_cast<PublishOp>(op))
      markOutput(publish.getBuffer(),
                 static_cast<int64_t>(publish.getOutput()));
  });
  return json::Object{{"calls", std::move(calls)},
                      {"tensors", std::move(tensors)}};
}

json::Value describeDataflow(func::FuncOp entry, const TensorLayouts &layouts) {
  return Tracer(entry, layouts).run();
}

} // namespace ingot
