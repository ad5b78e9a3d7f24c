#include "Support.h"

#include "ingot/Driver/Registration.h"
#include "llvm/Support/FileSystem.h"

#include <mutex>

using namespace llvm;

namespace ingot::fuzz {

void require(bool holds, const Twine &what) {
  if (holds)
    return;
  errs() << "violated: " << what << "\n";
  std::abort();
}

namespace {
struct ScratchFolder {
  ScratchFolder() {
    require(!sys::fs::createUniqueDirectory("ingot-fuzz", path),
            "a scratch folder can be made");
  }
  ~ScratchFolder() {
    consumeError(errorCodeToError(sys::fs::remove_directories(path)));
  }

  SmallString<64> path;
};
} // namespace

std::string saveScratch(StringRef name, StringRef contents) {
  static ScratchFolder folder;
  std::string path = (folder.path + "/" + name).str();
  // File systems flush a file that is truncated and rewritten, which is slow.
  std::remove(path.c_str());
  std::error_code failure;
  raw_fd_ostream file(path, failure);
  require(!failure, path + " can be written");
  file << contents;
  return path;
}

std::unique_ptr<mlir::MLIRContext> makeContext() {
  static std::once_flag once;
  std::call_once(once, [] {
    registerPasses();
    registerKernels();
  });
  mlir::DialectRegistry registry;
  registerDialects(registry);
  auto context = std::make_unique<mlir::MLIRContext>(
      registry, mlir::MLIRContext::Threading::DISABLED);
  context->loadAllAvailableDialects();
  return context;
}

} // namespace ingot::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  ingot::fuzz::test({reinterpret_cast<const char *>(data), size});
  return 0;
}
