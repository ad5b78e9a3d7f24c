#include "Runtime/Pool.h"
#include "Scratch.h"

#include <atomic>
#include <chrono>
#include <optional>
#include <sched.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

using namespace ingot::test;
using namespace std::chrono_literals;

namespace {

class Pool {
public:
  explicit Pool(int threads) {
    EXPECT_EQ(ingot_rt_create_pool(threads, &pool, nullptr), INGOT_OK);
  }
  Pool(const Pool &) = delete;
  ~Pool() { ingot_rt_release_pool(pool); }

  /// Calls body(index, thread), learning the thread from its scratch.
  template <typename Body>
  void run(int64_t count, Body body) {
    static char scratch[64];
    auto task = [](void *argument, int64_t index, char *own) {
      (*static_cast<Body *>(argument))(index, own - scratch);
    };
    IngotLoop loop = {task, &body, count, scratch, 1};
    pool->prepare(pool);
    pool->run(pool, &loop);
  }

  /// The counters are plain, so this also checks that writes become visible.
  bool runsEachOnce(int64_t count) {
    std::vector<int> calls(count);
    run(count, [&](int64_t index, int64_t) { ++calls.at(index); });
    return calls == std::vector<int>(count, 1);
  }

  /// Whether two tasks can be under way together.
  bool runsTwoAtOnce() {
    std::atomic<int> arrived = 0, met = 0;
    run(2, [&](int64_t, int64_t) {
      ++arrived;
      met += await([&] { return arrived == 2; });
    });
    return met == 2;
  }

  static bool await(llvm::function_ref<bool()> condition) {
    for (int i = 0; i < 100000 && !condition(); ++i)
      std::this_thread::sleep_for(100us);
    return condition();
  }

  IngotPool *pool = nullptr;
};

TEST(PoolTest, RunsEachTaskOnce) {
  for (int threads : {1, 2, 3, 16}) {
    Pool pool(threads);
    for (int64_t count : {0, 1, 2, 3, 15, 16, 17, 512, 513, 769, 100003})
      EXPECT_TRUE(pool.runsEachOnce(count)) << threads << " " << count;
  }
}

TEST(PoolTest, SurvivesManyShortLoopsAndNaps) {
  for (int threads : {2, 5}) {
    Pool pool(threads);
    for (int i = 0; i < 50000; ++i) {
      ASSERT_TRUE(pool.runsEachOnce(i % 23));
      // Around the time at which workers fall asleep.
      if (i % 500 == 0)
        std::this_thread::sleep_for(i / 500 * 20us);
    }
  }
}

TEST(PoolTest, NoTwoTasksShareAScratch) {
  Pool pool(4);
  std::array<std::atomic<int>, 4> users = {};
  std::atomic<int> clashes = 0;
  pool.run(200, [&](int64_t, int64_t thread) {
    clashes += users.at(thread)++;
    std::this_thread::sleep_for(20us);
    --users.at(thread);
  });
  EXPECT_EQ(clashes, 0);
}

TEST(PoolTest, OwnersGoForwardsAndThievesBackwards) {
  Pool pool(2);
  std::vector<int64_t> order[2];
  std::atomic<int> begun = 0;
  // The worker is held in its first task until the caller has done the rest.
  pool.run(8, [&](int64_t index, int64_t thread) {
    order[thread].push_back(index);
    ++begun;
    Pool::await([&] { return begun >= (thread == 0 ? 2 : 8); });
  });
  EXPECT_EQ(order[0], (std::vector<int64_t>{0, 1, 2, 3, 7, 6, 5}));
  EXPECT_EQ(order[1], std::vector<int64_t>{4});
}

TEST(PoolTest, SleepersWakeUp) {
  Pool pool(2);
  std::this_thread::sleep_for(20ms);
  EXPECT_TRUE(pool.runsTwoAtOnce());
  // Now it is the caller that falls asleep, waiting for the worker.
  std::atomic<bool> begun = false;
  bool ended = false;
  pool.run(2, [&](int64_t index, int64_t) {
    if (index == 0)
      return void(Pool::await([&] { return begun.load(); }));
    begun = true;
    std::this_thread::sleep_for(20ms);
    ended = true;
  });
  EXPECT_TRUE(ended);
}

TEST(PoolTest, WorkersFlushDenormals) {
  Pool pool(2);
  std::atomic<float> product = -1;
  pool.run(2, [&](int64_t, int64_t thread) {
    volatile float tiny = 1e-20F;
    if (thread == 1)
      product = tiny * tiny;
    Pool::await([&] { return product >= 0; });
  });
  EXPECT_EQ(product, 0);
}

TEST(PoolTest, CallersCanShareIt) {
  Pool pool(3);
  std::vector<std::jthread> callers(3);
  for (std::jthread &caller : callers)
    caller = std::jthread([&] {
      for (int i = 0; i < 3000; ++i)
        ASSERT_TRUE(pool.runsEachOnce(50));
    });
}

TEST(PoolTest, ALoopThatFindsTheWorkersBusyGetsThemLater) {
  // Two teams of this size do not fit on the CPUs.
  int threads = std::min(63, ingot_rt_available_cpus() + 1);
  Pool first(threads), second(threads);
  std::atomic<bool> inside = false, begun = false, helped = false;
  std::jthread other([&] {
    first.run(2, [&](int64_t, int64_t) {
      inside = true;
      Pool::await([&] { return begun.load(); });
    });
  });
  Pool::await([&] { return inside.load(); });
  std::vector<int> calls(10);
  second.run(10, [&](int64_t index, int64_t thread) {
    ++calls.at(index);
    begun = true;
    if (index == 0)
      other.join();
    else if (thread != 0)
      helped = true;
    else
      Pool::await([&] { return helped.load(); });
  });
  EXPECT_TRUE(helped);
  EXPECT_EQ(calls, std::vector<int>(10, 1));
}

TEST(PoolTest, PoolsComeAndGoWhileOthersUseTheirWorkers) {
  std::vector<std::jthread> callers(3);
  for (std::jthread &caller : callers)
    caller = std::jthread([] {
      for (int i = 0; i < 300; ++i) {
        Pool pool(2);
        for (int loop = 0; loop < i % 7; ++loop)
          ASSERT_TRUE(pool.runsEachOnce(50));
      }
    });
}

TEST(PoolTest, APoolReplacesWorkersThatLeftWithAnother) {
  std::optional<Pool> first(std::in_place, 3);
  Pool second(3);
  first.reset();
  EXPECT_TRUE(second.runsTwoAtOnce());
}

bool succeeds(pid_t child) {
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

TEST(PoolTest, AChildForkedDuringALoopGetsItsOwnWorkers) {
  Pool pool(2);
  std::atomic<bool> inside = false, forked = false;
  std::jthread caller([&] {
    pool.run(10, [&](int64_t, int64_t) {
      inside = true;
      Pool::await([&] { return forked.load(); });
    });
  });
  Pool::await([&] { return inside.load(); });
  for (bool uses : {true, false}) {
    pid_t child = fork();
    if (child == 0) {
      alarm(30);
      bool works = !uses || (pool.runsEachOnce(100) && pool.runsTwoAtOnce());
      ingot_rt_release_pool(pool.pool);
      _exit(works ? 0 : 1);
    }
    EXPECT_TRUE(succeeds(child));
  }
  forked = true;
}

TEST(PoolTest, UsesAtMostFourThreadsForEachCpu) {
  Pool pool(1024);
  std::vector<int64_t> threads(4096);
  pool.run(4096, [&](int64_t index, int64_t thread) {
    threads[index] = thread;
    std::this_thread::sleep_for(10us);
  });
  EXPECT_GT(*llvm::max_element(threads), 0);
  EXPECT_LT(*llvm::max_element(threads), 4 * ingot_rt_available_cpus());
}

TEST(PoolTest, RefusesAnAbsurdCount) {
  IngotPool *pool;
  IngotError error;
  for (int threads : {-1, 1 << 20}) {
    EXPECT_EQ(ingot_rt_create_pool(threads, &pool, &error),
              INGOT_INVALID_ARGUMENT);
    EXPECT_TRUE(mentions(error.message, std::to_string(threads)));
  }
}

TEST(PoolTest, TheDefaultFollowsTheAffinityMask) {
  std::jthread([] {
    cpu_set_t one = {};
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    EXPECT_EQ(Pool(0).pool->threads, 1);
  }).join();
}

} // namespace
