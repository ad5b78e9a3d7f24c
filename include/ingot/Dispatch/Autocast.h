// What `--precision` may do to an op of the graph. Like PyTorch's autocast key,
// an entry acts on the op's operands before any kernel is chosen.

#ifndef INGOT_DISPATCH_AUTOCAST_H
#define INGOT_DISPATCH_AUTOCAST_H

#include "mlir/IR/Operation.h"

#include <functional>

namespace ingot {

enum class AutocastPolicy : uint8_t {
  /// Reads and writes f32. So does an op without an entry.
  Keep,
  /// Takes narrow operands, and still gives f32: a sum of products.
  Narrow,
  /// Only moves or picks elements, so a cast of its result can move to its
  /// operands.
  Follow,
  /// Computes in f32, and can widen an operand that is stored narrow.
  Widen,
};

struct AutocastEntry {
  AutocastPolicy policy = AutocastPolicy::Keep;
  /// Optional: whether the policy holds for this op. If not, it is kept.
  std::function<bool(mlir::Operation *)> applies;
  /// Optional: makes the op valid again after the types of its operands have
  /// changed, and with `Follow` that of its result.
  std::function<void(mlir::Operation *)> adapt;
  /// Optional, with `Narrow`: lets the op round its f32 operands to tf32.
  std::function<void(mlir::Operation *)> allowTf32;
  /// Optional, with `Narrow`: whether this op would gain little. Such ops are
  /// kept where they open a model, since all that follows amplifies their
  /// error.
  std::function<bool(mlir::Operation *)> gainsLittle;
};

} // namespace ingot

#endif // INGOT_DISPATCH_AUTOCAST_H
