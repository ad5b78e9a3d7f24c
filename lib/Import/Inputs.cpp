#include "Inputs.h"

#include "Problem.h"
#include "ingot/Import/Refusal.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using llvm::formatv;

namespace ingot::importer {

using Declarations = std::vector<const Declaration *>;
using Extents = std::map<std::string, int64_t>;

std::vector<const Declaration *> fedInputs(const Graph &graph) {
  llvm::StringSet<> initialized;
  for (const auto &tensor : graph.initializers)
    initialized.insert(tensor->name);
  Declarations inputs;
  for (const Declaration &input : graph.inputs)
    if (!initialized.contains(input.name))
      inputs.push_back(&input);
  return inputs;
}

/// "the inputs are 'x' float32[batch, 3], ..."
static std::string listInputs(const Declarations &inputs) {
  if (inputs.empty())
    return "the model has no inputs";
  auto text = [](const Declaration *input) {
    return "'" + input->name + "' " + input->typeName();
  };
  return "the inputs are " + llvm::join(llvm::map_range(inputs, text), ", ");
}

static void checkOptionNames(const Declarations &inputs,
                             const ImportOptions &options) {
  llvm::StringSet<> names, dims;
  for (const Declaration *input : inputs) {
    names.insert(input->name);
    if (input->shape)
      for (const Declaration::Dimension &dim : *input->shape)
        dims.insert(dim.name);
  }
  std::vector<Problem> problems;
  auto check = [&](const auto &given, const llvm::StringSet<> &known,
                   StringRef flag, StringRef what) {
    for (const auto &[name, value] : given)
      if (name.empty() || !known.contains(name))
        problems.push_back({formatv("{0} names '{1}', which is not {2}; {3}",
                                    flag, name, what, listInputs(inputs))});
  };
  check(options.dims, dims, "--dim", "a dimension of any input");
  check(options.shapes, names, "--shape", "an input");
  check(options.bound, names, "--bind", "an input");
  refuseIfAny(std::move(problems));
}

/// Checks a shape that `flag` gave, and learns named dimensions from it.
static void applyShape(const Declaration &input, ArrayRef<int64_t> shape,
                       StringRef flag, const Declarations &inputs,
                       Extents &extents) {
  auto clash = [&](const std::string &reason) {
    refuse("{0} gives input '{1}' the shape {2}, but {3}; {4}", flag,
           input.name, listed(shape), reason, listInputs(inputs));
  };
  if (!input.shape)
    return;
  if (input.shape->size() != shape.size())
    clash("it has " + counted(input.shape->size(), "dimension"));
  for (auto [axis, dim] : llvm::enumerate(*input.shape)) {
    if (dim.extent >= 0 && dim.extent != shape[axis])
      clash(formatv("axis {0} is fixed at {1}", axis, dim.extent));
    if (dim.name.empty())
      continue;
    int64_t extent = extents.insert({dim.name, shape[axis]}).first->second;
    if (extent != shape[axis])
      clash(formatv("'{0}' is also given as {1}", dim.name, extent));
  }
}

static ElementType elementOf(const Declaration &input, MLIRContext &context) {
  if (!input.container.empty() || !DataType::find(input.dataType))
    refuse("input '{0}' has the type {1}, which is not supported", input.name,
           input.typeName());
  return ElementType::fromOnnx(&context, input.dataType);
}

static void checkBoundType(const Input &input) {
  // Signless integers carry no sign to disagree with.
  Type type = input.bound.getElementType();
  ElementType given{type, input.element.isUnsigned && type.isInteger()};
  if (type.isUnsignedInteger() || type.isSignedInteger())
    given = {IntegerType::get(type.getContext(), given.bits()),
             type.isUnsignedInteger()};
  if (given == input.element)
    return;
  if (type.isSignlessInteger())
    given.isUnsigned = given.isBool();
  refuse("--bind gives input '{0}' elements of {1}, but it takes {2}",
         input.name, given.name(), input.element.name());
}

/// The shape that the model declares, or else how to fix what it leaves open.
static std::variant<Shape, Problem> declaredShape(const Declaration &input,
                                                  const Extents &extents) {
  if (!input.shape)
    return Problem{formatv("input '{0}' has no shape; give it one with --shape "
                           "{0}=DxD...",
                           input.name)};
  Shape shape;
  std::vector<std::string> pattern, flags;
  bool hasUnnamed = false;
  for (const Declaration::Dimension &dim : *input.shape) {
    auto known = extents.find(dim.name);
    shape.push_back(known == extents.end() ? dim.extent : known->second);
    pattern.push_back(shape.back() < 0 ? "N" : std::to_string(shape.back()));
    if (shape.back() >= 0)
      continue;
    hasUnnamed |= dim.name.empty();
    if (std::string flag = "--dim " + dim.name + "=N";
        !llvm::is_contained(flags, flag))
      flags.push_back(flag);
  }
  if (flags.empty())
    return shape;
  if (hasUnnamed)
    flags = {"--shape " + input.name + "=" + llvm::join(pattern, "x")};
  return Problem{formatv("input '{0}' is {1}, but dynamic dimensions are not "
                         "supported; fix them with {2}",
                         input.name, input.typeName(), llvm::join(flags, " "))};
}

std::vector<Input> resolveInputs(const Graph &graph,
                                 const ImportOptions &options,
                                 MLIRContext &context) {
  Declarations declared = fedInputs(graph);
  // A bound value may also replace an input's initializer.
  for (const Declaration &input : graph.inputs)
    if (options.bound.contains(input.name) &&
        !llvm::is_contained(declared, &input))
      declared.push_back(&input);
  checkOptionNames(declared, options);

  Extents extents = options.dims;
  std::map<std::string, ArrayRef<int64_t>> given;
  for (const Declaration *input : declared) {
    if (auto it = options.shapes.find(input->name);
        it != options.shapes.end()) {
      given[input->name] = it->second;
      applyShape(*input, it->second, "--shape", declared, extents);
    }
    if (auto it = options.bound.find(input->name); it != options.bound.end()) {
      given[input->name] = it->second.getShapedType().getShape();
      applyShape(*input, given[input->name], "--bind", declared, extents);
    }
  }

  std::vector<Input> inputs;
  std::vector<Problem> problems;
  for (const Declaration *declaration : declared) {
    Input input{declaration->name, elementOf(*declaration, context)};
    if (auto it = options.bound.find(input.name); it != options.bound.end()) {
      input.bound = it->second;
      checkBoundType(input);
    }
    auto shape = given.contains(input.name)
                     ? Shape(given[input.name])
                     : declaredShape(*declaration, extents);
    if (auto *problem = std::get_if<Problem>(&shape))
      problems.push_back(*problem);
    else
      input.shape = std::get<Shape>(shape);
    checkedSize(input.shape);
    inputs.push_back(std::move(input));
  }
  refuseIfAny(std::move(problems));
  return inputs;
}

} // namespace ingot::importer
