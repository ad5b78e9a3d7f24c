#include "TensorLoader.h"

#include "PackedTypes.h"
#include "ingot/Import/Refusal.h"
#include "ingot/Support/Constant.h"
#include "ingot/Support/Pages.h"
#include "llvm/Support/Path.h"

using namespace mlir;
namespace path = llvm::sys::path;

namespace ingot::importer {

// Links are not resolved: in a download cache, the model and its data are both
// links, and are neighbours only under the names that the user sees.
TensorLoader::TensorLoader(StringRef modelPath)
    : directory(path::parent_path(modelPath)) {}

std::vector<std::string> TensorLoader::dataFiles() const {
  std::vector<std::string> paths;
  for (StringRef file : files.keys())
    paths.push_back(file.str());
  return paths;
}

static std::string describe(const StoredTensor &stored) {
  return stored.name.empty() ? "the tensor" : "tensor '" + stored.name + "'";
}

TensorLoader::Bytes TensorLoader::mapExternal(const StoredTensor &stored,
                                              uint64_t expectedSize) {
  auto field = [&](const char *key) {
    auto found = stored.external->find(key);
    return found == stored.external->end() ? StringRef() : found->second;
  };
  auto number = [&](const char *key, uint64_t value) {
    if (!field(key).empty() && field(key).getAsInteger(10, value))
      refuse("the external data of {0} has the {1} '{2}', which is not a "
             "number of bytes",
             describe(stored), key, field(key));
    return value;
  };

  StringRef location = field("location");
  if (location.empty() || path::is_absolute(location) ||
      std::find(path::begin(location), path::end(location), "..") !=
          path::end(location))
    refuse("the external data of {0} has the location '{1}', but it must be a "
           "relative path inside the model's folder",
           describe(stored), location);

  SmallString<128> fullPath(directory);
  path::append(fullPath, location);
  uint64_t offset = number("offset", 0);
  uint64_t length = number("length", expectedSize);
  std::shared_ptr<llvm::MemoryBuffer> &file = files[fullPath];
  if (!file) {
    auto opened = llvm::MemoryBuffer::getFile(fullPath, /*IsText=*/false,
                                              /*RequiresNullTerminator=*/false);
    if (!opened)
      refuse("cannot read the {0} bytes of {1} from '{2}': {3}; keep the data "
             "file beside the model, under its original name",
             length, describe(stored), fullPath, opened.getError().message());
    file = std::move(*opened);
  }
  uint64_t size = file->getBufferSize();
  if (offset > size || length > size - offset)
    refuse("{0} needs {1} bytes at offset {2} of '{3}', but that file has {4} "
           "bytes; download it again",
           describe(stored), length, offset, fullPath, size);
  StringRef bytes = file->getBuffer().substr(offset, length);
  // The file stays mapped for its other tensors.
  auto unload = [file, bytes](const void *) {
    if (file->getBufferKind() == llvm::MemoryBuffer::MemoryBuffer_MMap)
      unloadPages({bytes.data(), bytes.size()});
  };
  return {bytes, {file.get(), unload}};
}

static ElementsAttr unpack(StringRef bytes, PackedType packed,
                           RankedTensorType type) {
  return makeConstant(type, [&](MutableArrayRef<char> elements) {
    for (auto [index, element] : llvm::enumerate(elements)) {
      size_t bit = index * packed.bits;
      unsigned field = (static_cast<uint8_t>(bytes[bit / 8]) >> (bit % 8)) &
                       llvm::maxUIntN(packed.bits);
      element = static_cast<char>(
          packed.isUnsigned ? field : llvm::SignExtend32(field, packed.bits));
    }
  });
}

Tensor TensorLoader::load(const std::shared_ptr<StoredTensor> &stored,
                          TensorBuilder &b) {
  OpBuilder &builder = b.opBuilder();
  std::optional<PackedType> packed = PackedType::find(stored->dataType);
  ElementType element =
      packed ? ElementType{builder.getI8Type(), packed->isUnsigned}
             : ElementType::fromOnnx(builder.getContext(), stored->dataType);
  if (llvm::any_of(stored->shape, [](int64_t extent) { return extent < 0; }))
    refuse("{0} has the invalid shape {1}", describe(*stored),
           listed(stored->shape));
  uint64_t width = elementBytes(element.type);
  uint64_t count = checkedSize(toShape(stored->shape)).getStatic();
  uint64_t size =
      packed ? llvm::divideCeil(count, 8 / packed->bits) : count * width;
  Bytes bytes = stored->external ? mapExternal(*stored, size)
                                 : Bytes{stored->bytes, stored};
  if (bytes.data.size() != size)
    refuse("{0} holds {1}, but its type {2}{3} needs {4}", describe(*stored),
           counted(bytes.data.size(), "byte"),
           DataType::nameOf(stored->dataType), listed(stored->shape), size);

  auto type = RankedTensorType::get(stored->shape, element.type);
  if (packed) {
    Tensor tensor =
        b.constant(unpack(bytes.data, *packed, type), element.isUnsigned);
    tensor.value.getDefiningOp()->setDiscardableAttr(
        kPackedBitsAttr, builder.getI64IntegerAttr(packed->bits));
    return tensor;
  }
  if (count > kSmallConstantElements && !element.isBool() &&
      llvm::isAddrAligned(llvm::Align(width), bytes.data.data())) {
    AsmResourceBlob blob = UnmanagedAsmResourceBlob::allocateWithAlign(
        {bytes.data.data(), bytes.data.size()}, width,
        [owner = bytes.owner](void *, size_t, size_t) mutable {
          owner.reset();
        });
    return b.constant(makeConstant(type, std::move(blob)), element.isUnsigned);
  }
  auto copy = [&](MutableArrayRef<char> to) {
    if (element.isBool())
      llvm::transform(bytes.data, to.begin(), [](char c) { return c != 0; });
    else
      llvm::copy(bytes.data, to.begin());
  };
  return b.constant(makeConstant(type, copy), element.isUnsigned);
}

} // namespace ingot::importer
