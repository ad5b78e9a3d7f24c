// The layout of convolutions. The pieces of their algorithms have no choice.

#include "Models.h"

using namespace mlir;
using namespace ingot;
using namespace ingot::layout;

namespace {

struct ConvModel : LayoutOpInterface::ExternalModel<ConvModel, ConvOp> {
  /// Every fast algorithm reads channels last.
  std::optional<OpLayout> getRequiredLayout(Operation *op) const {
    auto conv = cast<ConvOp>(op);
    if (conv.getLayout() == Layout::Nhwc)
      return std::nullopt;
    AxisOrder image = withLast(identityOrder(shapeOf(conv).size()), 1);
    return OpLayout{image, withLast(image, 0), image};
  }

  void applyLayout(Operation *op, const OpLayout &) const {
    cast<ConvOp>(op).setLayout(Layout::Nhwc);
  }
};

} // namespace

void layout::attachConvOpModels(MLIRContext &context) {
  ConvOp::attachInterface<ConvModel>(context);
}
