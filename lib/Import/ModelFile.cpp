#include "ModelFile.h"

#include "Onnx/Bridge.h"
#include "ingot/Import/Refusal.h"
#include "llvm/Support/MemoryBuffer.h"

#include <array>
#include <climits>

using namespace llvm;

namespace ingot::importer {

constexpr int64_t kFirstOpset = 1, kLastOpset = 27;
constexpr int64_t kFirstIrVersion = 3, kLastIrVersion = 13;

namespace {
struct Signature {
  size_t offset;
  StringLiteral magic, format;
};
} // namespace

constexpr auto kOtherModels = std::to_array<Signature>({
    {4, "TFL3", "a TensorFlow Lite model"},
    {4, "ORTM", "an ONNX Runtime .ort model"},
    {0, "\x89HDF\r\n", "an HDF5 (Keras .h5) file"},
    {0, "GGUF", "a GGUF model"},
    // The high bytes of the header's length, and the start of the header.
    {4, StringLiteral::withInnerNUL("\0\0\0\0{\""), "a safetensors file"},
    {0, "\x80\x02", "a Python pickle, such as a PyTorch checkpoint"},
    {0, "\x80\x03", "a Python pickle, such as a PyTorch checkpoint"},
    {0, "\x80\x04", "a Python pickle, such as a PyTorch checkpoint"},
    {0, "\x80\x05", "a Python pickle, such as a PyTorch checkpoint"},
});

constexpr auto kArchives = std::to_array<Signature>({
    {0, "PK\x03\x04", "zip"},
    {0, "\x1f\x8b", "gzip"},
    {0, "BZh", "bzip2"},
    {0, "\3757zXZ", "xz"},
    {0, "\x28\xb5\x2f\xfd", "zstd"},
    {257, StringLiteral::withInnerNUL("ustar\0"), "tar"},
    {257, StringLiteral::withInnerNUL("ustar  \0"), "tar"},
});

static StringRef match(StringRef bytes, ArrayRef<Signature> signatures) {
  for (const Signature &signature : signatures)
    if (bytes.substr(signature.offset).starts_with(signature.magic))
      return signature.format;
  return {};
}

/// Refuses the files that are commonly mistaken for a model.
static void checkKind(StringRef bytes, bool isText) {
  if (bytes.empty())
    refuse("the file is empty; download or export the model again");

  StringRef head = bytes.take_front(1024);
  if (head.starts_with("version https://git-lfs"))
    refuse("this is a Git LFS pointer to a file of {0} bytes, not the model "
           "itself; run 'git lfs pull' to fetch it",
           head.split("\nsize ").second.split('\n').first.trim());

  StringRef format = match(head, kOtherModels);
  if (head.starts_with("PK") && head.contains("data.pkl"))
    format = "a PyTorch checkpoint";
  if (!format.empty())
    refuse("this is {0}, not an ONNX model; export the original model to ONNX",
           format);

  if (StringRef archive = match(head, kArchives); !archive.empty())
    refuse("this is a {0} archive; unpack it and give the .onnx file inside",
           archive);

  StringRef text = head.ltrim();
  bool isOnnxText = text.starts_with("<") && text.contains("ir_version");
  if (isOnnxText && !isText)
    refuse("this is ONNX's text format; rename the file to end in .onnxtxt");
  bool isMarkup = text.starts_with("<!") || text.starts_with("<?") ||
                  text.starts_with_insensitive("<html") ||
                  (text.starts_with("<") && !isText);
  if (isMarkup || text.starts_with("{"))
    refuse("this is a web response ({0}), not an ONNX model; download the "
           "model again from its raw download link",
           isMarkup ? "HTML" : "JSON");

  if (bytes.size() > INT_MAX)
    refuse("the file has {0} bytes, but a protobuf message ends at 2 GiB; save "
           "the model with its weights as external data",
           bytes.size());
}

Model readModel(StringRef path, json::Object *description) {
  auto file = MemoryBuffer::getFile(path, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false);
  if (!file)
    refuse("cannot read the file: {0}", file.getError().message());
  StringRef bytes = (*file)->getBuffer();
  bytes.consume_front("\xef\xbb\xbf");
  bool isText = path.ends_with_insensitive(".onnxtxt");
  checkKind(bytes, isText);

  if (isText) {
    Model model = parseTextModel(bytes, description);
    if (model.opsets.empty())
      refuse("the model has no opset_import; begin it with a line such as "
             "<ir_version: 8, opset_import: [\"\" : 17]>");
    return model;
  }
  std::optional<Model> model = parseBinaryModel(bytes, description);
  // A file that is cut between two fields still parses.
  StringRef defect = !model          ? "it does not parse as ONNX"
                     : !model->graph ? "it has no graph"
                                     : "it has no opset_import";
  if (model && model->graph && (!model->opsets.empty() || model->irVersion < 3))
    return std::move(*model);
  refuse("the file is truncated or corrupt: {0} ({1}); download or export the "
         "model again",
         defect, counted(bytes.size(), "byte"));
}

static void checkOpset(const Opsets &opsets, StringRef owner) {
  auto found = opsets.find("");
  if (found != opsets.end() &&
      (found->second < kFirstOpset || found->second > kLastOpset))
    refuse("{0} uses opset {1}, but Ingot supports opsets {2} to {3}; export "
           "it at one of those, or convert it with onnx.version_converter",
           owner, found->second, kFirstOpset, kLastOpset);
}

void checkVersions(const Model &model) {
  if (model.irVersion < kFirstIrVersion || model.irVersion > kLastIrVersion)
    refuse("the model has IR version {0}, but Ingot supports IR versions {1} "
           "to {2}; export it with one of those",
           model.irVersion, kFirstIrVersion, kLastIrVersion);
  checkOpset(model.opsets, "the model");
  for (const auto &[key, function] : model.functions)
    checkOpset(function.opsets, "function '" + std::get<1>(key) + "'");
}

} // namespace ingot::importer
