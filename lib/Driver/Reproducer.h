#ifndef INGOT_LIB_DRIVER_REPRODUCER_H
#define INGOT_LIB_DRIVER_REPRODUCER_H

#include "ingot/Driver/Options.h"

namespace ingot {

/// The flags that say how a model is compiled, as they would give `options`.
std::vector<std::string> flagsOf(const Options &options);

std::string quoteForShell(const std::vector<std::string> &words);

} // namespace ingot

#endif // INGOT_LIB_DRIVER_REPRODUCER_H
