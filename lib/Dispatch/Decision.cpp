#include "ingot/Dispatch/Decision.h"

#include "mlir/IR/Builders.h"

using namespace mlir;

namespace ingot {

std::optional<DispatchDecision> DispatchDecision::of(func::FuncOp kernel) {
  auto fields = kernel->getAttrOfType<DictionaryAttr>(kDispatchAttr);
  if (!fields)
    return std::nullopt;
  DispatchDecision decision;
  if (auto entry = fields.getAs<StringAttr>("entry"))
    decision.entry = entry.str();
  if (auto reason = fields.getAs<StringAttr>("reason"))
    decision.reason = reason.str();
  if (auto keys = fields.getAs<ArrayAttr>("keys"))
    for (Attribute key : keys)
      if (auto name = dyn_cast<StringAttr>(key))
        decision.keys.push_back(name.str());
  return decision;
}

void DispatchDecision::attachTo(func::FuncOp kernel) const {
  Builder builder(kernel.getContext());
  ArrayAttr keyNames =
      builder.getStrArrayAttr(llvm::to_vector_of<StringRef>(keys));
  kernel->setAttr(
      kDispatchAttr,
      builder.getDictionaryAttr(
          {builder.getNamedAttr("entry", builder.getStringAttr(entry)),
           builder.getNamedAttr("keys", keyNames),
           builder.getNamedAttr("reason", builder.getStringAttr(reason))}));
}

} // namespace ingot
