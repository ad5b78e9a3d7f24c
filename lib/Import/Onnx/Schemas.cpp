// ONNX's registry builds all of its 600 schemas on first use, which takes as
// long as the rest of a small model's compilation. This builds each on demand.

#include "Schemas.h"

#include "onnx/defs/operator_sets.h"

#include <map>
#include <mutex>
#include <string_view>

namespace ingot::importer {
namespace {

struct Version {
  std::string_view op;
  int64_t since;
  onnx::OpSchema (*build)();
};

} // namespace

#define INGOT_ONNX_SCHEMA(since, op)                                           \
  {#op, since,                                                                 \
   onnx::GetOpSchema<onnx::ONNX_OPERATOR_SET_SCHEMA_CLASS_NAME(Onnx, since,    \
                                                               op)>},
constexpr Version kVersions[] = {
#include "OnnxSchemas.inc"
};

const onnx::OpSchema *findSchema(const std::string &op, int64_t opset) {
  const Version *latest = nullptr;
  for (const Version &version : kVersions)
    if (version.op == op && version.since <= opset &&
        (!latest || version.since > latest->since))
      latest = &version;
  if (!latest)
    return nullptr;

  static std::mutex mutex;
  static std::map<const Version *, onnx::OpSchema> built;
  std::scoped_lock lock(mutex);
  if (auto found = built.find(latest); found != built.end())
    return &found->second;
  onnx::OpSchema schema = latest->build();
  schema.Finalize();
  return &built.emplace(latest, std::move(schema)).first->second;
}

} // namespace ingot::importer
