// ONNX's integers of 2 and 4 bits. A graph holds each in a byte, and
// `ingot-pack-weights` makes weights small again.

#ifndef INGOT_LIB_IMPORT_PACKEDTYPES_H
#define INGOT_LIB_IMPORT_PACKEDTYPES_H

#include <cstdint>
#include <optional>

namespace ingot::importer {

struct PackedType {
  unsigned bits;
  bool isUnsigned;

  /// From a `TensorProto.DataType`.
  static std::optional<PackedType> find(int64_t code) {
    constexpr int kUint4 = 21, kInt4 = 22, kUint2 = 25, kInt2 = 26;
    if (code == kUint4 || code == kInt4)
      return PackedType{4, code == kUint4};
    if (code == kUint2 || code == kInt2)
      return PackedType{2, code == kUint2};
    return std::nullopt;
  }
};

/// On the op that gives a packed tensor: its type's `bits`.
inline constexpr const char *kPackedBitsAttr = "ingot.packed_bits";

} // namespace ingot::importer

#endif // INGOT_LIB_IMPORT_PACKEDTYPES_H
