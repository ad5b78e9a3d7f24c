// What tests can ask of the simulator beside the driver's API. An answer is
// JSON, which lasts until the thread's next question.

#include "Driver.h"

using namespace simulator;
using namespace simulator::driver;

using Numbers = std::map<std::string, uint64_t>;

/// The members of an object, without its braces. No name needs escapes.
static std::string members(const Numbers &numbers) {
  std::string text;
  for (const auto &[name, number] : numbers)
    text +=
        (text.empty() ? "\"" : ",\"") + name + "\":" + std::to_string(number);
  return text;
}

static const char *answer(std::string text) {
  thread_local std::string last;
  return (last = std::move(text)).c_str();
}

static std::string toJson(const LaunchRecord &launch) {
  const Counts &counts = launch.counts;
  return R"({"name":")" + launch.name + "\"," +
         members({{"blocks", launch.blocks},
                  {"threads", launch.threads},
                  {"shared_bytes", launch.sharedBytes},
                  {"instructions", counts.instructions},
                  {"fmas", counts.fmas},
                  {"tensor_fmas", counts.tensorFmas},
                  {"loaded_bytes", counts.loadedBytes},
                  {"loaded_sectors", counts.loadedSectors},
                  {"stored_bytes", counts.storedBytes},
                  {"stored_sectors", counts.storedSectors},
                  {"shared_accesses", counts.sharedAccesses},
                  {"bank_conflicts", counts.bankConflicts},
                  {"main_loop_bank_conflicts", counts.mainLoopBankConflicts},
                  {"barriers", counts.barriers}}) +
         "}";
}

extern "C" {

/// How often each function of the API was called.
const char *ingot_simulator_calls() {
  std::lock_guard lock(state().mutex);
  Numbers calls = state().calls;
#define COUNT(name, ...) calls.emplace(#name, 0);
  SIMULATOR_FUNCTIONS(COUNT)
#undef COUNT
  return answer("{" + members(calls) + "}");
}

/// What callers have taken and not given back.
const char *ingot_simulator_resources() {
  std::lock_guard lock(state().mutex);
  Numbers total = Context().resources();
  uint64_t references = 0, pushed = 0, bytes = 0;
  for (const auto &[device, context] : state().contexts) {
    references += context.references;
    bytes += context.deviceBytes;
    for (const auto &[kind, count] : context.resources())
      total[kind] += count;
  }
  for (const auto &[thread, stack] : state().stackOfThread)
    pushed += stack.size();
  total.insert({{"context_references", references},
                {"pushed_contexts", pushed},
                {"device_bytes", bytes},
                {"abandoned", state().abandoned}});
  return answer("{" + members(total) + "}");
}

/// Starts a record of the kernels that run.
void ingot_simulator_record_launches() {
  std::lock_guard lock(state().mutex);
  state().launches.emplace();
}

/// Ends that record, and returns it.
const char *ingot_simulator_take_launches() {
  std::lock_guard lock(state().mutex);
  std::string text;
  if (state().launches)
    for (const LaunchRecord &launch : *state().launches)
      text += (text.empty() ? "" : ",") + toJson(launch);
  state().launches.reset();
  return answer("[" + text + "]");
}

/// Clears every context's fault and restarts INGOT_SIM_FAIL's count, so that
/// one test's failure is not the next one's.
void ingot_simulator_forget_failures() {
  std::lock_guard lock(state().mutex);
  state().failureMatches = 0;
  for (auto &[device, context] : state().contexts)
    context.fault = CUDA_SUCCESS;
}
}
