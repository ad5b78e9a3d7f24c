// Loads an artifact. This uses no LLVM, because the Python module shares it.

#ifndef INGOT_LINK_LIBRARY_H
#define INGOT_LINK_LIBRARY_H

#include "ingot/Runtime/Interface.h"

#include <memory>
#include <string>
#include <string_view>

namespace ingot {

class Library {
public:
  /// On failure returns null, and sets `error` to a message with the path.
  static std::shared_ptr<Library> open(const std::string &path,
                                       std::string &error);
  Library() = default;
  Library(const Library &) = delete;
  ~Library();

  const IngotInterface &functions() const { return *interface; }
  const IngotModelInfo &info() const { return *interface->describe(); }

  bool runsOnGpu() const {
    return std::string_view(info().targets[0]->name).starts_with("cuda:");
  }

  /// The file that was loaded, whatever has become of its path.
  int descriptor() const { return file; }

private:
  std::string load(const std::string &path);

  int file = -1;
  void *handle = nullptr;
  const IngotInterface *interface = nullptr;
};

} // namespace ingot

#endif // INGOT_LINK_LIBRARY_H
