// The ops that ONNX Runtime's optimisers leave in a model. Each is taken apart
// into the ops that it was fused from, and fusion joins those again. Where the
// documentation leaves a result open, it is that of ONNX Runtime on a CPU.

#ifndef INGOT_LIB_IMPORT_OPS_MICROSOFT_MICROSOFT_H
#define INGOT_LIB_IMPORT_OPS_MICROSOFT_MICROSOFT_H

#include "../Families.h"

namespace ingot::importer::microsoft {

constexpr llvm::StringLiteral kDomain = "com.microsoft";

void addAttentionOps(OpRegistry &ops);
void addFusedOps(OpRegistry &ops);
void addGroupQueryAttention(OpRegistry &ops);
void addNormalizationOps(OpRegistry &ops);
void addRotaryEmbedding(OpRegistry &ops);

/// The float inputs of a node all have one type.
inline InputSchema floats(std::string name) {
  return {std::move(name), {"float16", "bfloat16", "float32", "float64"}, "T"};
}
inline InputSchema integers(std::string name) {
  return {std::move(name), {"int32", "int64"}};
}

/// What the standard `op` makes of a node that has its inputs and attributes.
Outputs buildAs(llvm::StringRef op, const Node &node, TensorBuilder &b);
/// Refuses a node that has any of these inputs.
void refuseInputs(const Node &node, llvm::ArrayRef<size_t> indices);
/// Refuses a node in which any of these attributes is not 0.
void refuseFlags(const Node &node, llvm::ArrayRef<llvm::StringRef> attributes);

/// The attribute `scale`, in which 0 asks for the default.
std::optional<double> readScale(const Node &node);
/// Adds input `index`, if it is there, to the scores.
Tensor addAttentionBias(const Node &node, TensorBuilder &b, size_t index,
                        Tensor scores);
/// Rotates pairs of the elements of each head by the rows `positions`, which is
/// `[batch, length]`, of the cosines and sines in input `caches` and the next.
Tensor rotate(const Node &node, TensorBuilder &b, Tensor heads,
              Tensor positions, size_t caches, bool isInterleaved);

} // namespace ingot::importer::microsoft

#endif // INGOT_LIB_IMPORT_OPS_MICROSOFT_MICROSOFT_H
