// Turns statements into steps. The function for an opcode takes the modifiers
// and operands that it understands; any that remain make the PTX invalid.

#ifndef INGOT_TEST_SIMULATOR_PTX_DECODER_H
#define INGOT_TEST_SIMULATOR_PTX_DECODER_H

#include "Program.h"

#include <unordered_map>

namespace simulator {

class Decoder;
using Slots = std::vector<Slot>;

/// Several families may define an opcode, for different types. The function
/// returns false, having taken nothing, if the instruction is not its own.
using Opcodes = std::unordered_multimap<std::string_view, bool (*)(Decoder &)>;
void addControlOpcodes(Opcodes &opcodes);
void addMoveOpcodes(Opcodes &opcodes);
void addIntegerOpcodes(Opcodes &opcodes);
void addBitOpcodes(Opcodes &opcodes);
void addFloatOpcodes(Opcodes &opcodes);
void addComparisonOpcodes(Opcodes &opcodes);
void addConversionOpcodes(Opcodes &opcodes);
void addMemoryOpcodes(Opcodes &opcodes);
void addAtomicOpcodes(Opcodes &opcodes);
void addWarpOpcodes(Opcodes &opcodes);
void addMatrixOpcodes(Opcodes &opcodes);

/// A decoded `[base+offset]`.
struct Address {
  Space space;
  Slot base;
  int64_t offset;
};

class Decoder {
public:
  Decoder(const Source &source, Program &program,
          const std::map<std::string_view, uint64_t> &addresses);
  void decodeKernel(const Function &function);

  [[noreturn]] void fail(const std::string &message) const;
  void requireTarget(int capability) const;

  std::string_view opcode() const { return currentOpcode; }
  bool take(std::string_view modifier);
  /// The position in `choices` of the modifier that was taken, or -1.
  int takeAny(std::initializer_list<std::string_view> choices);
  int takeOne(std::initializer_list<std::string_view> choices);
  /// The first type among the remaining modifiers.
  Type peekType() const;
  Type takeType();
  Space takeSpace();

  size_t operandCount() const { return statement->operands.size(); }
  const Operand &operand(size_t index);
  /// The `count` elements of a vector; a scalar is a vector of one.
  std::vector<Operand> elements(size_t index, size_t count);
  uint64_t integer(size_t index);
  /// The size of the register that `operand` names, if it names one.
  std::optional<unsigned> registerBytes(const Operand &operand);
  Slot source(const Operand &operand, Type type);
  Slot result(const Operand &operand, Type type);
  Slot source(size_t index, Type type) { return source(operand(index), type); }
  Slot result(size_t index, Type type) { return result(operand(index), type); }
  /// As ld, st and cvt have them: the register may be wider than the type.
  Slot truncatedSource(const Operand &operand, Type type);
  void assignExtended(const Operand &operand, Slot value, Type type);
  Address address(size_t index, Space space);
  /// Where `[name+offset]` is among the kernel's parameters, if it is there.
  std::optional<size_t> parameterOffset(size_t index, unsigned bytes);

  Slot temporary(unsigned bytes);
  Slot input(Input::Kind kind, uint64_t value, unsigned bytes);
  Slot literal(uint64_t value, unsigned bytes) {
    return input(Input::Literal, value, bytes);
  }
  unsigned bytesOf(Slot slot) const { return program.slotBytes[slot]; }

  /// The step is valid until the next is emitted.
  Step &emit(Handler run, const Slots &results, const Slots &sources);
  Step &emitAccess(Handler run, const Slots &results, const Address &address,
                   Slots sources, unsigned bytes);
  /// Emits a step whose result is a new temporary.
  Slot compute(Handler run, unsigned bytes, const Slots &sources);
  /// Gives `value`, a temporary that has no other use, to `result`.
  void assign(Slot result, Slot value);

  void emitBranch(const Operand &label);
  void emitTable(Slot index, const Operand &label);
  void emitReturn();
  void emitCall(const Operand &callee, const std::vector<Operand> &results,
                const std::vector<Operand> &arguments);

  Program &program;

private:
  struct Symbol {
    /// Null for a label.
    const Variable *variable = nullptr;
    Space space = Space::Register;
    /// A slot, an address or a label's number.
    uint64_t value = 0;
    const Statement *label = nullptr;
  };
  using Scope = std::unordered_map<std::string_view, Symbol>;

  void decodeBody(const Function &function, Scope parameters);
  void openScope(const Statement *open);
  void decodeInstruction(const Statement &instruction);
  Symbol allocate(const Variable &variable);
  const Symbol *find(std::string_view name);
  const Symbol &findLabel(const Operand &operand);
  Slot addressOf(const Symbol &symbol, uint64_t offset, unsigned bytes);
  std::optional<Slot> specialRegister(std::string_view name, unsigned bytes);
  uint32_t newLabel();

  const Source &module;
  const std::map<std::string_view, uint64_t> &addresses;
  std::vector<Scope> scopes;
  /// The module's variables, and those that a function has in shared memory.
  Scope globals;
  std::map<const Variable *, uint64_t> sharedAddresses;
  std::map<std::tuple<Input::Kind, uint64_t, unsigned>, Slot> inputs;
  /// The step of each label.
  std::vector<uint32_t> labels;
  /// The functions being inlined, each with the label that it returns to.
  std::vector<std::pair<const Function *, uint32_t>> calls;

  const Statement *statement = nullptr;
  std::string_view currentOpcode;
  std::vector<std::string_view> modifiers;
  size_t operandsTaken = 0, firstStep = 0;
  Slot guard = 0;
  Mask guardFlip = 0;
  std::vector<bool> isTemporary;
};

/// Copies a slot whose lanes have `bytes` each.
Handler copyHandler(unsigned bytes);
/// Truncates or extends integers.
Slot resize(Decoder &decoder, Slot value, unsigned bytes, bool isSigned);
/// Between a value and its equal parts, least significant first.
Slots unpack(Decoder &decoder, Slot value, unsigned count);
Slot pack(Decoder &decoder, const Slots &parts);

} // namespace simulator

#endif // INGOT_TEST_SIMULATOR_PTX_DECODER_H
