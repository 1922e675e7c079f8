#include "runtime/runtime.hpp"

#include <gmock/gmock.h>

#include "core/heartbeat.hpp"
#include "core/memory_meter.hpp"
#include "run/late_backend.hpp"

namespace corr::testing {
namespace {

using namespace std::chrono_literals;

/// Each read takes a buffer, as a file's does, and with `delay` a while.
class BufferedSource : public Source {
 public:
  BufferedSource(Index rows, Index columns, Index buffer_bytes) : zeros_(rows, columns), info_(zeros_.info()) {
    info_.read_buffer_bytes = buffer_bytes;
  }
  [[nodiscard]] const SourceInfo& info() const override { return info_; }
  void read(Range rows, Range columns, void* out, Index stride) const override {
    const Matrix<std::byte> buffer(1, info_.read_buffer_bytes);
    std::this_thread::sleep_for(delay);
    values_read += rows.size() * columns.size();
    zeros_.read(rows, columns, out, stride);
  }

  std::chrono::milliseconds delay{};
  mutable std::atomic<Index> values_read = 0;

 private:
  ShapeOnly zeros_;
  SourceInfo info_;
};

Report run(Runtime& runtime, const Source& source, Missing missing, const Heartbeat::Progress& progress = {}) {
  Timeline timeline;
  return runtime.run(make_job(source, nullptr, {.missing = missing, .device = Device::cpu}), {}, progress, timeline);
}

TEST(MeasuredPeak, CountsWhatTasksAllocateAndThePlanLeavesRoomForIt) {
  const BufferedSource plain(600, 2000, 0);
  const BufferedSource buffered(600, 2000, 3 * mib);
  Runtime roomy({.threads = 2});
  const Index without = run(roomy, plain, Missing::pairwise).peak_host_bytes;
  EXPECT_GE(run(roomy, buffered, Missing::pairwise).peak_host_bytes, without + 3 * mib);
  EXPECT_EQ(run(roomy, plain, Missing::pairwise).peak_host_bytes, without);
  Runtime cramped({.host_memory = 5 * mib, .threads = 4});
  for (const Missing missing : {Missing::pairwise, Missing::complete}) {
    EXPECT_LE(run(cramped, buffered, missing).peak_host_bytes, 5 * mib);
  }
}

TEST(MeasuredPeak, BelongsToOneMeterWhicheverThreadFrees) {
  const auto meter = std::make_shared<MemoryMeter>();
  Matrix<char> counted;
  {
    const MemoryMeter::Scope scope(meter);
    counted = Matrix<char>(10, 100);
    std::jthread([] { const Matrix<char> another_engines(10, 7); }).join();
  }
  EXPECT_EQ(meter->held(Memory::host), 1000);
  std::jthread([&] { counted = {}; }).join();
  EXPECT_EQ(meter->held(Memory::host), 0);
  EXPECT_EQ(meter->peak(Memory::host), 1000);
}

TEST(Progress, CanStopTheFirstReadOnAnyNumberOfThreads) {
  const auto stop = [caller = std::this_thread::get_id()](double share) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    EXPECT_EQ(share, 0);
    return false;
  };
  for (const int threads : {1, 2}) {
    // With Missing::complete that read is the survey.
    for (const Missing missing : {Missing::pairwise, Missing::complete}) {
      BufferedSource slow(64, 100'000, 0);
      slow.delay = 30ms;
      Runtime runtime({.threads = threads});
      EXPECT_THROW(run(runtime, slow, missing, stop), Interrupted);
      EXPECT_LT(slow.values_read, 64 * 100'000) << threads << " threads";
    }
  }
}

TEST(Progress, ReachesALongTaskOnTheCallersThreadAndRepeatsTheShare) {
  std::vector<double> shares;
  const Heartbeat::Progress progress = [&](double share) { return shares.push_back(share), shares.size() < 3; };
  const Heartbeat heartbeat(progress);
  heartbeat.progress()(0.25);
  ThreadPool calling_thread(0);
  const Completion completion;
  calling_thread.spawn(completion, 1, [&](Index, int) {
    for (int step = 0; step < 1000 && !completion.cancelled(); ++step) std::this_thread::sleep_for(1ms);
  });
  EXPECT_THAT(shares, ::testing::ElementsAre(0.25, 0.25, 0.25));
  EXPECT_THROW(completion.get(), Interrupted);
}

}  // namespace
}  // namespace corr::testing
