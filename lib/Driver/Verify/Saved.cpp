#include "Saved.h"

#include "../../Runtime/Program/Files.h"
#include "../Table.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

#include <set>

using namespace llvm;

namespace ingot::verification {

static Expected<Array> readTensor(StringRef path) {
  if (!path.ends_with(".pb"))
    return readNpy(path);
  auto file = MemoryBuffer::getFile(path);
  if (!file)
    return createStringError(path + ": " + file.getError().message());
  std::optional<OnnxTensor> tensor = parseOnnxTensor((*file)->getBuffer());
  if (!tensor)
    return createStringError(path + ": it is not an ONNX tensor with its data");
  Expected<Array> array = Array::zeros(tensor->elementType, tensor->shape);
  if (!array)
    return createStringError(path + ": " + toString(array.takeError()));
  if (array->bytes().size() != tensor->bytes.size())
    return createStringError(
        formatv("{0}: it holds {1} bytes, but its shape needs {2}", path,
                tensor->bytes.size(), array->bytes().size()));
  copy(tensor->bytes, array->bytes().begin());
  return array;
}

/// What `ingot run` would call the files of outputs with these names.
static Names fileNamesOf(const Names &names) {
  std::vector<IngotTensorInfo> infos;
  for (const std::string &name : names)
    infos.push_back({.name = name.c_str()});
  auto pointers =
      to_vector_of<const IngotTensorInfo *>(make_pointer_range(infos));
  IngotModelInfo model{.output_count = names.size(),
                       .outputs = pointers.data()};
  std::unique_ptr<const char *[], FreeDeleter> paths(
      ingot_rt_output_paths(&model, ""));
  if (!paths)
    report_bad_alloc_error("cannot name the files");
  return {paths.get(), paths.get() + names.size()};
}

static Names namesOf(ArrayRef<TensorSpec> specs) {
  Names names;
  for (const TensorSpec &spec : specs)
    names.push_back(spec.name);
  return names;
}

using Paths = std::map<std::string, std::string>;

namespace {

/// Hands out each file of a folder once.
class Folder {
public:
  explicit Folder(StringRef path) : path(path) {}

  Error list() {
    std::error_code code;
    for (sys::fs::directory_iterator file(path, code), end;
         !code && file != end; file.increment(code))
      if (StringRef name = sys::path::filename(file->path());
          name.ends_with(".npy") || name.ends_with(".pb"))
        left.insert(name.str());
    return code ? createStringError("cannot read the folder '" + path +
                                    "': " + code.message())
                : Error::success();
  }

  /// By name, or else by position if there is a `role`: output_0.pb.
  Paths take(const Names &names, StringRef role = "") {
    Paths paths;
    auto claim = [&](const std::string &name, const std::string &file) {
      if (!paths.contains(name) && left.erase(file))
        paths[name] = path + "/" + file;
    };
    for (auto [name, file] : zip_equal(names, fileNamesOf(names)))
      claim(name, file);
    for (auto [index, name] : enumerate(names)) {
      claim(name, name + ".npy");
      if (!role.empty())
        for (StringRef extension : {"pb", "npy"})
          claim(name, formatv("{0}_{1}.{2}", role, index, extension));
    }
    return paths;
  }

  Names untaken() const { return {left.begin(), left.end()}; }

private:
  std::string path;
  std::set<std::string> left;
};

} // namespace

/// Both names and paths may hold '=', so the longest name that fits is taken.
static Error assign(StringRef text, const Names &outputs, const Names &inner,
                    Paths &paths) {
  std::optional<StringRef> name;
  for (StringRef each : concat<const std::string>(outputs, inner))
    if (text.starts_with((each + "=").str()) &&
        (!name || each.size() > name->size()))
      name = each;
  StringRef path = name ? text.drop_front(name->size() + 1) : text;
  if (outputs.size() == 1 && !text.contains('='))
    name = outputs.front();
  if (!name)
    return createStringError(formatv(
        "--expect {0}: expected NAME=FILE.npy for {1}; the outputs are {2}",
        text, inner.empty() ? "an output" : "an output or a node's result",
        listBriefly(outputs)));
  if (!paths.try_emplace(name->str(), path).second)
    return createStringError("--expect names '" + *name + "' twice");
  return Error::success();
}

static Expected<std::vector<Array>> readInputs(const Options &options,
                                               const LoadedModel &model,
                                               const Paths &paths) {
  if (!options.inputs.empty() || paths.empty())
    return model.readInputs(options.inputs);
  std::vector<Array> inputs;
  for (const std::string &name : namesOf(model.inputs())) {
    if (!paths.contains(name))
      return createStringError("'" + options.expectDir +
                               "' has no file for the input '" + name + "'");
    Expected<Array> array = readTensor(paths.at(name));
    if (!array)
      return array.takeError();
    inputs.push_back(std::move(*array));
  }
  return inputs;
}

Expected<Saved> readSaved(const Options &options, const LoadedModel &model,
                          const Graph &graph) {
  Names outputs = namesOf(model.outputs()), inner = graph.tensors();
  erase_if(inner, [&](StringRef name) { return is_contained(outputs, name); });
  Paths paths, inputPaths;
  for (StringRef text : options.expected)
    if (Error error = assign(text, outputs, inner, paths))
      return error;
  if (!options.expectDir.empty()) {
    Folder folder(options.expectDir);
    if (Error error = folder.list())
      return error;
    paths.merge(folder.take(outputs, "output"));
    inputPaths = folder.take(namesOf(model.inputs()), "input");
    paths.merge(folder.take(inner));
    if (paths.empty())
      return createStringError("'" + options.expectDir +
                               "' has no file for any output, such as " +
                               listBriefly(fileNamesOf(outputs)));
    if (Names others = folder.untaken(); !others.empty())
      errs() << "warning: " << options.expectDir << ": no "
             << (inner.empty() ? "output" : "tensor") << " goes by the name of "
             << listBriefly(others) << "\n";
  }

  Saved saved;
  if (Error error =
          readInputs(options, model, inputPaths).moveInto(saved.inputs))
    return error;
  for (const auto &[name, path] : paths) {
    Expected<Array> array = readTensor(path);
    if (!array)
      return array.takeError();
    saved.expected.emplace(name, std::move(*array));
  }
  return saved;
}

} // namespace ingot::verification
