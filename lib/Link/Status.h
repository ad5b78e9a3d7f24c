#ifndef INGOT_LINK_STATUS_H
#define INGOT_LINK_STATUS_H

#include "ingot/Runtime/Interface.h"
#include "llvm/Support/Error.h"

namespace ingot {

/// Calls a function of the runtime, whose last parameter is an IngotError.
template <typename Function, typename... Arguments>
llvm::Error callRuntime(Function function, Arguments... arguments) {
  IngotError error;
  if (function(arguments..., &error) == INGOT_OK)
    return llvm::Error::success();
  return llvm::createStringError(llvm::Twine(error.message));
}

} // namespace ingot

#endif // INGOT_LINK_STATUS_H
