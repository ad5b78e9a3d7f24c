#include "Runtime/Cgroup.h"
#include "Scratch.h"

using namespace ingot::test;

namespace {

class CgroupTest : public ScratchTest {
protected:
  int64_t cpus(const std::string &membership) {
    save("membership", membership);
    return ingot_rt_cgroup_cpus(path("membership").c_str(), directory.c_str());
  }

  int64_t bytes(const std::string &membership) {
    save("membership", membership);
    return ingot_rt_cgroup_bytes(path("membership").c_str(), directory.c_str());
  }
};

TEST_F(CgroupTest, Version2TakesTheTightestAncestorAndRoundsUp) {
  save("a/b/cpu.max", "max 100000\n");
  EXPECT_EQ(cpus("0::/a/b\n"), INT64_MAX);
  save("a/cpu.max", "250000 100000\n");
  save("cpu.max", "800000 100000\n");
  EXPECT_EQ(cpus("0::/a/b\n"), 3);
  EXPECT_EQ(cpus("0::/\n"), 8);
}

TEST_F(CgroupTest, Version1TakesTheTightestAncestor) {
  for (auto [group, quota] :
       {std::pair{"cpu", "-1"}, {"cpu/a", "150000"}, {"cpu/a/b", "400000"}}) {
    save(std::string(group) + "/cpu.cfs_period_us", "50000\n");
    save(std::string(group) + "/cpu.cfs_quota_us", quota);
  }
  EXPECT_EQ(cpus("2:cpuacct,cpu:/a/b\n"), 3);
}

TEST_F(CgroupTest, Version1InAContainerFindsItsGroupAtTheRoot) {
  save("cpu/cpu.cfs_period_us", "100000\n");
  save("cpu/cpu.cfs_quota_us", "-1\n");
  std::string membership = "5:cpuset:/x\n4:cpu,cpuacct:/docker/abc\n0::/\n";
  EXPECT_EQ(cpus(membership), INT64_MAX);
  save("cpu/cpu.cfs_quota_us", "50000\n");
  EXPECT_EQ(cpus(membership), 1);
  EXPECT_EQ(cpus("5:cpuset:/x\nnonsense\n"), INT64_MAX);
}

TEST_F(CgroupTest, Version2LimitsMemory) {
  save("a/b/memory.max", "max\n");
  save("a/b/cpu.max", "100000 100000\n");
  EXPECT_EQ(bytes("0::/a/b\n"), INT64_MAX);
  save("a/memory.max", "6442450944\n");
  save("memory.max", "8589934592\n");
  EXPECT_EQ(bytes("0::/a/b\n"), int64_t{6} << 30);
  EXPECT_EQ(bytes("0::/\n"), int64_t{8} << 30);
}

TEST_F(CgroupTest, Version1LimitsMemoryInItsOwnHierarchy) {
  std::string membership = "5:memory:/a\n4:cpu,cpuacct:/b\n";
  save("memory/a/memory.limit_in_bytes", "9223372036854771712\n");
  save("memory/b/memory.limit_in_bytes", "4096\n");
  EXPECT_EQ(bytes(membership), INT64_MAX);
  save("memory/a/memory.limit_in_bytes", "536870912\n");
  EXPECT_EQ(bytes(membership), 512 << 20);
}

} // namespace
