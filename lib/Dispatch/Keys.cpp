#include "ingot/Dispatch/Keys.h"

#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ScopedPrinter.h"

using namespace mlir;

namespace ingot {

static constexpr StringLiteral kContiguousKey = "contiguous";
static constexpr StringLiteral kStridedKey = "strided";

KeyTable::KeyTable() {
  add(kReferenceKey, KeyKind::Reference);
  for (StringRef type :
       {"i1", "i8", "i16", "i32", "i64", "f16", "bf16", "f32", "f64"})
    add(type, KeyKind::ElementType);
  add(kContiguousKey, KeyKind::Layout);
  add(kStridedKey, KeyKind::Layout);
  for (StringRef backend : {"cpu", "cuda"})
    add(backend, KeyKind::Backend);
  for (StringRef instructionSet : {"neon", "sse4.2", "avx2", "avx512", "sm_75",
                                   "sm_80", "sm_86", "sm_89", "sm_90"})
    add(instructionSet, KeyKind::InstructionSet);
  // Tracing goes outside, so that profiles do not time it.
  add(kProfileKey, KeyKind::Wrapper);
  add("trace", KeyKind::Wrapper);
}

void KeyTable::add(StringRef name, KeyKind kind) {
  if (kindOf(name))
    return;
  auto place =
      llvm::find_if(keys, [&](const Key &key) { return key.kind <= kind; });
  keys.insert(place, {name.str(), kind});
}

std::optional<KeyKind> KeyTable::kindOf(StringRef name) const {
  for (const Key &key : keys)
    if (key.name == name)
      return key.kind;
  return std::nullopt;
}

std::vector<std::string> KeyTable::all() const {
  std::vector<std::string> names;
  names.reserve(keys.size());
  for (const Key &key : keys)
    names.push_back(key.name);
  return names;
}

std::vector<std::string> KeyTable::ordered(const KeySet &set) const {
  std::vector<std::string> names;
  for (const Key &key : keys)
    if (set.contains(key.name))
      names.push_back(key.name);
  return names;
}

bool KeyTable::outranks(const KeySet &lhs, const KeySet &rhs) const {
  for (const Key &key : keys)
    if (lhs.contains(key.name) != rhs.contains(key.name))
      return lhs.contains(key.name);
  return false;
}

llvm::Error KeyTable::check(ArrayRef<std::string> include,
                            ArrayRef<std::string> exclude) const {
  for (const std::string &name :
       llvm::concat<const std::string>(include, exclude))
    if (!kindOf(name))
      return llvm::createStringError("unknown dispatch key '" + name +
                                     "': expected one of " +
                                     llvm::join(all(), ", "));
  for (const std::string &name : exclude) {
    if (name == kReferenceKey)
      return llvm::createStringError(
          "dispatch key '" + name +
          "' cannot be excluded: it is every kernel's last resort");
    if (llvm::is_contained(include, name))
      return llvm::createStringError("dispatch key '" + name +
                                     "' is both included and excluded");
  }
  return llvm::Error::success();
}

static bool isStrided(func::FuncOp kernel, unsigned argument) {
  auto type = dyn_cast<MemRefType>(kernel.getArgumentTypes()[argument]);
  if (!type || type.getLayout().isIdentity())
    return false;
  if (kernel.isExternal() || !kernel.getArgAttr(argument, kShapeAttr))
    return !type.areTrailingDimsContiguous(type.getRank());
  // The type has only `?` for a stride that depends on a symbol.
  auto [shape, strides] = bufferShapeOf(kernel.getArgument(argument));
  for (auto [extent, stride, dense] :
       llvm::zip(shape, strides, contiguousStrides(shape)))
    if (extent != 1 && stride != dense)
      return true;
  return false;
}

KeySet KeyTable::keysOf(func::FuncOp kernel, const Target &target) const {
  KeySet set = {kReferenceKey.str(), target.backend, target.instructionSet};
  bool strided =
      llvm::any_of(llvm::seq(kernel.getNumArguments()), [&](unsigned argument) {
        return isStrided(kernel, argument);
      });
  set.emplace(strided ? kStridedKey : kContiguousKey);
  for (Type type : kernel.getArgumentTypes()) {
    auto shaped = dyn_cast<ShapedType>(type);
    if (!shaped)
      continue;
    std::string name = llvm::to_string(shaped.getElementType());
    if (kindOf(name) == KeyKind::ElementType)
      set.insert(std::move(name));
  }
  return set;
}

} // namespace ingot
