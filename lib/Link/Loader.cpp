#include "ingot/Link/Loader.h"

#include "../Runtime/Program/Files.h"
#include "../Runtime/Program/Npy.h"
#include "../Runtime/Tensor.h"
#include "Library.h"
#include "Status.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;

namespace ingot {

static SmallVector<IngotTensor, 8> tensorsOf(ArrayRef<Array> arrays) {
  return map_to_vector<8>(arrays, [](const Array &a) { return a.tensor(); });
}

Instance::Instance(std::shared_ptr<Library> owner, IngotInstance *created)
    : library(std::move(owner)), handle(created, library->functions().destroy) {
}

Expected<std::vector<Array>> Instance::allocateOutputs(ArrayRef<Array> inputs) {
  std::vector<IngotTensor> forms(library->info().output_count);
  if (Error error = callRuntime(library->functions().output_shapes,
                                handle.get(), tensorsOf(inputs).data(),
                                inputs.size(), forms.data(), forms.size()))
    return error;
  std::vector<Array> outputs;
  for (IngotTensor &form : forms) {
    // Until a run, an extent that depends on data is 0.
    SmallVector<int64_t> shape(form.shape, form.shape + form.rank);
    replace(shape, int64_t{INGOT_DYNAMIC}, int64_t{0});
    if (Error error = callRuntime(ingot_rt_allocate, form.type, shape.data(),
                                  form.rank, &form))
      return error;
    outputs.emplace_back(form);
  }
  return outputs;
}

Error Instance::run(ArrayRef<Array> inputs, MutableArrayRef<Array> outputs) {
  SmallVector<IngotTensor, 8> results = tensorsOf(outputs);
  if (Error error = callRuntime(library->functions().run, handle.get(),
                                tensorsOf(inputs).data(), inputs.size(),
                                results.data(), results.size()))
    return error;
  for (auto [i, output, result] : enumerate(outputs, results)) {
    if (!(library->info().outputs[i]->flags & INGOT_DATA_DEPENDENT))
      continue;
    ArrayRef shape(result.shape, static_cast<size_t>(result.rank));
    if (output.shape() != shape)
      if (Error error =
              Array::zeros(output.elementType(), shape).moveInto(output))
        return error;
    std::copy_n(static_cast<const char *>(result.data), result.bytes,
                output.bytes().data());
  }
  return Error::success();
}

Expected<std::vector<Array>> Instance::run(ArrayRef<Array> inputs) {
  Expected<std::vector<Array>> outputs = allocateOutputs(inputs);
  if (outputs)
    if (Error error = run(inputs, *outputs))
      return error;
  return outputs;
}

const IngotInstanceInfo &Instance::info() const {
  return *library->functions().describe_instance(handle.get());
}

StringRef Instance::gpuName() const {
  return library->runsOnGpu() ? info().device_name : "";
}

std::vector<KernelProfile> Instance::profile() const {
  std::vector<KernelProfile> kernels(library->info().kernel_count);
  for (auto [i, kernel] : enumerate(kernels))
    kernel = {info().kernel_calls[i],
              static_cast<double>(info().kernel_nanoseconds[i]) / 1e9};
  return kernels;
}

void Instance::resetProfile() {
  library->functions().reset_profile(handle.get());
}

Error Instance::attachTimeline(IngotTimeline *timeline) {
  return callRuntime(library->functions().attach_timeline, handle.get(),
                     timeline);
}

Expected<LoadedModel> LoadedModel::load(StringRef path) {
  std::string error;
  if (std::shared_ptr<Library> library = Library::open(path.str(), error))
    return LoadedModel(std::move(library));
  return createStringError(Twine(error));
}

const IngotModelInfo &LoadedModel::info() const { return library->info(); }

static std::vector<TensorSpec>
specsOf(ArrayRef<const IngotTensorInfo *> infos) {
  std::vector<TensorSpec> specs;
  for (const IngotTensorInfo *info : infos) {
    auto rank = static_cast<size_t>(info->rank);
    TensorSpec spec{info->name, ingot_rt_type(info->type)->name,
                    ArrayRef(info->shape, rank)};
    if (is_contained(spec.shape, INGOT_DYNAMIC)) {
      append_range(spec.extentNames, ArrayRef(info->dimension_names, rank));
      spec.typicalShape = ArrayRef(ingot_rt_typical_shape(info), rank);
    }
    spec.isDataDependent = info->flags & INGOT_DATA_DEPENDENT;
    specs.push_back(std::move(spec));
  }
  return specs;
}

std::vector<TensorSpec> LoadedModel::inputs() const {
  return specsOf({info().inputs, info().input_count});
}

std::vector<TensorSpec> LoadedModel::outputs() const {
  return specsOf({info().outputs, info().output_count});
}

std::vector<SymbolValue> LoadedModel::symbols(ArrayRef<Array> arrays) const {
  std::vector<SymbolValue> symbols;
  StringSet<> seen;
  for (auto [index, input] : enumerate(inputs()))
    for (auto [axis, name] : enumerate(input.extentNames))
      if (input.isDynamic(axis) && seen.insert(name).second) {
        int64_t typical = input.typicalShape[axis];
        symbols.push_back(
            {{name, typical},
             arrays.empty() ? typical : arrays[index].shape()[axis]});
      }
  return symbols;
}

std::vector<KernelSpec> LoadedModel::kernels() const {
  std::vector<KernelSpec> specs;
  for (const IngotKernelInfo *kernel :
       ArrayRef(info().kernels, info().kernel_count))
    specs.push_back(
        {.name = kernel->name,
         .algorithm = kernel->algorithm,
         .nodes = {kernel->nodes, kernel->nodes + kernel->node_count},
         .flops = kernel->flops,
         .kind = kernel->kind,
         .problem = kernel->problem,
         .arithmetic = kernel->arithmetic,
         .bytes = kernel->bytes,
         .symbols = {kernel->symbols, kernel->symbols + kernel->symbol_count}});
  return specs;
}

std::vector<std::string> LoadedModel::hostSteps() const {
  std::vector<std::string> steps;
  for (const char *const *step = library->functions().host_steps(); *step;
       ++step)
    steps.emplace_back(*step);
  return steps;
}

Expected<Instance> LoadedModel::create(int threads, int device) const {
  IngotOptions options = INGOT_OPTIONS_INIT;
  options.threads = threads;
  options.device = device;
  IngotInstance *handle;
  if (Error error = callRuntime(library->functions().create, &options, &handle))
    return error;
  return Instance(library, handle);
}

/// Takes over `tensors`, some of which have data even after an error.
static Expected<std::vector<Array>> adopt(Error error,
                                          ArrayRef<IngotTensor> tensors) {
  std::vector<Array> arrays(tensors.begin(), tensors.end());
  if (error)
    return error;
  return arrays;
}

Expected<std::vector<Array>>
LoadedModel::readInputs(ArrayRef<std::string> assignments) const {
  auto pointers = map_to_vector(
      assignments, [](const std::string &text) { return text.c_str(); });
  std::vector<IngotTensor> tensors(info().input_count);
  return adopt(callRuntime(ingot_rt_read_inputs, &info(), pointers.data(),
                           pointers.size(), tensors.data()),
               tensors);
}

Expected<std::vector<Array>> LoadedModel::sampleInputs() const {
  std::vector<IngotTensor> tensors(info().input_count);
  return adopt(callRuntime(ingot_rt_sample_inputs, &info(), tensors.data()),
               tensors);
}

Expected<std::vector<std::string>>
LoadedModel::writeOutputs(StringRef directory, ArrayRef<Array> outputs) const {
  assert(outputs.size() == info().output_count && "not this model's outputs");
  if (Error error = prepareOutputDirectory(directory))
    return error;
  std::unique_ptr<const char *[], FreeDeleter> paths(
      ingot_rt_output_paths(&info(), directory.str().c_str()));
  if (!paths)
    return createStringError("out of memory");
  if (Error error = callRuntime(ingot_rt_write_npy, paths.get(),
                                tensorsOf(outputs).data(), outputs.size()))
    return error;
  return std::vector<std::string>(paths.get(), paths.get() + outputs.size());
}

Error prepareOutputDirectory(StringRef directory) {
  return callRuntime(ingot_rt_prepare_directory, directory.str().c_str());
}

} // namespace ingot
