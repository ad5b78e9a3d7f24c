// The decoder's view of the current instruction: its modifiers and operands.

#include "Decoder.h"
#include "Lanes.h"

#include <algorithm>

using namespace simulator;

bool Decoder::take(std::string_view modifier) {
  auto found = std::ranges::find(modifiers, modifier);
  if (found == modifiers.end())
    return false;
  modifiers.erase(found);
  return true;
}

int Decoder::takeAny(std::initializer_list<std::string_view> choices) {
  for (const std::string_view &choice : choices)
    if (take(choice))
      return int(&choice - choices.begin());
  return -1;
}

int Decoder::takeOne(std::initializer_list<std::string_view> choices) {
  int taken = takeAny(choices);
  if (taken >= 0)
    return taken;
  std::string names;
  for (std::string_view choice : choices)
    names += " ." + std::string(choice);
  fail("needs one of the modifiers" + names);
}

Type Decoder::peekType() const {
  for (std::string_view modifier : modifiers)
    if (std::optional<Type> type = Type::parse(modifier))
      return *type;
  fail("lacks a known type");
}

Type Decoder::takeType() {
  Type type = peekType();
  modifiers.erase(std::ranges::find_if(
      modifiers, [](auto name) { return Type::parse(name).has_value(); }));
  return type;
}

Space Decoder::takeSpace() {
  for (std::string_view modifier : modifiers) {
    std::optional<Space> space = parseSpace(modifier);
    if (space && space != Space::Register && take(modifier))
      return *space;
  }
  return Space::Generic;
}

const Operand &Decoder::operand(size_t index) {
  if (index >= operandCount())
    fail("has too few operands");
  operandsTaken = std::max(operandsTaken, index + 1);
  return statement->operands[index];
}

std::vector<Operand> Decoder::elements(size_t index, size_t count) {
  const Operand &whole = operand(index);
  std::vector<Operand> items =
      whole.kind == Operand::Vector ? whole.items : std::vector{whole};
  if (items.size() != count)
    fail(format("operand %zu has %zu elements, but needs %zu", index,
                items.size(), count));
  return items;
}

uint64_t Decoder::integer(size_t index) {
  if (operand(index).kind != Operand::Integer)
    fail(format("operand %zu is not a constant integer", index));
  return operand(index).value;
}

Slot Decoder::temporary(unsigned bytes) {
  program.slotBytes.push_back(bytes);
  isTemporary.resize(program.slotBytes.size());
  isTemporary.back() = true;
  return program.slotBytes.size() - 1;
}

Slot Decoder::input(Input::Kind kind, uint64_t value, unsigned bytes) {
  auto [entry, isNew] =
      inputs.try_emplace({kind, value, bytes}, program.slotBytes.size());
  if (isNew) {
    program.slotBytes.push_back(bytes);
    program.inputs.push_back({kind, value, bytes, entry->second});
  }
  return entry->second;
}

std::optional<Slot> Decoder::specialRegister(std::string_view name,
                                             unsigned bytes) {
  static constexpr std::pair<std::string_view, Input::Kind> kVectors[] = {
      {"%tid.", Input::ThreadId},
      {"%ntid.", Input::BlockSize},
      {"%ctaid.", Input::BlockId},
      {"%nctaid.", Input::GridSize}};
  static constexpr std::tuple<std::string_view, Input::Kind, int> kScalars[] = {
      {"%laneid", Input::LaneId, 0},
      {"%warpid", Input::WarpId, 0},
      {"WARP_SZ", Input::Literal, kLanes},
      {"%dynamic_smem_size", Input::DynamicSharedSize, 0},
      {"%lanemask_lt", Input::LaneMask, 1},
      {"%lanemask_eq", Input::LaneMask, 2},
      {"%lanemask_le", Input::LaneMask, 3},
      {"%lanemask_gt", Input::LaneMask, 4},
      {"%lanemask_ge", Input::LaneMask, 6}};
  for (auto [prefix, kind] : kVectors)
    if (name.starts_with(prefix) && name.size() == prefix.size() + 1 &&
        name.back() >= 'x' && name.back() <= 'z')
      return input(kind, name.back() - 'x', bytes);
  for (auto [spelling, kind, value] : kScalars)
    if (name == spelling)
      return input(kind, value, bytes);
  return std::nullopt;
}

Slot Decoder::addressOf(const Symbol &symbol, uint64_t offset, unsigned bytes) {
  if (symbol.space == Space::Shared && symbol.variable->isExtern)
    return input(Input::DynamicShared, offset, bytes);
  return literal(symbol.value + offset, bytes);
}

std::optional<unsigned> Decoder::registerBytes(const Operand &operand) {
  const Symbol *symbol =
      operand.kind == Operand::Name ? find(operand.name) : nullptr;
  if (!symbol || symbol->space != Space::Register)
    return std::nullopt;
  return bytesOf(symbol->value);
}

Slot Decoder::source(const Operand &operand, Type type) {
  if (operand.kind != Operand::Name) {
    if (std::optional<uint64_t> bits = operand.literalAs(type))
      return literal(*bits, type.bytes);
    fail("an operand does not have the instruction's type");
  }
  std::string name(operand.name);
  const Symbol *symbol = find(operand.name);
  if (!symbol || symbol->label) {
    if (std::optional<Slot> special = specialRegister(name, type.bytes))
      return *special;
    fail("'" + name + "' is not declared");
  }
  if (symbol->space != Space::Register)
    return addressOf(*symbol, operand.value, type.bytes);
  Slot slot = symbol->value;
  if (bytesOf(slot) != type.bytes || operand.value ||
      (operand.negated && type != kPred))
    fail("'" + name + "' does not have the instruction's type");
  if (operand.negated)
    return compute(onPredicates([](Mask a) { return ~a; }), 0, {slot});
  return slot;
}

Slot Decoder::result(const Operand &operand, Type type) {
  if (operand.name == "_")
    return temporary(type.bytes);
  if (!registerBytes(operand) || operand.negated)
    fail("the result '" + std::string(operand.name) +
         "' is not a declared register");
  return source(operand, type);
}

Slot Decoder::truncatedSource(const Operand &operand, Type type) {
  unsigned bytes = registerBytes(operand).value_or(0);
  if (bytes <= type.bytes)
    return source(operand, type);
  return resize(*this, source(operand, {Type::Bits, bytes}), type.bytes, false);
}

void Decoder::assignExtended(const Operand &operand, Slot value, Type type) {
  unsigned bytes = std::max(registerBytes(operand).value_or(0), type.bytes);
  value = resize(*this, value, bytes, type.kind == Type::Signed);
  assign(result(operand, {Type::Bits, bytes}), value);
}

Address Decoder::address(size_t index, Space space) {
  const Operand &brackets = operand(index);
  if (brackets.kind != Operand::Address || brackets.items.size() != 1)
    fail(format("operand %zu is not an address", index));
  const Operand &base = brackets.items[0];
  auto offset = int64_t(base.value);
  if (base.kind == Operand::Integer)
    return {space, literal(0, 8), offset};
  const Symbol *symbol = find(base.name);
  if (!symbol || symbol->label)
    fail("'" + std::string(base.name) + "' is not declared");
  if (symbol->space != Space::Register) {
    if (space != Space::Generic && space != symbol->variable->space)
      fail("'" + std::string(base.name) + "' is in another state space");
    return {symbol->space, addressOf(*symbol, 0, 8), offset};
  }
  if (bytesOf(symbol->value) <
      (space == Space::Generic || space == Space::Global ? 8 : 4))
    fail("'" + std::string(base.name) + "' is too narrow for an address");
  if (space == Space::Param && !calls.back().first->isEntry)
    space = Space::Local;
  return {space, Slot(symbol->value), offset};
}

std::optional<size_t> Decoder::parameterOffset(size_t index, unsigned bytes) {
  const Operand &brackets = operand(index);
  if (brackets.kind != Operand::Address || brackets.items.size() != 1)
    return std::nullopt;
  const Operand &base = brackets.items[0];
  const Symbol *symbol = find(base.name);
  if (!symbol || symbol->space != Space::Param)
    return std::nullopt;
  if (base.value > symbol->variable->bytes ||
      base.value + bytes > symbol->variable->bytes)
    fail("reads out of bounds of '" + std::string(base.name) + "'");
  if ((symbol->value + base.value) % bytes)
    fail("is misaligned in '" + std::string(base.name) + "'");
  return symbol->value + base.value;
}
