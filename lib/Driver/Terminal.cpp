#include "Terminal.h"

#include "llvm/Support/FileSystem.h"

#include <sys/ioctl.h>
#include <unistd.h>

using namespace llvm;

namespace ingot {

std::optional<size_t> terminalWidth(int file) {
  constexpr size_t kUnstatedWidth = 80;
  winsize size{};
  if (ioctl(file, TIOCGWINSZ, &size) != 0)
    return std::nullopt;
  return size.ws_col ? size.ws_col : kUnstatedWidth;
}

bool isStandardOutput(StringRef path) {
  sys::fs::file_status named, standard;
  return path == "-" || (!sys::fs::status(path, named) &&
                         !sys::fs::status(STDOUT_FILENO, standard) &&
                         sys::fs::equivalent(named, standard));
}

} // namespace ingot
