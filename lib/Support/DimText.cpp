// Dims as text: `2 * batch~1 * (("image height"~224 + 1) / 2) - min(n~8, 4)`.

#include "ingot/Support/Dim.h"

#include "ingot/Support/Limits.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace ingot {

static bool isNameCharacter(char c) {
  return isAlnum(c) || c == '_' || c == '$';
}

static void printName(raw_ostream &os, StringRef name) {
  if (!name.empty() && !isDigit(name.front()) &&
      all_of(name, isNameCharacter)) {
    os << name;
    return;
  }
  os << '"';
  printEscapedString(name, os);
  os << '"';
}

static void printFactor(raw_ostream &os, const Dim::Factor &factor,
                        bool typicals, bool alone) {
  if (factor.kind == Dim::Factor::Symbol) {
    printName(os, factor.name);
    if (typicals)
      os << '~' << factor.rhs.getStatic();
  } else if (factor.kind == Dim::Factor::Quotient) {
    bool bare = factor.lhs.symbolName().has_value();
    os << (alone ? "" : "(") << (bare ? "" : "(");
    factor.lhs.print(os, typicals);
    os << (bare ? "" : ")") << " / " << factor.rhs.getStatic()
       << (alone ? "" : ")");
  } else {
    os << (factor.kind == Dim::Factor::Min ? "min(" : "max(");
    factor.lhs.print(os, typicals);
    os << ", ";
    factor.rhs.print(os, typicals);
    os << ')';
  }
}

void Dim::print(raw_ostream &os, bool typicals) const {
  bool first = true;
  auto printTerm = [&](int64_t coefficient, ArrayRef<Factor> factors) {
    bool negative = coefficient < 0;
    auto magnitude = static_cast<uint64_t>(coefficient);
    if (negative)
      magnitude = -magnitude;
    if (!first)
      os << (negative ? " - " : " + ");
    else if (negative)
      os << '-';
    ListSeparator times(" * ");
    if (magnitude != 1 || factors.empty())
      os << times << magnitude;
    for (const Factor &factor : factors) {
      os << times;
      printFactor(os, factor, typicals, magnitude == 1 && factors.size() == 1);
    }
    first = false;
  };
  // `n - m` and `512 - n` read better than `-m + n` and `-n + 512`.
  for (int sign : {1, -1}) {
    for (const Term &term : terms())
      if ((term.coefficient > 0) == (sign > 0))
        printTerm(term.coefficient, term.factors);
    if (sign > 0 ? value > 0 : value < 0)
      printTerm(value, {});
  }
  if (first)
    os << 0;
}

std::string Dim::str() const {
  std::string text;
  raw_string_ostream os(text);
  print(os, /*typicals=*/false);
  return text;
}

namespace {

/// After an error it goes on with zeros, but consumes nothing more.
class Parser {
public:
  explicit Parser(StringRef &text) : text(text) {}

  Dim sum();

  bool failed = false;

private:
  Dim term();
  Dim factor();
  Dim multiply(Dim a, Dim b);
  std::string name();

  bool accept(StringRef token) {
    text = text.ltrim();
    return !failed && text.consume_front(token);
  }
  void expect(StringRef token) { failed |= !accept(token); }
  int64_t number(int64_t least, int64_t most) {
    int64_t value = least;
    text = text.ltrim();
    failed = failed || text.consumeInteger(10, value) || value < least ||
             value > most;
    return failed ? least : value;
  }

  StringRef &text;
  int depth = 0;
};

} // namespace

Dim Parser::sum() {
  failed |= ++depth > limits::kBrackets;
  Dim total = 0;
  for (bool negative = accept("-"); !failed;) {
    // The one magnitude that does not fit.
    if (negative && accept("9223372036854775808"))
      total = total + INT64_MIN;
    else
      total = negative ? total - term() : total + term();
    negative = accept("-");
    if (!negative && !accept("+"))
      break;
  }
  --depth;
  return total;
}

/// Products of sums multiply out, so a short text could fill the memory.
Dim Parser::multiply(Dim a, Dim b) {
  if (!a.isStatic() && !b.isStatic())
    failed |= limits::countFactors(a) * std::ssize(b.terms()) +
                  limits::countFactors(b) * std::ssize(a.terms()) >
              limits::kExpression;
  return failed ? 0 : a * b;
}

Dim Parser::term() {
  Dim result = factor();
  while (true) {
    if (accept("*"))
      result = multiply(result, factor());
    else if (accept("/"))
      result = result.floorDiv(number(1, INT64_MAX));
    else
      return result;
  }
}

std::string Parser::name() {
  if (!accept("\"")) {
    StringRef word = text.take_while(isNameCharacter);
    failed |= word.empty();
    text = text.drop_front(word.size());
    return word.str();
  }
  std::string result;
  while (!failed && !text.consume_front("\"")) {
    unsigned code = 0;
    if (text.consume_front("\\\\")) {
      result += '\\';
    } else if (text.consume_front("\\")) {
      failed = text.take_front(2).getAsInteger(16, code);
      result += static_cast<char>(code);
      text = text.substr(2);
    } else {
      failed = text.empty();
      result += text.take_front();
      text = text.substr(1);
    }
  }
  return result;
}

Dim Parser::factor() {
  if (accept("(")) {
    Dim inner = sum();
    expect(")");
    return inner;
  }
  if (bool least = accept("min("); least || accept("max(")) {
    Dim lhs = sum();
    expect(",");
    Dim rhs = sum();
    expect(")");
    return least ? Dim::min(lhs, rhs) : Dim::max(lhs, rhs);
  }
  if (failed || (!text.empty() && isDigit(text.front())))
    return number(0, INT64_MAX);
  std::string symbol = name();
  expect("~");
  return Dim::symbol(symbol, number(0, Dim::kMaxSymbol));
}

std::optional<Dim> Dim::parse(StringRef &text) {
  Parser parser(text);
  Dim dim = parser.sum();
  return parser.failed ? std::nullopt : std::optional(dim);
}

} // namespace ingot
