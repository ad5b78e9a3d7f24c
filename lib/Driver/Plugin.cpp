#include "ingot/Driver/Plugin.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Support/FileSystem.h"

#include <dlfcn.h>

using namespace llvm;

namespace ingot {

static SetVector<const Plugin *> &loadedPlugins() {
  static SetVector<const Plugin *> plugins;
  return plugins;
}

Error loadPlugin(StringRef path) {
  auto refuse = [&](const Twine &reason) {
    return createStringError("cannot load the plugin '" + path +
                             "': " + reason);
  };
  // Given a bare name, dlopen would search the system's folders instead.
  SmallString<128> file;
  if (std::error_code code = sys::fs::real_path(path, file))
    return refuse(code.message());
  // Never closed, since the registries keep its functions.
  void *library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    StringRef reason = dlerror();
    reason.consume_front((file + ": ").str());
    return refuse(reason + "; expected a shared library built against " +
                  kBuildVersion);
  }
  const auto *plugin =
      static_cast<const Plugin *>(dlsym(library, "ingot_plugin"));
  if (!plugin)
    return refuse("it does not define 'ingot_plugin', so it is not a plugin");
  if (StringRef(plugin->builtAgainst) != kBuildVersion)
    return refuse("it was built against " + StringRef(plugin->builtAgainst) +
                  ", but this is " + kBuildVersion + "; build it again");
  if (loadedPlugins().insert(plugin) && plugin->initialize)
    plugin->initialize();
  return Error::success();
}

void registerPluginDialects(mlir::DialectRegistry &registry) {
  for (const Plugin *plugin : loadedPlugins())
    if (plugin->registerDialects)
      plugin->registerDialects(registry);
}

} // namespace ingot
