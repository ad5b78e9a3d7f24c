// Parses and prints schedule files.

#include "ingot/ScheduleFile/ScheduleFile.h"
#include "ingot/Support/Blame.h"

#include "ingot/Schedule/Schedule.h"
#include "ingot/Target/Target.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace ingot {

static constexpr StringLiteral kHeader = "ingot-schedules";

namespace {

/// Why a file was refused, and on which line.
struct Problem {
  unsigned line;
  std::string reason;
};

/// Its steps return false once they have set `problem`.
class Parser {
public:
  explicit Parser(StringRef path) { file.path = path; }

  void parse(StringRef text);
  void read();

  Expected<ScheduleFile> take() {
    if (!problem)
      return std::move(file);
    std::string line = problem->line ? ":" + utostr(problem->line) : "";
    return createStringError(file.path + line + ": " + problem->reason);
  }

  ScheduleFile file;
  std::optional<Problem> problem;

private:
  using Words = ArrayRef<StringRef>;

  bool parseLine(StringRef text);
  bool header(Words words);
  bool setTarget(Words words);
  bool op(Words words);
  bool algorithm(Words words);
  bool kernel(Words words);
  bool schedule(StringRef text);
  bool checkLastEntry();

  bool refuse(const Twine &reason) {
    problem = {line, reason.str()};
    return false;
  }
  void moveComments(std::vector<std::string> &to) {
    append_range(to, std::exchange(comments, {}));
  }

  unsigned line = 0;
  bool hasHeader = false;
  std::string target;
  ScheduleFile::Entry *entry = nullptr;
  /// Those that wait for the part below them.
  std::vector<std::string> comments;
  std::map<std::array<std::string, 3>, unsigned> lineOfEntry;
};

} // namespace

bool Parser::header(Words words) {
  unsigned version = 0;
  if (words.size() != 2 || words[0] != kHeader ||
      !to_integer(words[1], version, 10) || version == 0)
    return refuse("not a schedule file: expected '" + kHeader + " " +
                  Twine(ScheduleFile::kVersion) + "' first");
  if (version > ScheduleFile::kVersion)
    return refuse("the file has version " + Twine(version) +
                  ", but this Ingot reads up to version " +
                  Twine(ScheduleFile::kVersion) + "; use a newer Ingot");
  moveComments(file.comments);
  hasHeader = true;
  return true;
}

bool Parser::setTarget(Words words) {
  if (words.size() != 1)
    return refuse("expected 'target NAME'");
  if (words[0] == "host")
    return refuse("'host' means another CPU on each machine; this one is '" +
                  targetKey(cantFail(Target::lookup("host"))) + "'");
  target = words[0];
  return checkLastEntry();
}

bool Parser::checkLastEntry() {
  const ScheduleFile::Entry *last = std::exchange(entry, nullptr);
  if (!last)
    return true;
  auto [first, isNew] = lineOfEntry.insert(
      {{last->target, last->op, last->algorithm}, last->line});
  if (isNew)
    return true;
  line = last->line;
  return refuse("this op already has an entry, on line " +
                Twine(first->second));
}

bool Parser::op(Words words) {
  if (words.empty())
    return refuse("expected the op's kind and shapes after 'op'");
  if (target.empty())
    return refuse("expected 'target NAME' before the first op");
  if (!checkLastEntry())
    return false;
  file.entries.push_back(
      {.target = target, .op = join(words, " "), .line = line});
  entry = &file.entries.back();
  moveComments(entry->comments);
  return true;
}

bool Parser::algorithm(Words words) {
  if (words.size() != 1)
    return refuse("expected 'algorithm NAME'");
  if (entry->algorithmLine)
    return refuse("this op already has an algorithm, on line " +
                  Twine(entry->algorithmLine));
  entry->algorithm = words[0];
  entry->algorithmLine = line;
  moveComments(entry->comments);
  return true;
}

bool Parser::kernel(Words words) {
  if (words.empty() || words.size() > 2 ||
      (words.size() == 2 && !all_of(words[1], isHexDigit)))
    return refuse("expected 'kernel KIND' or 'kernel KIND FINGERPRINT'");
  ScheduleFile::Kernel added{.kind = words[0].str(),
                             .fingerprint =
                                 words.size() == 2 ? words[1].lower() : "",
                             .line = line};
  for (const ScheduleFile::Kernel &other : entry->kernels)
    if (other.kind == added.kind && other.fingerprint == added.fingerprint)
      return refuse("this kernel is already on line " + Twine(other.line));
  moveComments(added.comments);
  entry->kernels.push_back(std::move(added));
  return true;
}

bool Parser::schedule(StringRef text) {
  if (Error error = parseSchedule({text.str()}).takeError())
    return refuse(toString(std::move(error)));
  if (!entry || entry->kernels.empty())
    return refuse("expected 'kernel KIND' before the lines of a schedule");
  ScheduleFile::Kernel &last = entry->kernels.back();
  moveComments(last.comments);
  last.lines.push_back(text.str());
  last.lineNumbers.push_back(line);
  return true;
}

bool Parser::parseLine(StringRef text) {
  if (size_t start = text.find('#'); start != StringRef::npos) {
    comments.push_back(text.substr(start).rtrim().str());
    text = text.take_front(start);
  }
  SmallVector<StringRef> words;
  SplitString(text, words);
  if (words.empty())
    return true;
  // It may come again, where files were joined.
  if (!hasHeader || words[0] == kHeader)
    return header(words);
  if (!all_of(text, [](char c) { return isPrint(c) || isSpace(c); }))
    return refuse("only a comment may hold characters that are not ASCII");

  StringRef keyword = words[0];
  Words rest = Words(words).drop_front();
  if (keyword == "target")
    return setTarget(rest);
  if (keyword == "op")
    return op(rest);
  if (!is_contained({"algorithm", "kernel", "tried"}, keyword))
    return text.contains(':') || text.contains('(')
               ? schedule(text.trim())
               : refuse("expected target, op, algorithm, kernel, tried or "
                        "'STAGE: directives', found '" +
                        keyword + "'");
  if (!entry)
    return refuse("expected an op before '" + keyword + "'");
  if (keyword == "algorithm")
    return algorithm(rest);
  if (keyword == "kernel")
    return kernel(rest);
  for (StringRef word : rest)
    entry->tried.insert(word.str());
  return true;
}

void Parser::parse(StringRef text) {
  // What a redirection in Windows PowerShell writes.
  std::string converted;
  if (ArrayRef<char> bytes(text.data(), text.size());
      hasUTF16ByteOrderMark(bytes) && bytes.size() % 2 == 0 &&
      convertUTF16ToUTF8String(bytes, converted))
    text = converted;
  while (!text.empty()) {
    ++line;
    text.consume_front("\xEF\xBB\xBF");
    StringRef current = text.take_front(text.find_first_of("\r\n"));
    text = text.drop_front(current.size());
    text.consume_front("\r");
    text.consume_front("\n");
    if (!parseLine(current))
      return;
  }
  line = 0;
  moveComments(file.comments);
  if (hasHeader)
    checkLastEntry();
  else
    refuse("not a schedule file: it is empty");
}

void Parser::read() {
  // Two stages read the file, which a pipe does not allow.
  if (sys::fs::exists(file.path) && !sys::fs::is_regular_file(file.path))
    refuse("cannot read it: it is not a regular file");
  else if (auto text = MemoryBuffer::getFile(file.path))
    parse((*text)->getBuffer());
  else
    refuse("cannot read it: " + text.getError().message());
}

Expected<ScheduleFile> ScheduleFile::parse(StringRef text, StringRef path) {
  Parser parser(path);
  parser.parse(text);
  return parser.take();
}

Expected<ScheduleFile> ScheduleFile::read(StringRef path) {
  Parser parser(path);
  parser.read();
  return parser.take();
}

std::optional<ScheduleFile> ScheduleFile::read(StringRef path,
                                               mlir::MLIRContext *context) {
  Parser parser(path);
  parser.read();
  if (!parser.problem)
    return std::move(parser.file);
  emitRefusal(parser.file.locate(context, parser.problem->line),
              parser.problem->reason);
  return std::nullopt;
}

static void printLines(raw_ostream &os, unsigned indent,
                       ArrayRef<std::string> lines) {
  for (const std::string &line : lines)
    os.indent(indent) << line << "\n";
}

static void printEntry(raw_ostream &os, const ScheduleFile::Entry &entry) {
  constexpr size_t kDigestsInALine = 10;
  printLines(os, 0, entry.comments);
  os << "op " << entry.op << "\n";
  if (!entry.algorithm.empty())
    os << "  algorithm " << entry.algorithm << "\n";
  for (const ScheduleFile::Kernel &kernel : entry.kernels) {
    printLines(os, 2, kernel.comments);
    os << "  kernel " << kernel.kind << (kernel.fingerprint.empty() ? "" : " ")
       << kernel.fingerprint << "\n";
    printLines(os, 4, kernel.lines);
  }
  std::vector<std::string> tried(entry.tried.begin(), entry.tried.end());
  for (size_t i = 0; i < tried.size(); i += kDigestsInALine)
    os << "  tried "
       << join(ArrayRef(tried).drop_front(i).take_front(kDigestsInALine), " ")
       << "\n";
}

void ScheduleFile::print(raw_ostream &os) const {
  printLines(os, 0, comments);
  os << kHeader << " " << kVersion << "\n";
  StringRef target;
  for (const Entry &entry : entries) {
    if (entry.target != target)
      os << "\ntarget " << entry.target << "\n";
    target = entry.target;
    printEntry(os << "\n", entry);
  }
}

mlir::Location ScheduleFile::locate(mlir::MLIRContext *context,
                                    unsigned line) const {
  return mlir::FileLineColLoc::get(context, path, line, /*column=*/0);
}

std::string targetKey(const Target &target) {
  return target.name == "host" ? target.cpu : target.name;
}

std::string digest(StringRef text, size_t digits) {
  return utohexstr(xxh3_64bits(text), /*LowerCase=*/true, /*Width=*/16)
      .substr(0, digits);
}

} // namespace ingot
