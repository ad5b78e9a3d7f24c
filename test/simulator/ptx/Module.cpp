// A parsed module: its kernels, and the memory of its variables.

#include "Program.h"

#include <cstring>

using namespace simulator;

namespace {

class DecodedKernel : public Kernel {
public:
  DecodedKernel(Program program, const DeviceMemory &variables)
      : program(std::move(program)), variables(variables) {}

  std::vector<size_t> parameterBytes() const override {
    return program.parameterBytes;
  }
  size_t staticSharedBytes() const override {
    return program.staticSharedBytes;
  }
  Counts run(const Launch &launch, const DeviceMemory &memory) const override {
    return program.run(launch, memory, variables);
  }

private:
  Program program;
  const DeviceMemory &variables;
};

class DecodedModule : public Module {
public:
  explicit DecodedModule(const Source &source) : target(source.target) {
    std::map<std::string_view, uint64_t> addresses = defineVariables(source);
    for (const Function &function : source.functions) {
      if (function.body.empty())
        continue;
      // A function that no kernel calls must be valid too.
      Program program = Program::decode(source, function, addresses);
      std::string name = program.name;
      if (function.isEntry &&
          !kernels.try_emplace(name, std::move(program), variables).second)
        throw Fault(Fault::InvalidPtx,
                    format("line %u: kernel '%s' is defined twice",
                           function.line, name.c_str()));
    }
  }

  int computeCapability() const override { return target; }

  const Kernel *find(std::string_view name) const override {
    auto found = kernels.find(name);
    return found == kernels.end() ? nullptr : &found->second;
  }

private:
  std::map<std::string_view, uint64_t> defineVariables(const Source &source) {
    std::map<std::string_view, uint64_t> addresses;
    uint64_t next = kModuleVariables;
    for (const Variable &variable : source.variables) {
      if (variable.isExtern ||
          (variable.space != Space::Global && variable.space != Space::Const))
        continue;
      // A gap follows each, so that an overrun is out of bounds.
      uint64_t address =
          alignTo(next, std::max<size_t>(variable.alignment, 256));
      next = address + variable.bytes + 256;
      addresses[variable.name] = address;
      char *data = storage.emplace_back(variable.bytes).data();
      variables[address] = {data, variable.bytes};
      for (const Operand &value : variable.initializer) {
        std::optional<uint64_t> bits = value.literalAs(variable.type);
        if (addresses.contains(value.name))
          bits = addresses[value.name] + value.value;
        if (!bits)
          throw Fault(Fault::InvalidPtx, "an initial value of '" +
                                             std::string(variable.name) +
                                             "' does not have its type");
        memcpy(data, &*bits, variable.type.bytes);
        data += variable.type.bytes;
      }
    }
    return addresses;
  }

  int target;
  std::vector<std::vector<char>> storage;
  DeviceMemory variables;
  std::map<std::string, DecodedKernel, std::less<>> kernels;
};

} // namespace

std::unique_ptr<Module> Module::parse(std::string_view ptx) {
  return std::make_unique<DecodedModule>(Source::parse(ptx));
}
