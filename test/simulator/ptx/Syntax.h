// PTX as it is written, before any instruction is given a meaning.

#ifndef INGOT_TEST_SIMULATOR_PTX_SYNTAX_H
#define INGOT_TEST_SIMULATOR_PTX_SYNTAX_H

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace simulator {

[[gnu::format(printf, 1, 2)]] std::string format(const char *pattern, ...);

struct Type {
  enum Kind : uint8_t { Bits, Unsigned, Signed, Float, BFloat, Tf32, Pred };
  /// From a name without its dot, such as "f16x2".
  static std::optional<Type> parse(std::string_view name);

  bool isInteger() const { return kind <= Signed; }
  bool isFloat() const { return kind == Float || kind == BFloat; }
  /// The type of each half of a pair, or else this type.
  Type element() const { return {kind, isPair ? bytes / 2 : bytes}; }
  bool operator==(const Type &) const = default;

  Kind kind = Bits;
  /// 0 for a predicate.
  unsigned bytes = 0;
  bool isPair = false;
};

constexpr Type kPred{Type::Pred, 0}, kB16{Type::Bits, 2}, kB32{Type::Bits, 4},
    kB64{Type::Bits, 8}, kF16{Type::Float, 2}, kBF16{Type::BFloat, 2},
    kF32{Type::Float, 4}, kF64{Type::Float, 8};

enum class Space : uint8_t {
  Generic,
  Global,
  Const,
  Shared,
  Local,
  Param,
  Register
};

std::optional<Space> parseSpace(std::string_view name);

struct Operand {
  enum Kind : uint8_t {
    Name,    ///< name or name+value
    Integer, ///< value
    Single,  ///< value holds the bits of an f32
    Double,  ///< value holds the bits of an f64
    Address, ///< [items[0]]
    Vector,  ///< {items}
    List,    ///< (items)
    Pair     ///< items[0]|items[1]
  };
  /// The bits of a literal as `type`; nothing if it cannot have that type.
  std::optional<uint64_t> literalAs(Type type) const;

  Kind kind = Name;
  bool negated = false;
  std::string_view name;
  uint64_t value = 0;
  std::vector<Operand> items;
};

struct Variable {
  Space space = Space::Register;
  std::string_view name;
  Type type;
  size_t bytes = 0, alignment = 1;
  /// N for the registers `name<N>`.
  unsigned range = 0;
  bool isExtern = false;
  std::vector<Operand> initializer;
};

struct Statement {
  enum Kind : uint8_t { Instruction, Label, Declaration, Open, Close };
  Kind kind = Instruction;
  unsigned line = 0;
  /// An opcode with its modifiers, or a label.
  std::string_view name;
  std::optional<Operand> guard;
  /// For a label, its `.branchtargets`.
  std::vector<Operand> operands;
  Variable variable;
};

struct Function {
  std::string_view name;
  unsigned line = 0;
  bool isEntry = false;
  std::vector<Variable> results, parameters;
  std::optional<std::array<uint32_t, 3>> requiredThreads, maxThreads;
  /// With its outer braces; empty for a declaration.
  std::vector<Statement> body;
};

struct Source {
  /// The result points into `text`.
  static Source parse(std::string_view text);

  int target = 0;
  std::vector<Variable> variables;
  std::vector<Function> functions;
};

} // namespace simulator

#endif // INGOT_TEST_SIMULATOR_PTX_SYNTAX_H
