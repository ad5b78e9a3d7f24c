// Streams, events and graphs. Work runs only when the host waits for it, or for
// work that depends on it.

#include "Driver.h"

using namespace simulator;
using namespace simulator::driver;

/// Refuses a call that the capture cannot hold, and with it the whole capture.
[[noreturn]] static void invalidate(Capture &capture, Result result,
                                    const char *why) {
  capture.invalidated = true;
  throw Refusal{result, why};
}

static void forbidWaitingFor(const Stream &stream) {
  if (stream.capture)
    invalidate(*stream.capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
               "it would wait for a stream that is capturing");
}

void driver::forbidDuringCapture() {
  for (const auto &[device, context] : state().contexts)
    for (const auto &stream : context.allStreams())
      if (Capture *capture = stream->capture.get())
        if (capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL ||
            (capture->mode == CU_STREAM_CAPTURE_MODE_THREAD_LOCAL &&
             capture->thread == thisThread()))
          invalidate(*capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                     "the mode of a capture in progress forbids this call");
}

static Work waitFor(const std::shared_ptr<Stream> &stream, uint64_t count) {
  return [=] { stream->runUntil(count); };
}

void Stream::runUntil(uint64_t count) {
  while (started < count && !queue.empty()) {
    Work work = std::move(queue.front());
    queue.pop_front();
    ++started;
    work();
  }
}

std::shared_ptr<Stream> Context::stream(CUstream handle) {
  auto number = reinterpret_cast<uintptr_t>(handle);
  if (!handle || number == CU_STREAM_LEGACY)
    return legacy;
  if (number != CU_STREAM_PER_THREAD)
    return streams.get(handle);
  auto &own = streamOfThread[thisThread()];
  return own ? own : own = std::make_shared<Stream>();
}

std::vector<std::shared_ptr<Stream>> Context::allStreams() const {
  // The newest first, so that the order of creation hides no missing wait.
  std::vector<std::shared_ptr<Stream>> all;
  for (auto entry = streams.rbegin(); entry != streams.rend(); ++entry)
    all.push_back(entry->second);
  for (const auto &[thread, stream] : streamOfThread)
    all.push_back(stream);
  all.push_back(legacy);
  return all;
}

void Context::enqueue(Stream &stream, Work work) {
  if (stream.capture) {
    require(!stream.capture->invalidated,
            CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    stream.capture->graph.push_back(std::move(work));
    return;
  }
  // The legacy stream and the blocking ones wait for each other.
  for (const auto &other : allStreams()) {
    if (!stream.blocking || !other->blocking ||
        (other == legacy) == (&stream == legacy.get()))
      continue;
    if (other->capture)
      invalidate(*other->capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
                 "the legacy stream would wait for one that is capturing");
    if (!other->queue.empty())
      stream.queue.push_back(waitFor(other, other->enqueued()));
  }
  stream.queue.push_back(std::move(work));
}

void Context::finish(Stream &stream, uint64_t count) {
  try {
    stream.runUntil(count);
  } catch (const Fault &failure) {
    fault = failure.kind == Fault::IllegalAddress ? CUDA_ERROR_ILLEGAL_ADDRESS
            : failure.kind == Fault::Misaligned ? CUDA_ERROR_MISALIGNED_ADDRESS
                                                : CUDA_ERROR_LAUNCH_FAILED;
    for (const auto &dropped : allStreams()) {
      dropped->started = dropped->enqueued();
      dropped->queue.clear();
    }
    throw Refusal{fault, failure.what()};
  }
}

void Context::finishAll() {
  for (const auto &stream : allStreams())
    finish(*stream);
}

int cuCtxSynchronize() {
  return callInContext(__func__, [&](Context &context) {
    for (const auto &stream : context.allStreams())
      forbidWaitingFor(*stream);
    context.finishAll();
  });
}

int cuStreamCreate(CUstream *handle, unsigned flags) {
  return callInContext(__func__, [&](Context &context) {
    require(handle && flags <= CU_STREAM_NON_BLOCKING, CUDA_ERROR_INVALID_VALUE,
            "no pointer, or unknown flags");
    *handle = context.streams.add(std::make_shared<Stream>(!flags));
  });
}

int cuStreamDestroy_v2(CUstream handle) {
  return callInContext(__func__, [&](Context &context) {
    context.finish(*context.streams.get(handle));
    context.streams.remove(handle);
  });
}

int cuStreamSynchronize(CUstream handle) {
  return callInContext(__func__, [&](Context &context) {
    Stream &stream = *context.stream(handle);
    forbidWaitingFor(stream);
    forbidDuringCapture();
    // This brings in what the legacy stream implicitly waits for.
    if (&stream == context.legacy.get())
      context.enqueue(stream, [] {});
    context.finish(stream);
  });
}

int cuStreamWaitEvent(CUstream handle, CUevent eventHandle, unsigned flags) {
  return callInContext(__func__, [&](Context &context) {
    Stream &stream = *context.stream(handle);
    const Event &event = *context.events.get(eventHandle);
    require(!flags && (!event.capture || event.capture == stream.capture),
            CUDA_ERROR_NOT_SUPPORTED,
            "flags, and captures of several streams, are not simulated");
    if (!event.stream)
      return;
    if (stream.capture)
      invalidate(*stream.capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION,
                 "the event was recorded outside the capture");
    context.enqueue(stream, waitFor(event.stream, event.position));
  });
}

int cuEventCreate(CUevent *handle, unsigned flags) {
  return callInContext(__func__, [&](Context &context) {
    constexpr unsigned kKnown =
        CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING;
    require(handle && !(flags & ~kKnown), CUDA_ERROR_INVALID_VALUE,
            "no pointer, or unknown flags");
    *handle = context.events.add(
        std::make_shared<Event>(!(flags & CU_EVENT_DISABLE_TIMING)));
  });
}

int cuEventRecord(CUevent handle, CUstream streamHandle) {
  return callInContext(__func__, [&](Context &context) {
    auto stream = context.stream(streamHandle);
    auto event = context.events.get(handle);
    context.enqueue(*stream, [weak = std::weak_ptr(event)] {
      if (auto live = weak.lock())
        live->time = std::chrono::steady_clock::now();
    });
    event->capture = stream->capture;
    event->stream = stream->capture ? nullptr : stream;
    event->position = stream->enqueued();
  });
}

/// An event that the host may ask about.
static const Event &queriedEvent(const Context &context, CUevent handle) {
  const Event &event = *context.events.get(handle);
  if (event.capture)
    invalidate(*event.capture, CUDA_ERROR_CAPTURED_EVENT,
               "the event was last recorded in a capture");
  return event;
}

int cuEventSynchronize(CUevent handle) {
  return callInContext(__func__, [&](Context &context) {
    const Event &event = queriedEvent(context, handle);
    forbidDuringCapture();
    if (event.stream)
      context.finish(*event.stream, event.position);
  });
}

int cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  return callInContext(__func__, [&](Context &context) {
    auto timeOf = [&](CUevent handle) {
      const Event &event = queriedEvent(context, handle);
      require(event.timed && event.stream, CUDA_ERROR_INVALID_HANDLE,
              "the event was not recorded, or has timing disabled");
      require(event.stream->started >= event.position, CUDA_ERROR_NOT_READY);
      return event.time;
    };
    using Milliseconds = std::chrono::duration<float, std::milli>;
    output(milliseconds) = Milliseconds(timeOf(end) - timeOf(start)).count();
  });
}

int cuEventDestroy_v2(CUevent handle) {
  return callInContext(
      __func__, [&](Context &context) { context.events.remove(handle); });
}

int cuStreamBeginCapture_v2(CUstream handle, int mode) {
  return callInContext(__func__, [&](Context &context) {
    auto stream = context.stream(handle);
    require(mode >= 0 && mode <= CU_STREAM_CAPTURE_MODE_RELAXED,
            CUDA_ERROR_INVALID_VALUE, "there is no such mode");
    require(stream != context.legacy, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
            "the legacy stream cannot capture");
    require(!stream->capture, CUDA_ERROR_ILLEGAL_STATE,
            "the stream is capturing already");
    stream->capture = std::make_shared<Capture>(mode, thisThread());
  });
}

int cuStreamEndCapture(CUstream handle, CUgraph *graph) {
  return callInContext(__func__, [&](Context &context) {
    Stream &stream = *context.stream(handle);
    output(graph) = nullptr;
    auto capture = std::move(stream.capture);
    require(capture != nullptr, CUDA_ERROR_ILLEGAL_STATE,
            "the stream is not capturing");
    require(capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED ||
                capture->thread == thisThread(),
            CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD,
            "another thread began the capture");
    require(!capture->invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    *graph =
        context.graphs.add(std::make_shared<Graph>(std::move(capture->graph)));
  });
}

int cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph,
                                unsigned long long flags) {
  return callInContext(__func__, [&](Context &context) {
    require(!flags, CUDA_ERROR_NOT_SUPPORTED, "flags are not simulated");
    CUgraphExec &result = output(executable);
    result = context.executables.add(context.graphs.get(graph));
  });
}

int cuGraphLaunch(CUgraphExec executable, CUstream handle) {
  return callInContext(__func__, [&](Context &context) {
    Stream &stream = *context.stream(handle);
    if (stream.capture)
      invalidate(*stream.capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                 "a graph's launch cannot be captured");
    context.enqueue(stream, [graph = context.executables.get(executable)] {
      for (const Work &work : *graph)
        work();
    });
  });
}

int cuGraphDestroy(CUgraph graph) {
  return callInContext(__func__,
                       [&](Context &context) { context.graphs.remove(graph); });
}

int cuGraphExecDestroy(CUgraphExec executable) {
  return callInContext(__func__, [&](Context &context) {
    context.executables.remove(executable);
  });
}
