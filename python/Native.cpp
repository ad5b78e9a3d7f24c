// The module ingot._native, whose types are in _native.pyi.

#include "Dlpack.h"
#include "Files.h"
#include "Model.h"

#include <span>

namespace ingot {

static nb::list describe(std::span<const IngotTensorInfo *const> infos) {
  nb::list list;
  for (const IngotTensorInfo *info : infos) {
    nb::list names;
    for (const char *name : std::span(info->dimension_names, info->rank))
      names.append(decode(name));
    list.append(nb::make_tuple(decode(info->name), info->type,
                               tupleOf(info->shape, info->rank), names));
  }
  return list;
}

} // namespace ingot

// NOLINTNEXTLINE(performance-unnecessary-value-param)
NB_MODULE(_native, module) {
  using namespace ingot;
  // A model that a daemon thread still holds at exit is no leak.
  nb::set_leak_warnings(false);
  module.attr("version") = INGOT_VERSION;
  module.def("read_dlpack", &readDlpack, nb::arg().none());
  module.def("mark_bfloat16", &markBfloat16);
  module.def("write_files", &writeFiles);
  nb::class_<Model>(module, "Model")
      .def(nb::init<const nb::bytes &, int32_t, int32_t>())
      .def("run", &Model::run, nb::arg(), nb::arg().none(), nb::arg().none())
      .def("profile", &Model::profile)
      .def_prop_ro("descriptor", &Model::descriptor)
      .def_prop_ro("gpu", &Model::gpuName)
      .def_prop_ro("name", [](Model &self) { return self.info().name; })
      .def_prop_ro("header", [](Model &self) { return self.info().header; })
      .def_prop_ro("threads",
                   [](Model &self) { return self.instanceInfo().threads; })
      .def_prop_ro("target",
                   [](Model &self) { return self.instanceInfo().target->name; })
      .def_prop_ro("inputs",
                   [](Model &self) {
                     return describe(
                         {self.info().inputs, self.info().input_count});
                   })
      .def_prop_ro("outputs", [](Model &self) {
        return describe({self.info().outputs, self.info().output_count});
      });
}
