// Dispatch keys: the facts about a kernel that choose its code generator.

#ifndef INGOT_DISPATCH_KEYS_H
#define INGOT_DISPATCH_KEYS_H

#include "ingot/Target/Target.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/Error.h"

#include <optional>
#include <set>
#include <string>
#include <vector>

namespace ingot {

/// In ascending priority.
enum class KeyKind : uint8_t {
  Reference,
  ElementType,
  Layout,
  Backend,
  InstructionSet,
  /// Has no entries: it wraps the kernel's calls, and dispatch goes on.
  Wrapper,
};

/// The lowest key. Every kernel has it.
inline constexpr llvm::StringLiteral kReferenceKey = "reference";
inline constexpr llvm::StringLiteral kProfileKey = "profile";

using KeySet = std::set<std::string, std::less<>>;

/// The keys that exist, and their order.
class KeyTable {
public:
  /// Holds the built-in keys.
  KeyTable();

  /// Adds a key above the others of its kind, unless it exists.
  void add(llvm::StringRef name, KeyKind kind);

  std::optional<KeyKind> kindOf(llvm::StringRef name) const;

  /// Every key, highest first.
  std::vector<std::string> all() const;
  /// The keys of `set` that exist, highest first.
  std::vector<std::string> ordered(const KeySet &set) const;
  /// Whether the highest key that only one of the sets has is in `lhs`.
  bool outranks(const KeySet &lhs, const KeySet &rhs) const;

  /// Checks the keys that a user asks to include and to exclude.
  llvm::Error check(llvm::ArrayRef<std::string> include,
                    llvm::ArrayRef<std::string> exclude) const;

  /// The keys of a kernel that runs on `target`.
  KeySet keysOf(mlir::func::FuncOp kernel, const Target &target) const;

private:
  struct Key {
    std::string name;
    KeyKind kind;
  };
  /// Highest first.
  std::vector<Key> keys;
};

} // namespace ingot

#endif // INGOT_DISPATCH_KEYS_H
