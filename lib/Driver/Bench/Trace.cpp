#include "Trace.h"

#include "../Report/Json.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <chrono>
#include <set>

using namespace llvm;

namespace ingot {

static constexpr size_t kRuns = 5;
/// This keeps the file to some tens of megabytes.
static constexpr size_t kMaxSpans = 100000;

/// On the runtime's clock, which is CLOCK_MONOTONIC.
static int64_t now() {
  return std::chrono::nanoseconds(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

Expected<Trace> recordTrace(Instance &instance, ArrayRef<Array> inputs,
                            MutableArrayRef<Array> outputs, size_t maxRuns) {
  Trace trace;
  trace.spans.resize(kMaxSpans);
  IngotTimeline timeline{trace.spans.data(), trace.spans.size(), 0, 0};
  if (Error error = instance.attachTimeline(&timeline))
    return error;
  scope_exit detach([&] { cantFail(instance.attachTimeline(nullptr)); });
  while (trace.runs.size() < std::min(kRuns, maxRuns) && !trace.dropped) {
    size_t before = timeline.count;
    int64_t begin = now();
    if (Error error = instance.run(inputs, outputs))
      return error;
    // A run that is cut short is kept only if there is no other.
    if (timeline.dropped > 0 && !trace.runs.empty()) {
      timeline.count = before;
      break;
    }
    trace.runs.push_back({.begin = begin, .end = now()});
    trace.dropped = timeline.dropped;
  }
  trace.spans.resize(timeline.count);
  return trace;
}

namespace {

/// Writes the events of one process. Its first track has the runs and the calls
/// inside them, and one follows for each thread.
class EventWriter {
public:
  EventWriter(json::OStream &out, int64_t origin) : out(out), origin(origin) {}

  void name(StringRef what, int32_t thread, const std::string &name) {
    event("M", what.str(), thread,
          [&] { out.attribute("args", json::Object{{"name", text(name)}}); });
  }

  void slice(StringRef category, const std::string &name, int32_t thread,
             const IngotSpan &span, json::Object args) {
    event("X", name, thread, [&] {
      out.attribute("cat", category);
      microseconds("ts", span.begin - origin);
      microseconds("dur", span.end - span.begin);
      out.attribute("args", std::move(args));
    });
  }

private:
  void event(StringRef phase, const std::string &name, int32_t thread,
             function_ref<void()> rest) {
    out.object([&] {
      out.attribute("ph", phase);
      out.attribute("name", text(name));
      out.attribute("pid", 1);
      out.attribute("tid", 1 + thread - INGOT_WHOLE_CALL);
      rest();
    });
  }

  void microseconds(StringRef key, int64_t nanoseconds) {
    out.attributeBegin(key);
    out.rawValue(
        formatv("{0:F3}", static_cast<double>(nanoseconds) / 1e3).str());
    out.attributeEnd();
  }

  json::OStream &out;
  int64_t origin;
};

} // namespace

static json::Object describeCall(const IngotSpan &span, const Profile &profile,
                                 ArrayRef<SymbolValue> symbols) {
  const KernelSpec &kernel = profile.kernels[span.kernel];
  json::Object args{{"index", span.kernel},
                    {"nodes", text(join(kernel.nodes, ", "))},
                    {"algorithm", text(kernel.algorithm)},
                    {"problem", text(kernel.problem)}};
  Work work = Work::of(
      kernel, {1, static_cast<double>(span.end - span.begin) / 1e9}, symbols);
  for (auto [key, value] :
       {std::pair("gflops", work.gflops()),
        std::pair("ceiling_share", work.shareOf(profile.ceiling)),
        std::pair("gigabytes_per_second", work.gigabytesPerSecond())})
    if (value)
      args[key] = *value;
  return args;
}

void printTrace(raw_ostream &os, const Trace &trace, const Profile &profile,
                ArrayRef<SymbolValue> symbols, StringRef title) {
  std::vector<IngotSpan> spans = trace.spans;
  std::ranges::sort(spans, {}, [](const IngotSpan &span) {
    return std::pair(span.begin, span.end);
  });
  std::set<int32_t> threads;
  for (const IngotSpan &span : spans)
    if (span.thread != INGOT_WHOLE_CALL)
      threads.insert(span.thread);

  json::OStream out(os);
  EventWriter events(out, trace.runs.front().begin);
  auto printEvents = [&] {
    events.name("process_name", INGOT_WHOLE_CALL,
                title.str() + " on " + profile.runsOn);
    events.name("thread_name", INGOT_WHOLE_CALL, "kernels");
    for (int32_t thread : threads)
      events.name("thread_name", thread,
                  thread ? "worker " + std::to_string(thread) : "caller");
    for (auto [index, run] : enumerate(trace.runs))
      events.slice("run", "run", INGOT_WHOLE_CALL, run,
                   json::Object{{"index", index}});
    for (const IngotSpan &span : spans) {
      bool isCall = span.thread == INGOT_WHOLE_CALL;
      events.slice(isCall ? "kernel" : "tasks",
                   profile.kernels[span.kernel].name, span.thread, span,
                   isCall ? describeCall(span, profile, symbols)
                          : json::Object{{"index", span.kernel}});
    }
  };
  out.object([&] {
    out.attributeArray("traceEvents", printEvents);
    out.attribute("otherData", json::Object{{"target", text(profile.target)},
                                            {"ceiling_gflops", profile.ceiling},
                                            {"dropped_spans", trace.dropped}});
  });
  os << "\n";
}

} // namespace ingot
