#ifndef INGOT_LIB_DRIVER_SPLITFUNCTION_H
#define INGOT_LIB_DRIVER_SPLITFUNCTION_H

namespace llvm {
class Function;
} // namespace llvm

namespace ingot {

/// Moves the long blocks of `function` into short functions, which it calls.
/// They are not optimised, so this is for code that runs once in a run.
void splitLongBlocks(llvm::Function &function);

} // namespace ingot

#endif // INGOT_LIB_DRIVER_SPLITFUNCTION_H
