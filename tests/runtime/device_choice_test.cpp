#include "runtime/device_choice.hpp"

#include <gmock/gmock.h>

#include "cpu/cpu_backend.hpp"
#include "run/late_backend.hpp"
#include "runtime/runtime.hpp"

namespace corr::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

const gpu::GpuInfo h100{"H100", 90, 80 * gib, "", 132, 2};
const gpu::GpuInfo a100{"A100", 80, 40 * gib, "", 108, 2};
const gpu::GpuInfo t4{"T4", 75, 16 * gib, "", 40, 32};
const gpu::GpuInfo rtx_3060{"RTX 3060", 86, 12 * gib, "", 28, 64};

/// What a test wants of its machine's GPU, and what became of it.
struct Script {
  gpu::GpuInfo card = h100;
  Index free_bytes = 10 * gib;
  std::function<void()> on_describe = [] {};
  std::function<void()> on_open = [] {};
  std::function<void()> on_backend = [] {};
  int described = 0;
  int opened = 0;
};

/// Computes with the CPU's backend.
class FakeGpu : public gpu::GpuDevice {
 public:
  explicit FakeGpu(const Script& script) : script_(script) {}

  [[nodiscard]] bool has_fused_kernel() const override { return false; }
  [[nodiscard]] Index held_bytes() const override { return 0; }
  [[nodiscard]] Index usable_bytes() const override { return script_.free_bytes; }
  [[nodiscard]] Index allocations() const override { return 0; }
  ThreadPool& pool() override { return pool_; }
  void release(Timeline&) override { memory_ = {}; }

  std::unique_ptr<Backend> make_backend(const Job& job, const Plan& plan, Timeline& timeline) override {
    script_.on_backend();
    plan_ = plan;
    plan_.threads = 1;
    memory_ = Matrix<std::byte>(1, cpu::backend_bytes(job, plan_));
    return cpu::make_backend(job, plan_, memory_.data(), pool_, timeline);
  }

  void count_gaps(const Source&, std::vector<std::uint32_t>&, Timeline&) override { ADD_FAILURE(); }
  std::unique_ptr<Source> keep_observations(const Source&, const std::vector<Index>&, int, Timeline&) override {
    throw GpuError("no input is in GPU memory");
  }
  void upload_edges(std::span<const FieldArray>, std::span<const Edge>, Timeline&) override { ADD_FAILURE(); }

 private:
  const Script& script_;
  Plan plan_;
  Matrix<std::byte> memory_;
  ThreadPool pool_{0};
};

/// Rows that all correlate, whose reading can be made to fail.
struct Ramps : ShapeOnly {
  using ShapeOnly::ShapeOnly;
  void read(Range rows, Range columns, void* out, Index stride) const override {
    on_read();
    for (Index i = 0; i < rows.size(); ++i) {
      for (Index j = 0; j < columns.size(); ++j) static_cast<float*>(out)[i * stride + j] = columns.begin + j;
    }
  }
  std::function<void()> on_read = [] {};
};

struct CellCounter : BlockSink {
  void write(const Block& block) override {
    cells += block.rows.size() * block.columns.size() * (block.mirrored ? 2 : 1);
    on_write();
  }
  std::atomic<Index> cells = 0;
  std::function<void()> on_write = [] {};
};

template <class Failure>
std::function<void()> failing(const Failure& failure) {
  return [=] { throw Failure(failure); };
}

class AutomaticDevice : public ::testing::Test {
 protected:
  GpuAccess access() {
    const auto describe = [this](int) {
      ++script.described;
      script.on_describe();
      return script.card;
    };
    const auto open = [this](int) {
      ++script.opened;
      script.on_open();
      return std::make_unique<FakeGpu>(script);
    };
    return {describe, open};
  }

  Device planned_for(const gpu::GpuInfo& card, Index rows, Precision precision) {
    script = {.card = card};
    const ShapeOnly source(rows, rows);
    Runtime fresh({.host_memory = 64 * gib, .threads = 16}, access());
    return fresh.plan(make_job(source, nullptr, {.precision = precision}), timeline).device;
  }

  /// With its start under way, the GPU pays even for this small job.
  Report run(Device device = Device::automatic) {
    sink.cells = 0;
    runtime.start_gpu(timeline);
    return runtime.run(make_job(x, nullptr, {.device = device}), {.blocks = {&sink}}, {}, timeline);
  }

  void expect_the_cpu_to_stand_in(const std::string& reason) {
    const Report report = run();
    EXPECT_EQ(report.device, Device::cpu);
    EXPECT_EQ(report.plan.device, Device::cpu);
    EXPECT_THAT(report.warnings, ElementsAre(HasSubstr(reason)));
    EXPECT_EQ(sink.cells, 600 * 600);
  }

  Script script;
  Ramps x{600, 500};
  CellCounter sink;
  Timeline timeline;
  Runtime runtime{{.threads = 1}, access()};
};

TEST_F(AutomaticDevice, PricesTheCardThatIsThereBeforeStartingIt) {
  for (const gpu::GpuInfo& card : {h100, a100, t4, rtx_3060}) {
    EXPECT_EQ(planned_for(card, 20'000, Precision::f32), Device::gpu) << card.name;
    const bool fast = card.float64_slowdown == 2;
    EXPECT_EQ(planned_for(card, 20'000, Precision::f64), fast ? Device::gpu : Device::cpu) << card.name;
    EXPECT_EQ(script.opened, fast ? 1 : 0) << card.name;
  }
}

TEST_F(AutomaticDevice, AsksNoDriverAboutASmallJob) {
  EXPECT_EQ(planned_for(h100, 1000, Precision::f32), Device::cpu);
  EXPECT_EQ(script.described + script.opened, 0);
}

TEST_F(AutomaticDevice, TakesAGpuThatWorks) {
  const Report report = run();
  EXPECT_EQ(report.device, Device::gpu);
  EXPECT_THAT(report.warnings, IsEmpty());
}

TEST_F(AutomaticDevice, SaysNothingOnAMachineWithoutOne) {
  script.on_describe = script.on_open = failing(gpu::NoGpu("no driver"));
  const Report report = run();
  EXPECT_EQ(report.device, Device::cpu);
  EXPECT_THAT(report.warnings, IsEmpty());
}

TEST_F(AutomaticDevice, WarnsOfAFailedStartAlsoIfPlanningMetItFirst) {
  script.on_open = failing(GpuError("the card is busy"));
  runtime.start_gpu(timeline);
  EXPECT_EQ(runtime.plan(make_job(x, nullptr, {}), timeline).device, Device::cpu);
  expect_the_cpu_to_stand_in("the card is busy");
}

TEST_F(AutomaticDevice, FallsBackFromAFullGpuAndReturnsToIt) {
  script.free_bytes = 1;
  expect_the_cpu_to_stand_in("of GPU memory");
  EXPECT_THROW(run(Device::gpu), OutOfMemory);
  script.free_bytes = gib;
  EXPECT_EQ(run().device, Device::gpu);
}

TEST_F(AutomaticDevice, FallsBackWhenAnAllocationFails) {
  script.on_backend = failing(gpu::GpuFull("cannot allocate", 1));
  expect_the_cpu_to_stand_in("cannot allocate");
}

TEST_F(AutomaticDevice, FallsBackWhenTheFirstWorkFailsButNotIfToldToUseTheGpu) {
  bool broken = false;
  script.on_backend = [&] { broken = true; };
  x.on_read = [&] {
    if (std::exchange(broken, false)) throw GpuError("no kernel image");
  };
  expect_the_cpu_to_stand_in("no kernel image");
  EXPECT_THROW(run(Device::gpu), GpuError);
}

TEST_F(AutomaticDevice, NeverGivesASinkAnythingTwice) {
  int writes = 0;
  sink.on_write = [&] {
    if (++writes == 2) throw GpuError("fell off the bus");
  };
  EXPECT_THROW(run(), GpuError);
  EXPECT_EQ(writes, 2);
}

}  // namespace
}  // namespace corr::testing
