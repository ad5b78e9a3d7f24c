#ifndef INGOT_SUPPORT_STAGEOPTIONS_H
#define INGOT_SUPPORT_STAGEOPTIONS_H

#include <string>
#include <vector>

namespace ingot {

/// The choices that stages take from the user, named and spelt like the flags
/// of `ingot compile`. The target is an attribute of the module.
struct StageOptions {
  /// 0 rewrites nothing and lowers every kernel to affine loops.
  int optLevel = 2;
  /// f32, tf32, f16 or bf16.
  std::string precision = "f32";
  /// auto, nchw or nhwc.
  std::string layout = "auto";
  /// nchw or nhwc.
  std::string ioLayout = "nchw";
  /// auto, or an algorithm that docs/convolution.md lists.
  std::string conv = "auto";
  /// The path of a schedule file, or nothing.
  std::string schedules;
  /// Dispatch keys to add to, and to take from, every kernel's set.
  std::vector<std::string> includeKeys, excludeKeys;
};

} // namespace ingot

#endif // INGOT_SUPPORT_STAGEOPTIONS_H
