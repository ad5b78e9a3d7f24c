#include "ingot/Dialect/Ingot/Transforms/Conv/Algorithms.h"

#include "ingot/Dialect/Ingot/IR/MixedTypes.h"
#include "ingot/Dialect/Ingot/IR/Shapes.h"
#include "ingot/Dialect/Ingot/IR/Winograd.h"
#include "ingot/Support/Constant.h"

using namespace mlir;

namespace ingot {

namespace {

struct NamedAlgorithm {
  StringLiteral name;
  ConvAlgorithm algorithm;
};

} // namespace

/// Of two that cost the same, the earlier is chosen.
static constexpr NamedAlgorithm kAlgorithms[] = {
    {"pointwise", ConvAlgorithm::Pointwise},
    {"direct", ConvAlgorithm::Direct},
    {"implicit", ConvAlgorithm::Implicit},
    {"im2col", ConvAlgorithm::Im2col},
    {"winograd2", ConvAlgorithm::Winograd2},
    {"winograd4", ConvAlgorithm::Winograd4},
    {"winograd4lean", ConvAlgorithm::Winograd4Lean},
};

std::string describeProblem(ConvOp conv) {
  std::string text;
  llvm::raw_string_ostream out(text);
  auto list = [&](StringRef prefix, ArrayRef<int64_t> values,
                  StringRef separator = "x") {
    out << prefix;
    llvm::interleave(values, out, separator);
  };
  out << "conv " << stringifyLayout(conv.getLayout());
  out << ' ';
  for (Dim extent : shapeOf(conv.getInput()))
    out << (extent.isStatic() ? extent.str() : "[" + extent.str() + "]") << 'x';
  out << conv.getInput().getType().getElementType();
  list(" ", conv.getWeights().getType().getShape());
  if (conv.getAccumulator())
    out << 'x' << conv.getWeights().getType().getElementType();
  list(" s", conv.getStrides());
  list(" d", conv.getDilations());
  list(" p", conv.getLow(), ",");
  list(",", conv.getHigh(), ",");
  out << " g" << conv.getGroups()
      << describeProducts(conv.getAccumulatorAttr(), conv.getTf32());
  return text;
}

/// A dynamic extent counts as at least 1, so that costs tell algorithms apart.
static SmallVector<int64_t> typicalShape(Value image) {
  return llvm::map_to_vector(shapeOf(image), [](Dim extent) {
    return std::max<int64_t>(extent.typical(), extent.isStatic() ? 0 : 1);
  });
}

ConvShape convShapeOf(ConvOp conv) {
  SmallVector<int64_t> input = typicalShape(conv.getInput());
  ArrayRef<int64_t> weights = conv.getWeights().getType().getShape();
  SmallVector<int64_t> output = typicalShape(conv.getResult());
  bool last = conv.getLayout() == Layout::Nhwc;
  size_t rank = input.size() - 2;
  size_t channels = last ? rank + 1 : 1;
  auto spatial = [&](ArrayRef<int64_t> shape, size_t firstIfLast) {
    return SmallVector<int64_t, 3>(shape.slice(last ? firstIfLast : 2, rank));
  };
  return {.batch = input.front(),
          .inputChannels = input[channels],
          .outputChannels = output[channels],
          .groups = static_cast<int64_t>(conv.getGroups()),
          .elementBytes = std::max(
              elementBytes(conv.getInput().getType().getElementType()),
              elementBytes(conv.getWeights().getType().getElementType())),
          .input = spatial(input, 1),
          .output = spatial(output, 1),
          .window = spatial(weights, 0)};
}

static bool allAre(ArrayRef<int64_t> values, int64_t value) {
  return llvm::count(values, value) == std::ssize(values);
}

std::optional<StringRef> missingRequirement(ConvOp conv,
                                            ConvAlgorithm algorithm) {
  if (algorithm == ConvAlgorithm::Direct)
    return std::nullopt;
  for (RankedTensorType type :
       {conv.getInput().getType(), conv.getWeights().getType()})
    if (llvm::is_contained(type.getShape(), 0))
      return "operands that are not empty";
  ConvShape shape = convShapeOf(conv);
  if (shape.groups != 1)
    return "a single group";
  if (shape.window.size() > 3)
    return "at most three spatial axes";

  if (algorithm == ConvAlgorithm::Pointwise) {
    if (!allAre(shape.window, 1))
      return "a window of one element";
    if (!allAre(conv.getLow(), 0) || !allAre(conv.getHigh(), 0))
      return "an input without padding";
  }
  if (llvm::is_contained(algorithmsNamed("winograd"), algorithm)) {
    if (shape.window.size() != 2 || !allAre(shape.window, kWinogradTaps))
      return "a 3x3 window";
    if (!allAre(conv.getStrides(), 1) || !allAre(conv.getDilations(), 1))
      return "strides and dilations of 1";
    if (!conv.getType().getElementType().isF32())
      return "f32 elements";
  }
  return std::nullopt;
}

SmallVector<ConvAlgorithm> validAlgorithms(ConvOp conv) {
  SmallVector<ConvAlgorithm> valid;
  for (const NamedAlgorithm &entry : kAlgorithms)
    if (!missingRequirement(conv, entry.algorithm))
      valid.push_back(entry.algorithm);
  return valid;
}

StringRef algorithmName(ConvOp conv, ConvAlgorithm algorithm) {
  ConvShape shape = convShapeOf(conv);
  if (algorithm == ConvAlgorithm::Direct && conv.getLayout() == Layout::Nhwc &&
      allAre({shape.inputChannels, shape.outputChannels}, shape.groups))
    return "depthwise";
  return llvm::find_if(kAlgorithms,
                       [&](const NamedAlgorithm &entry) {
                         return entry.algorithm == algorithm;
                       })
      ->name;
}

SmallVector<ConvAlgorithm> algorithmsNamed(StringRef name) {
  if (name == "winograd")
    return {ConvAlgorithm::Winograd2, ConvAlgorithm::Winograd4,
            ConvAlgorithm::Winograd4Lean};
  if (name == "depthwise")
    return {ConvAlgorithm::Direct};
  for (const NamedAlgorithm &entry : kAlgorithms)
    if (entry.name == name)
      return {entry.algorithm};
  return {};
}

} // namespace ingot
