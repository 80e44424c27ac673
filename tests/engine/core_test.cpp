#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sched.h>
#include <sys/wait.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <latch>

#include "core/cores.h"
#include "core/thread_pool.h"
#include "svetlo/error.h"
#include "svetlo/settings.h"

namespace svetlo {
namespace {

TEST(ThreadPools, NestedLoopsVisitEachIndexOnce) {
  ThreadPool pool(4);
  std::vector<std::atomic<int>> visits(size_t{50} * 101);
  pool.for_each(50, [&](size_t outer) {
    pool.for_ranges(101, 7, [&](size_t begin, size_t end) {
      for (size_t inner = begin; inner < end; ++inner) ++visits[outer * 101 + inner];
    });
  });
  EXPECT_EQ(std::count(visits.begin(), visits.end(), 1), visits.size());
}

TEST(ThreadPools, TheFirstErrorIsTheOneThrown) {
  ThreadPool pool(3);
  const auto fail_from_five = [](size_t index) {
    if (index >= 5) throw std::runtime_error(std::to_string(index));
  };
  for (int round = 0; round < 200; ++round) {
    EXPECT_THAT([&] { pool.for_each(100, fail_from_five); },
                testing::ThrowsMessage<std::runtime_error>(testing::StrEq("5")));
  }
}

TEST(ThreadPools, AForkedChildHasAllItsThreads) {
  ThreadPool pool(3);
  // This finishes only if three threads run at once.
  const auto meet = [&] {
    std::latch all(3);
    pool.for_each(3, [&](size_t) { all.arrive_and_wait(); });
  };
  meet();
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    meet();
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(Cores, FollowAffinity) {
  cpu_set_t original;
  cpu_set_t one;
  sched_getaffinity(0, sizeof original, &original);
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  sched_setaffinity(0, sizeof one, &one);
  EXPECT_EQ(available_cores(), 1);
  sched_setaffinity(0, sizeof original, &original);
}

TEST(Cores, FollowTheTightestCgroupQuota) {
  const std::filesystem::path root = testing::TempDir() + "svetlo-cgroup-" + std::to_string(getpid());
  const auto put = [&](const char* name, const char* text) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  };
  put("member", "0::/pod/job\n");
  put("pod/job/cpu.max", "max 100000\n");
  EXPECT_EQ(cgroup_core_quota(root / "member", root), std::nullopt);
  put("pod/cpu.max", "250000 100000\n");
  EXPECT_EQ(cgroup_core_quota(root / "member", root), 3);

  put("member", "5:cpuset:/a\n4:cpu,cpuacct:/docker/1\n");
  put("cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
  put("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(cgroup_core_quota(root / "member", root), 2);
  std::filesystem::remove_all(root);
}

TEST(SettingsTable, ReadsBackWhatItTakesAndRefusesTheRest) {
  Settings settings;
  for (const SettingInfo& info : setting_table()) {
    settings.set(info.key, info.default_value);
    EXPECT_EQ(settings.get(info.key), info.default_value);
    for (const char* bad : {"", "nan", "1e99", "2 3"}) EXPECT_THROW(settings.set(info.key, bad), Error) << info.key;
  }
  settings.set("exposure", "-1.5");
  settings.set("tonemap", "agx");
  EXPECT_EQ(settings.exposure, -1.5);
  EXPECT_EQ(settings.tonemap, Settings::ToneMap::kAgx);
  EXPECT_THROW(settings.set("samples", "2.5"), Error);
  settings.samples = 0;
  EXPECT_THROW(settings.check(), Error);
}

}  // namespace
}  // namespace svetlo
