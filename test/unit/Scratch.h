// A fixture for tests that write files and read error messages.

#ifndef INGOT_TEST_UNIT_SCRATCH_H
#define INGOT_TEST_UNIT_SCRATCH_H

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Error.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <gtest/gtest.h>
#include <sstream>

namespace ingot::test {

/// Gives each test an empty directory with an awkward name.
class ScratchTest : public testing::Test {
protected:
  void SetUp() override { ASSERT_TRUE(mkdtemp(directory.data())); }
  void TearDown() override { std::filesystem::remove_all(directory); }

  std::string path(llvm::StringRef name) const {
    return directory + "/" + name.str();
  }

  void save(llvm::StringRef name, const std::string &contents) const {
    std::filesystem::path file = path(name);
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file) << contents;
  }

  std::string read(llvm::StringRef name) const {
    return (std::ostringstream() << std::ifstream(path(name)).rdbuf()).str();
  }

  std::vector<std::string> files() const {
    std::vector<std::string> names;
    for (const auto &entry : std::filesystem::directory_iterator(directory))
      names.push_back(entry.path().filename());
    llvm::sort(names);
    return names;
  }

  std::string directory = testing::TempDir() + "ingot 100% 'é'-XXXXXX";
};

template <typename T>
std::string errorOf(llvm::Expected<T> result) {
  return llvm::toString(result.takeError());
}

inline testing::AssertionResult mentions(const std::string &text,
                                         llvm::StringRef part) {
  if (llvm::StringRef(text).contains(part))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no " << part.str() << " in: " << text;
}

} // namespace ingot::test

#endif // INGOT_TEST_UNIT_SCRATCH_H
