#include "Inputs.h"

#include "Problem.h"
#include "ingot/Import/Refusal.h"
#include "ingot/Support/LateSymbols.h"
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

static bool mentions(StringRef name, StringRef word) {
  return name.contains_insensitive(word);
}

static bool isCache(StringRef name) {
  return mentions(name, "past") || mentions(name, "cache");
}

/// Whether an axis looks like the height or the width of an image.
static bool isSpatial(const Declaration &input, size_t axis,
                      ElementType element) {
  constexpr int64_t kMostColours = 4;
  const std::vector<Declaration::Dimension> &shape = *input.shape;
  if (!element.isFloat() || (shape.size() != 4 && shape.size() != 5) ||
      isCache(input.name))
    return false;
  int64_t last = shape.back().extent;
  if (last >= 0 && last <= kMostColours)
    return true;
  // A cache is [batch, heads, length, width], with fixed heads and width.
  return axis >= 2 && (last < 0 || shape[1].extent <= kMostColours);
}

/// `symbols` holds those of the inputs before this one.
static Shape declaredShape(const Declaration &input, ElementType element,
                           const Extents &extents,
                           llvm::StringMap<Dim> &symbols) {
  Shape shape;
  for (auto [axis, dim] : llvm::enumerate(*input.shape)) {
    if (auto known = extents.find(dim.name); known != extents.end()) {
      shape.push_back(known->second);
    } else if (dim.extent >= 0) {
      shape.push_back(dim.extent);
    } else {
      int64_t typical = axis == 0                         ? 1
                        : isSpatial(input, axis, element) ? 224
                                                          : 128;
      shape.push_back(
          symbols.try_emplace(dim.name, Dim::symbol(dim.name, typical))
              .first->second);
    }
  }
  return shape;
}

/// A decoder's mask covers the cached tokens and the new ones. Its length has a
/// symbol of its own, and the graph may tie that to theirs by indices alone.
static void sizeMaskForCache(MutableArrayRef<Input> inputs) {
  Input *cache = llvm::find_if(inputs, [](const Input &input) {
    return isCache(input.name) && input.shape.size() == 4;
  });
  Input *mask = llvm::find_if(inputs, [](const Input &input) {
    return mentions(input.name, "mask") && input.shape.size() >= 2;
  });
  Input *tokens = llvm::find_if(inputs, [&](const Input &input) {
    return &input != mask && !isCache(input.name) && input.shape.size() >= 2;
  });
  if (llvm::is_contained({cache, mask, tokens}, inputs.end()))
    return;
  Dim total = mask->shape.back();
  if (total.isStatic() || llvm::any_of(inputs, [&](const Input &input) {
        return &input != mask && llvm::is_contained(input.shape, total);
      }))
    return;
  int64_t typical = (cache->shape[2] + tokens->shape[1]).typical();
  llvm::replace(
      mask->shape, total,
      Dim::symbol(*total.symbolName(), std::min(typical, Dim::kMaxSymbol)));
}

void nameOpenDimensions(Graph &graph) {
  llvm::StringSet<> taken;
  for (const Declaration &input : graph.inputs)
    if (input.shape)
      for (const Declaration::Dimension &dim : *input.shape)
        taken.insert(dim.name);
  for (Declaration &input : graph.inputs) {
    if (!input.shape)
      continue;
    for (auto [axis, dim] : llvm::enumerate(*input.shape)) {
      if (StringRef(dim.name).starts_with(kLatePrefix))
        dim.name.insert(0, "_");
      // Some converters write "-1" as a name.
      if (dim.extent >= 0 || (!dim.name.empty() && dim.name != "-1"))
        continue;
      dim.name = formatv("{0}_{1}", input.name, axis);
      while (!taken.insert(dim.name).second)
        dim.name += '_';
    }
  }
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
  llvm::StringMap<Dim> symbols;
  std::vector<Problem> problems;
  for (const Declaration *declaration : declared) {
    Input input{declaration->name, elementOf(*declaration, context)};
    if (auto it = options.bound.find(input.name); it != options.bound.end()) {
      input.bound = it->second;
      checkBoundType(input);
    }
    if (given.contains(input.name))
      input.shape = toShape(given[input.name]);
    else if (declaration->shape)
      input.shape =
          declaredShape(*declaration, input.element, extents, symbols);
    else
      problems.push_back({formatv(
          "input '{0}' has no shape; give it one with --shape {0}=DxD...",
          input.name)});
    checkedSize(input.shape);
    inputs.push_back(std::move(input));
  }
  refuseIfAny(std::move(problems));
  sizeMaskForCache(inputs);
  return inputs;
}

} // namespace ingot::importer
