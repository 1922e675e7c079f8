#include "core/control_groups.hpp"

#include <gtest/gtest.h>

#include "support/scratch_folder.hpp"

namespace corr {
namespace {

class ControlGroups : public ::testing::Test {
 protected:
  void put(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories(std::filesystem::path(root.path(name)).parent_path());
    root.write(name, text + "\n");
  }
  void join_v2(const std::string& group) const {
    put("proc/self/cgroup", "0::" + group);
    put("proc/self/mountinfo",
        "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
        "30 22 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate");
  }
  [[nodiscard]] Index cpus() const { return control_group_cpus(root.path()).value_or(-1); }
  [[nodiscard]] Index free_bytes() const { return control_group_free_bytes(root.path()).value_or(-1); }

  testing::ScratchFolder root;
};

TEST_F(ControlGroups, NoFilesAndNoLimitsAreNoLimit) {
  EXPECT_EQ(cpus(), -1);
  join_v2("/user.slice");
  put("sys/fs/cgroup/user.slice/memory.max", "max");
  put("sys/fs/cgroup/user.slice/cpu.max", "max 100000");
  EXPECT_EQ(cpus(), -1);
  EXPECT_EQ(free_bytes(), -1);
}

TEST_F(ControlGroups, SlurmOnV2LimitsTheJobAboveTheTask) {
  join_v2("/slurm/job_7/step_0/task_0");
  put("sys/fs/cgroup/slurm/memory.max", "900000");
  put("sys/fs/cgroup/slurm/cpu.max", "250000 100000");
  put("sys/fs/cgroup/slurm/job_7/memory.max", "8000");
  put("sys/fs/cgroup/slurm/job_7/memory.stat", "anon 1000\nfile 6000\nshmem 500");
  put("sys/fs/cgroup/slurm/job_7/cpu.max", "800000 100000");
  put("sys/fs/cgroup/slurm/job_7/step_0/task_0/memory.max", "max");
  put("sys/fs/cgroup/slurm/job_8/memory.max", "10");
  EXPECT_EQ(free_bytes(), 6500);
  EXPECT_EQ(cpus(), 3);
}

TEST_F(ControlGroups, SystemdsSoftLimitCountsAndAFullGroupLeavesALittle) {
  join_v2("/a.scope");
  put("sys/fs/cgroup/a.scope/memory.max", "6400");
  put("sys/fs/cgroup/a.scope/memory.high", "1600");
  EXPECT_EQ(free_bytes(), 1600);
  put("sys/fs/cgroup/a.scope/memory.stat", "anon 2000");
  EXPECT_EQ(free_bytes(), 100);
}

TEST_F(ControlGroups, DockerOnV2SeesItsGroupAsTheTop) {
  join_v2("/");
  put("sys/fs/cgroup/memory.max", "4096");
  put("sys/fs/cgroup/cpu.max", "50000 100000");
  EXPECT_EQ(free_bytes(), 4096);
  EXPECT_EQ(cpus(), 1);
}

TEST_F(ControlGroups, V1HasAHierarchyForEachControllerBesideAnEmptyV2) {
  put("proc/self/cgroup", "0::/\n5:cpuset:/other\n4:memory:/slurm/job_7/step_0\n3:cpu,cpuacct:/slurm/job_7");
  put("proc/self/mountinfo",
      "31 30 0:27 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"
      "32 30 0:28 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
      "33 30 0:29 / /cgroup/memory rw - cgroup cgroup rw,memory\n"
      "34 30 0:30 / /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct");
  put("cgroup/memory/slurm/job_7/step_0/memory.limit_in_bytes", "9223372036854771712");
  put("sys/fs/cgroup/cpu,cpuacct/slurm/job_7/cpu.cfs_quota_us", "-1");
  put("sys/fs/cgroup/cpu,cpuacct/slurm/job_7/cpu.cfs_period_us", "100000");
  EXPECT_EQ(free_bytes(), -1);
  EXPECT_EQ(cpus(), -1);
  put("cgroup/memory/slurm/job_7/memory.limit_in_bytes", "8000");
  put("cgroup/memory/slurm/job_7/memory.stat", "cache 5000\nrss 0\nshmem 10\ntotal_rss 1000\ntotal_shmem 200");
  put("sys/fs/cgroup/cpu,cpuacct/slurm/cpu.cfs_quota_us", "400000");
  put("sys/fs/cgroup/cpu,cpuacct/slurm/cpu.cfs_period_us", "100000");
  EXPECT_EQ(free_bytes(), 6800);
  EXPECT_EQ(cpus(), 4);
}

TEST_F(ControlGroups, DockerOnV1MountsOnlyItsOwnGroup) {
  put("proc/self/cgroup", R"(4:memory:/docker/a\x2db/inner)");
  put("proc/self/mountinfo", R"(33 30 0:29 /docker/a\134x2db /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory)");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "4096");
  EXPECT_EQ(free_bytes(), 4096);
  put("sys/fs/cgroup/memory/inner/memory.limit_in_bytes", "2048");
  EXPECT_EQ(free_bytes(), 2048);
}

}  // namespace
}  // namespace corr
