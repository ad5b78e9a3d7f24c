#include "Partition.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Module.h"

#include <algorithm>

using namespace llvm;

namespace ingot {

/// Below this, setting up a code generator costs more than the part does.
static constexpr size_t kMinPartInstructions = 2000;
static constexpr size_t kMaxParts = 32;

static bool isCopied(const GlobalObject &object) {
  if (!object.hasLocalLinkage())
    return false;
  if (const auto *function = dyn_cast<Function>(&object))
    return function->hasFnAttribute(Attribute::AlwaysInline);
  return cast<GlobalVariable>(object).isConstant();
}

/// Lets the other parts see a local symbol, under a name that no C code has.
static void share(GlobalObject &object) {
  if (!object.hasLocalLinkage())
    return;
  object.setName("ingot." + object.getName().str());
  object.setLinkage(GlobalValue::ExternalLinkage);
  object.setVisibility(GlobalValue::HiddenVisibility);
}

Partition::Partition(std::unique_ptr<Module> module) {
  struct Symbol {
    StringRef name;
    size_t instructions;
  };
  std::vector<Symbol> symbols;
  size_t total = 0;
  for (GlobalObject &object : module->global_objects()) {
    if (object.isDeclaration() || isCopied(object))
      continue;
    share(object);
    auto *function = dyn_cast<Function>(&object);
    symbols.push_back(
        {object.getName(), function ? function->getInstructionCount() : 0});
    total += symbols.back().instructions;
  }
  partCount = std::max<size_t>(
      1, std::min({total / kMinPartInstructions, symbols.size(), kMaxParts}));

  // Largest first, each into the smallest part. The largest then start first.
  sort(symbols, [](const Symbol &lhs, const Symbol &rhs) {
    return std::tie(rhs.instructions, lhs.name) <
           std::tie(lhs.instructions, rhs.name);
  });
  std::vector<size_t> sizes(partCount);
  for (const Symbol &symbol : symbols) {
    auto smallest = min_element(sizes);
    *smallest += symbol.instructions;
    owners[symbol.name] = smallest - sizes.begin();
  }

  raw_svector_ostream os(bitcode);
  WriteBitcodeToFile(*module, os);
}

std::unique_ptr<Module> Partition::load(size_t part,
                                        LLVMContext &context) const {
  std::unique_ptr<Module> module =
      cantFail(getLazyBitcodeModule({bitcode, "ingot"}, context));
  auto isElsewhere = [&](const GlobalObject &object) {
    auto owner = owners.find(object.getName());
    return owner != owners.end() && owner->second != part;
  };
  for (Function &function : *module)
    if (isElsewhere(function))
      function.deleteBody();
  cantFail(module->materializeAll());
  for (GlobalVariable &variable : module->globals())
    if (isElsewhere(variable))
      variable.setInitializer(nullptr);
  return module;
}

} // namespace ingot
