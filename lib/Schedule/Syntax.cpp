// Parses and prints the lines of a schedule.

#include "ingot/Schedule/Schedule.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace ingot {

char ScheduleError::ID;

static StringRef takeWord(StringRef &text) {
  text = text.ltrim();
  StringRef word = text.take_while(
      [](char c) { return isAlnum(c) || c == '_' || c == '.'; });
  text = text.drop_front(word.size()).ltrim();
  return word;
}

static Error parseLine(StringRef text, size_t line,
                       std::vector<Directive> &directives) {
  auto expected = [&](const Twine &what) {
    std::string found = text.empty() ? "the end of the line"
                                     : ("'" + text.take_front(20) + "'").str();
    return make_error<ScheduleError>(line,
                                     "expected " + what + ", found " + found);
  };
  StringRef stage = takeWord(text);
  if (stage.empty())
    return expected("the name of a stage");
  if (!text.consume_front(":"))
    return expected("':' after the stage '" + stage + "'");
  while (!(text = text.ltrim()).empty()) {
    Directive directive{stage.str(), takeWord(text).str(), {}, line};
    if (directive.name.empty())
      return expected("a directive such as split(...)");
    if (!text.consume_front("("))
      return expected("'(' after '" + directive.name + "'");
    text = text.ltrim();
    while (!text.consume_front(")")) {
      if (!directive.arguments.empty() && !text.consume_front(","))
        return expected("',' or ')'");
      directive.arguments.push_back(takeWord(text).str());
      if (directive.arguments.back().empty())
        return expected("a name or a positive number");
    }
    directives.push_back(std::move(directive));
  }
  return Error::success();
}

Expected<std::vector<Directive>> parseSchedule(ArrayRef<std::string> lines) {
  std::vector<Directive> directives;
  for (auto [line, whole] : enumerate(lines)) {
    StringRef text = StringRef(whole).split('#').first.trim();
    if (text.empty())
      continue;
    if (Error error = parseLine(text, line, directives))
      return error;
  }
  return directives;
}

std::vector<std::string> printSchedule(ArrayRef<Directive> directives) {
  constexpr size_t kLineWidth = 96;
  std::vector<std::string> lines;
  StringRef stage;
  for (const Directive &directive : directives) {
    std::string text =
        " " + directive.name + "(" + join(directive.arguments, ", ") + ")";
    if (directive.stage != stage ||
        lines.back().size() + text.size() > kLineWidth)
      lines.push_back(directive.stage + ":");
    stage = directive.stage;
    lines.back() += text;
  }
  return lines;
}

} // namespace ingot
