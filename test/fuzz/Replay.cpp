// Gives a fuzz target the files on the command line, without libFuzzer.

#include "Support.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  for (llvm::StringRef path : llvm::ArrayRef(argv + 1, argv + argc)) {
    auto file = llvm::MemoryBuffer::getFile(path);
    if (!file) {
      llvm::errs() << "error: " << path << ": " << file.getError().message()
                   << "\n";
      return 1;
    }
    ingot::fuzz::test((*file)->getBuffer());
  }
  return 0;
}
