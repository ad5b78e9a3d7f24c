#ifndef INGOT_LIB_IMPORT_PROBLEM_H
#define INGOT_LIB_IMPORT_PROBLEM_H

#include <string>
#include <vector>

namespace ingot::importer {

/// One error message.
struct Problem {
  std::string message;
  /// The `NodeDef::id` of the node that it is about, if any.
  std::string node;
  std::string note;
};

/// What `refuse` throws.
struct Refusal {
  std::vector<Problem> problems;
  /// Whether the model may be valid, but a value is not known at compile time.
  bool lacksConstant = false;
  /// Whether the model as a whole is past a limit, so nothing else is tried.
  bool isFinal = false;
};

/// Throws a refusal that `lacksConstant`.
[[noreturn]] inline void refuseUnknown(std::string message) {
  throw Refusal{{{std::move(message)}}, true};
}

/// Throws a refusal that `isFinal`.
[[noreturn]] inline void refuseModel(std::string message) {
  throw Refusal{.problems = {{std::move(message)}}, .isFinal = true};
}

/// Throws, unless there are no problems.
void refuseIfAny(std::vector<Problem> problems);

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_PROBLEM_H
