// Reads the text of a PTX module into a Source.

#include "Ptx.h"
#include "Syntax.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <cstdlib>

using namespace simulator;

namespace {

class Parser {
public:
  explicit Parser(std::string_view text) : text(text) { advance(); }

  Source parseModule() {
    Source source;
    expect(".version");
    advance();
    expect(".target");
    if (!token.starts_with("sm_"))
      fail("expected an architecture");
    source.target = int(strtol(std::string(next()).c_str() + 3, nullptr, 10));
    while (accept(","))
      expect("debug");
    expect(".address_size");
    expect("64");
    while (!token.empty()) {
      if (skipAnnotation())
        continue;
      bool isExtern = accept(".extern");
      if (!accept(".visible"))
        accept(".weak");
      if (token == ".entry" || token == ".func") {
        source.functions.push_back(parseFunction());
        continue;
      }
      for (Variable &variable : parseDeclaration()) {
        variable.isExtern = isExtern;
        source.variables.push_back(std::move(variable));
      }
    }
    return source;
  }

private:
  [[noreturn]] void fail(const std::string &message) const {
    throw Fault(Fault::InvalidPtx,
                format("line %u: %s, at '%s'", line, message.c_str(),
                       std::string(token).c_str()));
  }

  void skipSpace() {
    for (;;) {
      size_t length = 0;
      if (text.starts_with("//"))
        length = std::min(text.find('\n'), text.size());
      else if (text.starts_with("/*"))
        length = std::min(text.find("*/"), text.size() - 2) + 2;
      else if (!text.empty() && (!text[0] || isspace(uint8_t(text[0]))))
        length = 1;
      else
        return;
      line += std::ranges::count(text.substr(0, length), '\n');
      text.remove_prefix(length);
    }
  }

  static bool isWordCharacter(char c) {
    return isalnum(uint8_t(c)) || c == '_' || c == '$' || c == '%' || c == '.';
  }

  /// A token is a word, which takes in its dots, a string or one character.
  void advance() {
    skipSpace();
    size_t length = 0;
    if (text.starts_with('"'))
      length = std::min(text.find('"', 1), text.size() - 1) + 1;
    else
      while (length < text.size()) {
        if (text.substr(length).starts_with("::"))
          length += 2;
        else if (isWordCharacter(text[length]) &&
                 !(length && text[length] == '%'))
          ++length;
        else
          break;
      }
    // Directives may follow each other without a space: `.reg.b32`.
    if (text.starts_with('.'))
      length = std::min(length, text.substr(0, length).find('.', 1));
    token = text.substr(0, std::max<size_t>(length, 1));
    text.remove_prefix(token.size());
  }

  std::string_view next() {
    std::string_view result = token;
    if (result.empty())
      fail("the text ends too soon");
    advance();
    return result;
  }

  bool accept(std::string_view wanted) {
    if (token != wanted)
      return false;
    advance();
    return true;
  }

  void expect(std::string_view wanted) {
    if (!accept(wanted))
      fail("expected '" + std::string(wanted) + "'");
  }

  std::string_view parseName() {
    if (token.empty() || !isWordCharacter(token[0]) || token[0] == '.')
      fail("expected a name");
    return next();
  }

  /// Skips debug information or a hint to the assembler.
  bool skipAnnotation() {
    if (token == ".loc" || token == ".file") {
      for (unsigned start = line; line == start && !token.empty();)
        advance();
      return true;
    }
    if (token != ".pragma" && token != ".section")
      return false;
    std::string_view last = token == ".pragma" ? ";" : "}";
    while (next() != last)
      ;
    return true;
  }

  Operand parseLiteral() {
    bool negative = accept("-");
    if (token.empty() || !isdigit(uint8_t(token[0])))
      fail("expected a number");
    std::string digits(token);
    int prefix = digits.size() > 2 && digits[0] == '0' ? tolower(digits[1]) : 0;
    Operand literal;
    char *end = nullptr;
    if (prefix == 'f' || prefix == 'd') {
      literal.kind = prefix == 'f' ? Operand::Single : Operand::Double;
      literal.value = strtoull(digits.c_str() + 2, &end, 16) ^
                      uint64_t(negative) << (prefix == 'f' ? 31 : 63);
    } else if (digits.find('.') != std::string::npos) {
      double value = strtod(digits.c_str(), &end);
      literal.kind = Operand::Double;
      literal.value = std::bit_cast<uint64_t>(negative ? -value : value);
    } else {
      uint64_t value = prefix == 'b' ? strtoull(digits.c_str() + 2, &end, 2)
                                     : strtoull(digits.c_str(), &end, 0);
      end += *end == 'U';
      literal.kind = Operand::Integer;
      literal.value = negative ? -value : value;
    }
    if (*end)
      fail("malformed number");
    advance();
    return literal;
  }

  uint64_t parseInteger() {
    Operand literal = parseLiteral();
    if (literal.kind != Operand::Integer)
      fail("expected an integer");
    return literal.value;
  }

  std::vector<Operand> parseOperands(std::string_view close) {
    std::vector<Operand> operands;
    if (accept(close))
      return operands;
    do
      operands.push_back(parseOperand());
    while (accept(","));
    expect(close);
    return operands;
  }

  Operand parseOperand() {
    Operand operand;
    if (token == "[" || token == "{" || token == "(") {
      char open = next()[0];
      operand.kind = open == '['   ? Operand::Address
                     : open == '{' ? Operand::Vector
                                   : Operand::List;
      operand.items = parseOperands(open == '['   ? "]"
                                    : open == '{' ? "}"
                                                  : ")");
      return operand;
    }
    if (token == "-" || (!token.empty() && isdigit(uint8_t(token[0])))) {
      operand = parseLiteral();
    } else {
      operand.negated = accept("!");
      operand.name = parseName();
      // Generic and global addresses are the same here.
      if (operand.name == "generic" && accept("(")) {
        operand.name = parseName();
        expect(")");
      }
    }
    while (accept("+") || token == "-")
      operand.value += parseInteger();
    if (!accept("|"))
      return operand;
    Operand pair;
    pair.kind = Operand::Pair;
    pair.items = {operand, parseOperand()};
    return pair;
  }

  /// The part of a declaration that precedes its names.
  Variable parseVariableType() {
    Variable variable;
    std::optional<Space> space =
        token.starts_with('.') ? parseSpace(token.substr(1)) : std::nullopt;
    if (!space)
      fail("unknown directive");
    variable.space = *space;
    advance();
    size_t alignment = 1, elements = 1;
    bool isPointer = false, hasType = false;
    while (token.starts_with('.')) {
      if (accept(".align")) {
        uint64_t value = parseInteger();
        if (!std::has_single_bit(value))
          fail("an alignment is not a power of two");
        alignment = isPointer ? alignment : value;
      } else if (std::optional<Type> type = Type::parse(token.substr(1))) {
        variable.type = *type;
        hasType = true;
        advance();
      } else if (accept(".ptr")) {
        isPointer = true;
      } else if (isPointer && parseSpace(token.substr(1))) {
        advance();
      } else if ((token == ".v2" || token == ".v4") &&
                 space != Space::Register) {
        elements = next()[2] - '0';
      } else {
        fail("unknown attribute");
      }
    }
    if (!hasType)
      fail("expected a type");
    variable.bytes = variable.type.bytes * elements;
    variable.alignment = std::max(alignment, variable.bytes);
    return variable;
  }

  static void flatten(const Operand &operand, std::vector<Operand> &values) {
    if (operand.kind != Operand::Vector)
      values.push_back(operand);
    for (const Operand &item : operand.items)
      flatten(item, values);
  }

  Variable parseDeclarator(Variable variable) {
    variable.name = parseName();
    if (accept("<")) {
      variable.range = parseInteger();
      expect(">");
    }
    while (accept("[")) {
      variable.bytes *= token == "]" ? 0 : parseInteger();
      expect("]");
    }
    if (accept("=")) {
      flatten(parseOperand(), variable.initializer);
      size_t given = variable.initializer.size() * variable.type.bytes;
      if (!variable.bytes)
        variable.bytes = given;
      if (given > variable.bytes)
        fail("too many initial values");
    }
    return variable;
  }

  std::vector<Variable> parseDeclaration() {
    Variable common = parseVariableType();
    std::vector<Variable> variables;
    do
      variables.push_back(parseDeclarator(common));
    while (accept(","));
    expect(";");
    return variables;
  }

  std::vector<Variable> parseParameters() {
    std::vector<Variable> parameters;
    if (!accept("(") || accept(")"))
      return parameters;
    do
      parameters.push_back(parseDeclarator(parseVariableType()));
    while (accept(","));
    expect(")");
    return parameters;
  }

  std::array<uint32_t, 3> parseThreads() {
    std::array<uint32_t, 3> threads{uint32_t(parseInteger()), 1, 1};
    for (unsigned axis = 1; axis < 3 && accept(","); ++axis)
      threads[axis] = parseInteger();
    return threads;
  }

  Function parseFunction() {
    Function function;
    function.line = line;
    function.isEntry = next() == ".entry";
    function.results = parseParameters();
    function.name = parseName();
    function.parameters = parseParameters();
    for (;;) {
      if (accept(".reqntid"))
        function.requiredThreads = parseThreads();
      else if (accept(".maxntid"))
        function.maxThreads = parseThreads();
      else if (accept(".minnctapersm") || accept(".maxnreg"))
        parseInteger();
      else if (!accept(".noreturn") && !skipAnnotation())
        break;
    }
    if (!accept(";"))
      parseBlock(function.body);
    return function;
  }

  void parseBlock(std::vector<Statement> &body) {
    auto add = [&](Statement::Kind kind) -> Statement & {
      Statement &statement = body.emplace_back();
      statement.kind = kind;
      statement.line = line;
      return statement;
    };
    add(Statement::Open);
    expect("{");
    while (token != "}") {
      if (skipAnnotation())
        continue;
      if (token == "{")
        parseBlock(body);
      else if (token.starts_with('.'))
        for (Variable &variable : parseDeclaration())
          add(Statement::Declaration).variable = std::move(variable);
      else
        parseInstructionOrLabel(add(Statement::Instruction));
    }
    add(Statement::Close);
    advance();
  }

  void parseInstructionOrLabel(Statement &statement) {
    if (accept("@")) {
      statement.guard.emplace().negated = accept("!");
      statement.guard->name = parseName();
    }
    statement.name = parseName();
    if (accept(":")) {
      statement.kind = Statement::Label;
      if (!accept(".branchtargets"))
        return;
    }
    statement.operands = parseOperands(";");
  }

  std::string_view text, token;
  unsigned line = 1;
};

} // namespace

Source Source::parse(std::string_view text) {
  return Parser(text).parseModule();
}
