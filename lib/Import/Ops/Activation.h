// Activations, for the ops that apply one on the way.

#ifndef INGOT_LIB_IMPORT_OPS_ACTIVATION_H
#define INGOT_LIB_IMPORT_OPS_ACTIVATION_H

#include "ingot/Import/Scalar.h"

namespace ingot::importer {

Scalar sigmoid(Scalar x);
Scalar exactGelu(Scalar x);
Scalar tanhGelu(Scalar x);

/// An activation that an attribute names.
class Activation {
public:
  /// Refuses an unknown name, whose case does not matter. The parameters start
  /// as the defaults of ONNX's op of that name.
  explicit Activation(llvm::StringRef name);

  Scalar operator()(Scalar x) const { return body(x, *this); }

  /// Each is empty if the function has no such parameter.
  std::optional<double> alpha, beta;

private:
  Scalar (*body)(Scalar, const Activation &);
};

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_OPS_ACTIVATION_H
