// The state of the simulated driver. Of the behaviours that NVIDIA's
// documentation allows, it picks the least forgiving: work waits in its stream
// until something synchronises, new memory holds NaNs, and no address or handle
// is used twice.

#ifndef INGOT_TEST_SIMULATOR_DRIVER_DRIVER_H
#define INGOT_TEST_SIMULATOR_DRIVER_DRIVER_H

#include "../Ptx.h"
#include "Api.h"

#include <bit>
#include <chrono>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#define DECLARE(name, ...) extern "C" int name(__VA_ARGS__);
// NOLINTNEXTLINE(readability-identifier-naming): NVIDIA chose the names.
SIMULATOR_FUNCTIONS(DECLARE)
#undef DECLARE

namespace simulator::driver {

#define DECLARE(name, value, ...) name = (value),
enum Result { SIMULATOR_RESULTS(DECLARE) };
enum Constant { SIMULATOR_CONSTANTS(DECLARE) };
#undef DECLARE

/// Ends a call. `why` is printed, so it is given for the caller's mistakes
/// only.
struct Refusal {
  Result result;
  std::string why;
};

inline void require(bool condition, Result result, const char *why = "") {
  if (!condition)
    throw Refusal{result, why};
}

/// The place for a call's result.
template <typename T>
T &output(T *pointer) {
  require(pointer, CUDA_ERROR_INVALID_VALUE, "a result's pointer is null");
  return *pointer;
}

/// A number that was not returned before.
uintptr_t newHandle();

/// The live objects of one kind.
template <typename Handle, typename T>
struct Handles : std::map<Handle, std::shared_ptr<T>> {
  Handle add(std::shared_ptr<T> object) {
    auto handle = std::bit_cast<Handle>(newHandle());
    this->emplace(handle, std::move(object));
    return handle;
  }
  std::shared_ptr<T> get(Handle handle) const {
    auto found = this->find(handle);
    require(found != this->end(), CUDA_ERROR_INVALID_HANDLE,
            "the current context has no such handle");
    return found->second;
  }
  void remove(Handle handle) {
    get(handle);
    this->erase(handle);
  }
};

/// What the device does later. It may throw a Fault.
using Work = std::function<void()>;
using Graph = std::vector<Work>;

struct Capture {
  int mode;
  uintptr_t thread;
  bool invalidated = false;
  Graph graph;
};

struct Stream {
  /// Whether it is ordered with the legacy stream.
  bool blocking = true;
  std::deque<Work> queue;
  uint64_t started = 0;
  std::shared_ptr<Capture> capture;

  uint64_t enqueued() const { return started + queue.size(); }
  /// Runs the first `count` pieces of work that were ever enqueued.
  void runUntil(uint64_t count);
};

struct Event {
  bool timed = true;
  /// Where it was last recorded: in a stream, or in a capture.
  std::shared_ptr<Stream> stream;
  uint64_t position = 0;
  std::shared_ptr<Capture> capture;
  std::chrono::steady_clock::time_point time;
};

struct Function {
  std::string name;
  std::weak_ptr<const Module> module;
  const Kernel *kernel;
  size_t dynamicSharedLimit;
};

/// A device's primary context.
struct Context {
  int device = 0, references = 0;
  /// The first fault, which every later call returns.
  Result fault = CUDA_SUCCESS;

  /// What kernels can reach: device memory, and pinned memory at the host's
  /// address for it.
  DeviceMemory memory;
  std::map<uint64_t, std::unique_ptr<char[]>> deviceBlocks, pinnedBlocks;
  size_t deviceBytes = 0;

  std::shared_ptr<Stream> legacy = std::make_shared<Stream>();
  std::map<uintptr_t, std::shared_ptr<Stream>> streamOfThread;
  Handles<CUstream, Stream> streams;
  Handles<CUevent, Event> events;
  Handles<CUgraph, Graph> graphs;
  Handles<CUgraphExec, Graph> executables;
  Handles<CUmodule, const Module> modules;
  Handles<CUfunction, Function> functions;

  /// How many there are of each thing that the caller should release.
  std::map<std::string, uint64_t> resources() const;
  std::shared_ptr<Stream> stream(CUstream handle);
  std::vector<std::shared_ptr<Stream>> allStreams() const;
  /// Adds to the stream's queue, or to its capture.
  void enqueue(Stream &stream, Work work);
  /// These run the work, and refuse the call if it faults.
  void finish(Stream &stream, uint64_t count);
  void finish(Stream &stream) { finish(stream, stream.enqueued()); }
  void finishAll();
};

struct LaunchRecord {
  std::string name;
  uint64_t blocks, threads, sharedBytes;
  Counts counts;
};

/// One lock guards it all, and is held while kernels run.
struct Driver {
  std::mutex mutex;
  bool initialized = false;
  std::map<int, Context> contexts;
  std::map<uintptr_t, std::vector<Context *>> stackOfThread;

  std::map<std::string, uint64_t> calls;
  std::optional<std::vector<LaunchRecord>> launches;
  /// Resources that went only because their context did.
  uint64_t abandoned = 0;
  /// INGOT_SIM_FAIL as last seen, and the calls that it has matched since.
  std::string failure;
  int64_t failureMatches = 0;
};

Driver &state();
uintptr_t thisThread();
/// The number in an environment variable.
int64_t setting(const char *name, int64_t otherwise);
/// 80 for sm_80.
int deviceCapability();
constexpr size_t kDefaultSharedBytes = 48 << 10;
/// What a block can have if its function asks for it.
size_t maxSharedBytes();

/// Refuses a call that could wait for the device, if a capture's mode forbids
/// such calls on this thread, and invalidates that capture.
void forbidDuringCapture();

/// Each function of the API is one of these: it takes the lock, counts the
/// call, and turns a Refusal into its result.
int callUninitialized(const char *name, const std::function<void()> &body);
int call(const char *name, const std::function<void()> &body);
int callInContext(const char *name, const std::function<void(Context &)> &body);

} // namespace simulator::driver

#endif // INGOT_TEST_SIMULATOR_DRIVER_DRIVER_H
