#include "ingot/Support/Limits.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace ingot::limits {

static void addFactors(Dim dim, int64_t &count) {
  for (const Dim::Term &term : dim.terms()) {
    for (const Dim::Factor &factor : term.factors) {
      if (++count > kExpression)
        return;
      addFactors(factor.lhs, count);
      addFactors(factor.rhs, count);
    }
  }
}

int64_t countFactors(Dim dim) {
  int64_t count = 0;
  addFactors(dim, count);
  return count;
}

uint64_t largestCoefficient(Dim dim) {
  uint64_t largest = AbsoluteValue(dim.constant());
  for (const Dim::Term &term : dim.terms())
    largest = std::max<uint64_t>(largest, AbsoluteValue(term.coefficient));
  return largest;
}

std::optional<std::string> checkShape(ArrayRef<Dim> shape) {
  if (std::ssize(shape) > kRank)
    return formatv("has {0} dimensions, but the limit is {1}", shape.size(),
                   kRank);
  // A dynamic extent counts as its largest coefficient, so that those of the
  // size do not saturate. The run checks the rest.
  double elements = 1, terms = 1;
  for (Dim extent : shape) {
    elements *= std::max(1.0, static_cast<double>(largestCoefficient(extent)));
    size_t own = extent.terms().size() + (extent.constant() != 0 ? 1 : 0);
    terms *= std::max(1.0, static_cast<double>(own));
    if (terms > kExpression || countFactors(extent) > kExpression)
      return formatv("has a size whose formula in the dynamic dimensions "
                     "passes the limit of {0} terms; fix some with --dim",
                     kExpression);
  }
  if (elements <= kElements)
    return std::nullopt;
  return formatv("is too large: the shape [{0}] {1}, but the limit is {2} "
                 "elements",
                 join(map_range(shape, [](Dim d) { return d.str(); }), ", "),
                 formatv("comes to {0:E2}", elements), kElements);
}

std::optional<std::string> checkBrackets(StringRef text, StringRef comment) {
  constexpr StringLiteral kOpening = "([{<", kClosing = ")]}>";
  std::string open;
  for (size_t i = 0; i < text.size(); ++i) {
    char c = text[i];
    if (c == '"') {
      for (++i; i < text.size() && text[i] != '"'; ++i)
        i += text[i] == '\\' ? 1 : 0;
    } else if (c == comment.front() && text.substr(i).starts_with(comment)) {
      i = std::min(text.find('\n', i), text.size());
    } else if (kOpening.contains(c)) {
      open += c;
      if (std::ssize(open) > kBrackets)
        return formatv("line {0}: brackets are nested more than {1} deep, "
                       "which is the limit",
                       text.take_front(i).count('\n') + 1, kBrackets);
    } else if (c == '>') {
      // It is also the head of an arrow, and a comparison.
      if (open.ends_with('<') && text[i - 1] != '-' && text[i - 1] != '=')
        open.pop_back();
    } else if (size_t kind = kClosing.find(c); kind != StringRef::npos) {
      if (size_t at = open.rfind(kOpening[kind]); at != std::string::npos)
        open.resize(at);
    }
  }
  return std::nullopt;
}

} // namespace ingot::limits
