#include "ingot/Support/Constant.h"

#include "ingot/Support/Pages.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Operation.h"

using namespace mlir;

namespace ingot {

static constexpr size_t kBlobAlignment = 64;

int64_t elementBytes(Type elementType) {
  if (elementType.isIndex())
    return IndexType::kInternalStorageBitWidth / 8;
  return llvm::divideCeil(elementType.getIntOrFloatBitWidth(), 8);
}

int64_t sizeInBytes(ShapedType type) {
  return type.getNumElements() * elementBytes(type.getElementType());
}

ConstantData::ConstantData(ElementsAttr value) : type(value.getShapedType()) {
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(value)) {
    stored = resource.getData();
    return;
  }
  auto dense = cast<DenseElementsAttr>(value);
  if (type.getNumElements() == 0)
    return;
  if (type.getElementType().isInteger(1)) {
    llvm::append_range(expanded, dense.getValues<bool>());
  } else if (dense.isSplat()) {
    expanded.reserve(sizeInBytes(type));
    for (int64_t i = 0, count = type.getNumElements(); i < count; ++i)
      llvm::append_range(expanded, dense.getRawData());
  } else {
    stored = dense.getRawData();
  }
}

ArrayRef<char> ConstantData::bytes() const {
  return expanded.empty() ? stored : ArrayRef<char>(expanded);
}

TypedAttr ConstantData::at(int64_t position) const {
  Type element = type.getElementType();
  int64_t size = elementBytes(element);
  APInt bits(8 * size, 0);
  llvm::LoadIntFromMemory(
      bits, reinterpret_cast<const uint8_t *>(&bytes()[position * size]), size);
  if (!element.isIndex())
    bits = bits.trunc(element.getIntOrFloatBitWidth());
  if (auto real = dyn_cast<FloatType>(element))
    return FloatAttr::get(real, APFloat(real.getFloatSemantics(), bits));
  return IntegerAttr::get(element, bits);
}

static ElementsAttr makeDense(RankedTensorType type, ArrayRef<char> bytes) {
  if (type.getElementType().isInteger(1)) {
    SmallVector<bool> flags(bytes);
    return DenseElementsAttr::get(type, ArrayRef<bool>(flags));
  }
  return DenseElementsAttr::getFromRawBuffer(type, bytes);
}

/// Numbers the blobs, since the manager resolves a clash of names by trying
/// every suffix in turn.
static std::string nextBlobName(MLIRContext *context) {
  size_t count = 0;
  DenseResourceElementsHandle::getManagerInterface(context)
      .getBlobManager()
      .getBlobMap([&](const auto &blobs) { count = blobs.size(); });
  return "blob" + std::to_string(count);
}

ElementsAttr makeConstant(RankedTensorType type, AsmResourceBlob blob) {
  if (type.getNumElements() <= kSmallConstantElements)
    return makeDense(type, blob.getData().take_front(sizeInBytes(type)));
  return DenseResourceElementsAttr::get(type, nextBlobName(type.getContext()),
                                        std::move(blob));
}

ElementsAttr makeConstant(RankedTensorType type,
                          function_ref<void(MutableArrayRef<char>)> fill) {
  AsmResourceBlob blob =
      HeapAsmResourceBlob::allocate(sizeInBytes(type), kBlobAlignment);
  MutableArrayRef<char> bytes = blob.getMutableData();
  clearPages(bytes);
  fill(bytes);
  return makeConstant(type, std::move(blob));
}

ElementsAttr reshapeConstant(ElementsAttr value, RankedTensorType type) {
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(value))
    return DenseResourceElementsAttr::get(type, resource.getRawHandle());
  return cast<DenseElementsAttr>(value).reshape(type);
}

void releaseConstant(ElementsAttr value) {
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(value))
    resource.getRawHandle().getResource()->setBlob(AsmResourceBlob());
}

using BlobSet = DenseSet<DialectResourceBlobManager::BlobEntry *>;

static BlobSet blobsUnder(Operation *root) {
  BlobSet blobs;
  auto note = [&](Attribute value) {
    if (auto resource = dyn_cast<DenseResourceElementsAttr>(value))
      blobs.insert(resource.getRawHandle().getResource());
  };
  root->walk([&](Operation *op) {
    for (NamedAttribute attribute : op->getAttrDictionary()) {
      note(attribute.getValue());
      // Placed weights are a list on the module.
      if (auto list = dyn_cast<ArrayAttr>(attribute.getValue()))
        llvm::for_each(list, note);
    }
  });
  return blobs;
}

LogicalResult releaseDeadConstants(Operation *root,
                                   function_ref<LogicalResult()> change) {
  BlobSet before = blobsUnder(root);
  LogicalResult result = change();
  BlobSet after = blobsUnder(root);
  for (DialectResourceBlobManager::BlobEntry *entry : before)
    if (!after.contains(entry))
      entry->setBlob(AsmResourceBlob());
  return result;
}

} // namespace ingot
