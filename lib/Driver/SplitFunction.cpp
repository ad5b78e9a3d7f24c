// The entry grows with the model, and LLVM takes quadratic time to select,
// schedule and allocate registers for one block. So it gets the block in parts.
//
//   f(%arena) {                      f(%arena) { f.0(%arena, %frame)
//     %a = gep %arena, 64                        f.1(%arena, %frame) }
//     %n = add ...             ->    f.0 { %n = add ...; %frame[0] = %n }
//     ...                            f.1 { g(gep %arena, 64; %frame[0]) }
//     g(%a, %n)
//
// A part works an address out again. Other values pass through the frame.

#include "SplitFunction.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace ingot {

static constexpr size_t kPartInstructions = 512;
static constexpr size_t kLongBlockInstructions = 2 * kPartInstructions;
static constexpr size_t kManyBlocks = 1024;
/// Enough for a view of a buffer whose address is in a list.
static constexpr int kMaxRepeated = 4;

/// Whether a few instructions give `value` anywhere, from the arguments alone.
static bool isRepeatable(Value *value, int steps = kMaxRepeated) {
  auto *instruction = dyn_cast<Instruction>(value);
  if (!instruction)
    return true;
  return steps > 0 &&
         (isa<GetElementPtrInst>(value) ||
          instruction->hasMetadata(LLVMContext::MD_invariant_load)) &&
         all_of(instruction->operands(), [&](Value *operand) {
           return isRepeatable(operand, steps - 1);
         });
}

static void leaveUnoptimized(Function &function) {
  function.addFnAttr(Attribute::NoInline);
  function.addFnAttr(Attribute::OptimizeNone);
}

namespace {

class Splitter {
public:
  explicit Splitter(Function &whole) : whole(whole) {}
  void run(ArrayRef<BasicBlock *> blocks);

private:
  void moveToPart(ArrayRef<Instruction *> instructions);
  void connect(Instruction &user);
  Value *bring(Value *value, Instruction *before);
  uint64_t slotOf(Instruction *value);
  Value *addressOf(IRBuilder<> &b, uint64_t slot);

  Function &whole;
  /// Each takes the arguments of `whole`, and then the frame.
  SmallVector<Function *> parts;
  AllocaInst *frame = nullptr;
  uint64_t frameBytes = 0;
  DenseMap<Value *, uint64_t> slots;
};

} // namespace

void Splitter::run(ArrayRef<BasicBlock *> blocks) {
  IRBuilder<> b(&whole.front().front());
  frame = b.CreateAlloca(b.getInt8Ty());
  for (BasicBlock *block : blocks) {
    SmallVector<Instruction *> movable;
    for (Instruction &one : *block)
      if (!isa<PHINode, AllocaInst>(one) && !one.isTerminator())
        movable.push_back(&one);
    for (size_t start = 0; start < movable.size(); start += kPartInstructions)
      moveToPart(
          ArrayRef(movable).drop_front(start).take_front(kPartInstructions));
  }

  SmallVector<Instruction *> all;
  for (BasicBlock &block : whole)
    append_range(all, make_pointer_range(block));
  for (Function *part : parts)
    append_range(all, make_pointer_range(part->front()));
  for (Instruction *user : all)
    connect(*user);
  frame->setAllocatedType(ArrayType::get(b.getInt8Ty(), frameBytes));
  for (Instruction *one : reverse(all))
    if (isInstructionTriviallyDead(one))
      one->eraseFromParent();
}

void Splitter::moveToPart(ArrayRef<Instruction *> instructions) {
  SmallVector<Value *> arguments(make_pointer_range(whole.args()));
  arguments.push_back(frame);
  IRBuilder<> b(instructions.back()->getNextNode());
  auto *type = FunctionType::get(
      b.getVoidTy(), map_to_vector(arguments, std::mem_fn(&Value::getType)),
      /*isVarArg=*/false);
  Function *part = Function::Create(
      type, Function::InternalLinkage,
      whole.getName() + ".part" + Twine(parts.size()), whole.getParent());
  leaveUnoptimized(*part);
  parts.push_back(part);
  b.CreateCall(part, arguments);

  b.SetInsertPoint(BasicBlock::Create(b.getContext(), "", part));
  Instruction *end = b.CreateRetVoid();
  for (Instruction *instruction : instructions)
    instruction->moveBefore(end->getIterator());
}

/// Gives `user` operands of its own function.
void Splitter::connect(Instruction &user) {
  auto *phi = dyn_cast<PHINode>(&user);
  for (Use &use : user.operands()) {
    if (!phi) {
      use.set(bring(use, &user));
      continue;
    }
    // Two edges from one block must carry the same value.
    BasicBlock *from = phi->getIncomingBlock(use);
    phi->setIncomingValueForBlock(from, bring(use, from->getTerminator()));
  }
}

Value *Splitter::bring(Value *value, Instruction *before) {
  Function *here = before->getFunction();
  if (auto *argument = dyn_cast<Argument>(value))
    return here->getArg(argument->getArgNo());
  auto *instruction = dyn_cast<Instruction>(value);
  if (!instruction || instruction->getFunction() == here)
    return value;
  IRBuilder<> b(before);
  if (!isRepeatable(value))
    return b.CreateLoad(value->getType(), addressOf(b, slotOf(instruction)));
  Instruction *copy = b.Insert(instruction->clone());
  connect(*copy);
  return copy;
}

/// Has `value` stored as soon as it is known.
uint64_t Splitter::slotOf(Instruction *value) {
  auto [slot, isNew] = slots.try_emplace(value);
  if (isNew) {
    const DataLayout &layout = whole.getDataLayout();
    Align alignment = layout.getABITypeAlign(value->getType());
    frame->setAlignment(std::max(frame->getAlign(), alignment));
    slot->second = alignTo(frameBytes, alignment);
    frameBytes = slot->second + layout.getTypeAllocSize(value->getType());
    IRBuilder<> b(&**value->getInsertionPointAfterDef());
    b.CreateStore(value, addressOf(b, slot->second));
  }
  return slot->second;
}

Value *Splitter::addressOf(IRBuilder<> &b, uint64_t slot) {
  Function *here = b.GetInsertBlock()->getParent();
  Value *start = frame;
  if (here != &whole)
    start = here->getArg(whole.arg_size());
  return b.CreatePtrAdd(start, b.getInt64(slot));
}

void splitLongBlocks(Function &function) {
  SmallVector<BasicBlock *> blocks;
  for (BasicBlock &block : function)
    if (block.size() > kLongBlockInstructions)
      blocks.push_back(&block);
  if (!blocks.empty())
    Splitter(function).run(blocks);
  // Several of LLVM's passes are quadratic in their number.
  if (function.size() > kManyBlocks)
    leaveUnoptimized(function);
}

} // namespace ingot
