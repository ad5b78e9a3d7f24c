// Walks a function's statements, keeping its scopes, and inlines its calls.

#include "Decoder.h"
#include "Warp.h"

#include <algorithm>
#include <utility>

using namespace simulator;

static const Opcodes &opcodes() {
  static const Opcodes table = [] {
    Opcodes all;
    for (auto add :
         {addControlOpcodes, addMoveOpcodes, addIntegerOpcodes, addBitOpcodes,
          addFloatOpcodes, addComparisonOpcodes, addConversionOpcodes,
          addMemoryOpcodes, addAtomicOpcodes, addWarpOpcodes, addMatrixOpcodes})
      add(all);
    return all;
  }();
  return table;
}

Program Program::decode(const Source &source, const Function &function,
                        const std::map<std::string_view, uint64_t> &addresses) {
  Program program;
  program.name = function.name;
  program.target = source.target;
  program.requiredThreads = function.requiredThreads;
  program.maxThreads = function.maxThreads;
  Decoder(source, program, addresses).decodeKernel(function);
  program.analyzeLoops();
  program.assignRegisters();
  return program;
}

Decoder::Decoder(const Source &source, Program &program,
                 const std::map<std::string_view, uint64_t> &addresses)
    : program(program), module(source), addresses(addresses) {
  // Slot 0 is the guard of the steps that have none.
  literal(kAllLanes, 0);
}

void Decoder::fail(const std::string &message) const {
  throw Fault(Fault::InvalidPtx,
              format("kernel '%.400s', line %u: '%s': %s", program.name.c_str(),
                     statement->line, std::string(statement->name).c_str(),
                     message.c_str()));
}

void Decoder::requireTarget(int capability) const {
  if (program.target < capability)
    fail(format("requires sm_%d, but the target is sm_%d", capability,
                program.target));
}

void Decoder::decodeKernel(const Function &function) {
  statement = &function.body.front();
  Scope parameters;
  for (const Variable &parameter : function.parameters) {
    if (!function.isEntry) {
      parameters[parameter.name] = allocate(parameter);
      continue;
    }
    size_t offset = alignTo(program.parameterSpaceBytes, parameter.alignment);
    parameters[parameter.name] = {&parameter, Space::Param, offset};
    program.parameterOffsets.push_back(offset);
    program.parameterBytes.push_back(parameter.bytes);
    program.parameterSpaceBytes = offset + parameter.bytes;
  }
  for (const Variable &result : function.results)
    parameters[result.name] = allocate(result);
  decodeBody(function, std::move(parameters));
  emit(nullptr, {}, {}).flow = Flow::Exit;

  for (Step &step : program.steps)
    if (step.flow == Flow::Branch)
      step.immediate = labels[step.immediate];
  for (std::vector<uint32_t> &table : program.tables)
    for (uint32_t &target : table)
      target = labels[target];
}

void Decoder::decodeBody(const Function &function, Scope parameters) {
  std::vector<Scope> outer = std::exchange(scopes, {});
  scopes.push_back(std::move(parameters));
  calls.emplace_back(&function, newLabel());
  for (const Statement &next : function.body) {
    statement = &next;
    switch (next.kind) {
    case Statement::Open:
      openScope(&next);
      break;
    case Statement::Close:
      scopes.pop_back();
      break;
    case Statement::Declaration:
      scopes.back()[next.variable.name] = allocate(next.variable);
      break;
    case Statement::Label:
      labels[scopes.back()[next.name].value] = program.steps.size();
      break;
    case Statement::Instruction:
      decodeInstruction(next);
      break;
    }
  }
  labels[calls.back().second] = program.steps.size();
  calls.pop_back();
  scopes = std::move(outer);
}

uint32_t Decoder::newLabel() {
  labels.push_back(0);
  return labels.size() - 1;
}

/// A label can be used before it is reached, so all are declared on entry.
void Decoder::openScope(const Statement *open) {
  Scope &scope = scopes.emplace_back();
  for (int depth = 1; depth;) {
    ++open;
    depth += (open->kind == Statement::Open) - (open->kind == Statement::Close);
    if (depth != 1 || open->kind != Statement::Label)
      continue;
    Symbol label{nullptr, Space::Generic, newLabel(), open};
    if (!scope.emplace(open->name, label).second) {
      statement = open;
      fail("the label is defined twice");
    }
  }
}

void Decoder::decodeInstruction(const Statement &instruction) {
  modifiers.clear();
  std::string_view rest = instruction.name;
  for (size_t dot; (dot = rest.rfind('.')) != std::string_view::npos;) {
    modifiers.insert(modifiers.begin(), rest.substr(dot + 1));
    rest = rest.substr(0, dot);
  }
  currentOpcode = rest;
  operandsTaken = 0;
  size_t first = firstStep = program.steps.size();
  if (instruction.guard) {
    Operand predicate = *instruction.guard;
    guardFlip = std::exchange(predicate.negated, false) ? kAllLanes : 0;
    guard = source(predicate, kPred);
  }

  auto [begin, end] = opcodes().equal_range(currentOpcode);
  if (std::none_of(begin, end,
                   [&](auto &entry) { return entry.second(*this); }))
    fail("unknown instruction");
  if (!modifiers.empty())
    fail("unknown modifier '." + std::string(modifiers.front()) + "'");
  if (operandsTaken != operandCount())
    fail(format("has %zu operands, but takes %zu", operandCount(),
                operandsTaken));
  if (first < program.steps.size())
    program.steps[first].counts = true;
  guard = guardFlip = 0;
}

Decoder::Symbol Decoder::allocate(const Variable &variable) {
  auto reserve = [&](size_t &used) {
    used = alignTo(used, variable.alignment) + variable.bytes;
    return used - variable.bytes;
  };
  switch (variable.space) {
  case Space::Register: {
    Slot first = program.slotBytes.size();
    program.slotBytes.resize(first + std::max(variable.range, 1u),
                             variable.type.bytes);
    return {&variable, Space::Register, first};
  }
  // Arguments of calls are kept with the thread's local variables.
  case Space::Param:
  case Space::Local:
    return {&variable, Space::Local, reserve(program.localBytes)};
  case Space::Shared: {
    auto [entry, isNew] = sharedAddresses.try_emplace(&variable);
    if (variable.isExtern)
      program.dynamicSharedAlignment =
          std::max(program.dynamicSharedAlignment, variable.alignment);
    else if (isNew)
      entry->second = kSharedStart + reserve(program.staticSharedBytes);
    return {&variable, Space::Shared, entry->second};
  }
  default:
    if (!addresses.contains(variable.name))
      fail("'" + std::string(variable.name) + "' is not defined in the module");
    return {&variable, variable.space, addresses.at(variable.name)};
  }
}

const Decoder::Symbol *Decoder::find(std::string_view name) {
  std::string_view stem =
      name.substr(0, name.find_last_not_of("0123456789") + 1);
  uint64_t number = 0;
  for (char digit : name.substr(stem.size()))
    number = number * 10 + (digit - '0');
  for (auto scope = scopes.rbegin(); scope != scopes.rend(); ++scope) {
    auto found = scope->find(name);
    if (found != scope->end() &&
        !(found->second.variable && found->second.variable->range))
      return &found->second;
    found = scope->find(stem);
    if (stem == name || found == scope->end() || !found->second.variable ||
        number >= found->second.variable->range)
      continue;
    // A member of `stem<range>` gets an entry when it is first used.
    static const Variable kMember;
    Symbol member{&kMember, Space::Register, found->second.value + number};
    return &(scope->emplace(name, member).first->second);
  }
  if (auto found = globals.find(name); found != globals.end())
    return &found->second;
  for (const Variable &variable : module.variables)
    if (variable.name == name)
      return &(globals[name] = allocate(variable));
  return nullptr;
}

const Decoder::Symbol &Decoder::findLabel(const Operand &operand) {
  const Symbol *symbol = find(operand.name);
  if (!symbol || !symbol->label)
    fail("'" + std::string(operand.name) + "' is not a label");
  return *symbol;
}

Step &Decoder::emit(Handler run, const Slots &results, const Slots &sources) {
  Step &step = program.steps.emplace_back();
  step.run = run;
  step.guard = guard;
  step.guardFlip = guardFlip;
  step.line = statement->line;
  step.results = results.size();
  step.operands = results.size() + sources.size();
  std::ranges::copy(sources,
                    std::ranges::copy(results, step.slots.begin()).out);
  return step;
}

Step &Decoder::emitAccess(Handler run, const Slots &results,
                          const Address &address, Slots sources,
                          unsigned bytes) {
  sources.insert(sources.begin(), address.base);
  Step &step = emit(run, results, sources);
  step.space = address.space;
  step.immediate = address.offset;
  step.addressBytes = bytesOf(address.base);
  step.accessBytes = bytes;
  return step;
}

Slot Decoder::compute(Handler run, unsigned bytes, const Slots &sources) {
  Slot result = temporary(bytes);
  emit(run, {result}, sources);
  return result;
}

void Decoder::assign(Slot result, Slot value) {
  // The step that made the value can write the result itself, if it is last.
  if (program.steps.size() > firstStep && value < isTemporary.size() &&
      isTemporary[value]) {
    Step &last = program.steps.back();
    auto end = last.slots.begin() + last.results;
    if (auto made = std::find(last.slots.begin(), end, value); made != end) {
      *made = result;
      return;
    }
  }
  emit(copyHandler(bytesOf(result)), {result}, {value});
}

void Decoder::emitBranch(const Operand &label) {
  uint64_t target = findLabel(label).value;
  Step &step = emit(nullptr, {}, {});
  step.flow = Flow::Branch;
  step.immediate = int64_t(target);
}

void Decoder::emitTable(Slot index, const Operand &label) {
  std::vector<uint32_t> table;
  for (const Operand &target : findLabel(label).label->operands)
    table.push_back(findLabel(target).value);
  Step &step = emit(nullptr, {}, {index});
  step.flow = Flow::Table;
  step.immediate = int64_t(program.tables.size());
  program.tables.push_back(std::move(table));
}

void Decoder::emitReturn() {
  Step &step = emit(nullptr, {}, {});
  step.flow = calls.size() == 1 ? Flow::Exit : Flow::Branch;
  step.immediate = calls.back().second;
}

void Decoder::emitCall(const Operand &callee,
                       const std::vector<Operand> &results,
                       const std::vector<Operand> &arguments) {
  std::string name(callee.name);
  auto function = std::ranges::find_if(module.functions, [&](auto &candidate) {
    return candidate.name == name && !candidate.body.empty();
  });
  if (function == module.functions.end()) {
    // The driver has these two, and NVIDIA's headers call them on error paths.
    if (name != "vprintf" && name != "__assertfail")
      fail("calls '" + name + "', which the module does not define");
    emit(
        [](Warp &warp, const Step &step, Mask active) {
          warp.fail(step, firstLane(active), Fault::Other,
                    "calls printf or fails an assertion");
        },
        {}, {});
    return;
  }
  if (std::ranges::any_of(calls,
                          [&](auto &c) { return c.first == &*function; }))
    fail("recursion is not simulated");

  Scope parameters;
  auto bind = [&](const std::vector<Variable> &formal,
                  const std::vector<Operand> &actual) {
    if (formal.size() != actual.size())
      fail("does not match the declaration of '" + name + "'");
    for (size_t i = 0; i < formal.size(); ++i) {
      const Symbol *symbol = find(actual[i].name);
      if (!symbol || symbol->space != Space::Local ||
          symbol->variable->bytes != formal[i].bytes)
        fail("an argument is not a .param variable of the right size");
      parameters[formal[i].name] = *symbol;
    }
  };
  bind(function->results, results);
  bind(function->parameters, arguments);

  uint32_t after = newLabel();
  if (guard) {
    Step &skip = emit(nullptr, {}, {});
    skip.flow = Flow::Branch;
    skip.guardFlip = ~guardFlip;
    skip.immediate = after;
    guard = guardFlip = 0;
  }
  auto saved = std::tuple(statement, modifiers, operandsTaken);
  decodeBody(*function, std::move(parameters));
  std::tie(statement, modifiers, operandsTaken) = saved;
  labels[after] = program.steps.size();
}
