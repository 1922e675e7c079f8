#include "run/late_backend.hpp"
#include "run/memory_sink.hpp"

namespace corr::testing {
namespace {

struct BandLog : BandSink {
  void write(const Block& band) override {
    EXPECT_EQ(band.rows.begin * band.columns.size(), std::ssize(values)) << "bands came out of order";
    if (band.rows.begin == failing_row) throw Error("the disk is full");
    const auto r = std::get<MatrixView<const float>>(band.r);
    for (Index i = 0; i < r.rows; ++i) values.insert(values.end(), r.row(i), r.row(i) + r.columns);
  }
  std::vector<float> values;
  Index failing_row = -1;
};

class Executor : public ::testing::Test {
 protected:
  static constexpr Index rows = 43;
  static constexpr Index panels = 6;

  void use(Delivery delivery, bool symmetric) {
    job_ = make_job(left_, symmetric ? nullptr : &right_, {});
    job_.delivery = delivery;
  }

  void run(LateBackend& backend, const Sinks& sinks, const std::function<bool(double)>& progress = {}) {
    execute_late(job_, plan_, backend, sinks, progress);
  }

  [[nodiscard]] std::vector<float> expected() const {
    std::vector<float> values;
    for (Index i = 0; i < job_.rows(); ++i) {
      for (Index j = 0; j < job_.partners(); ++j) {
        values.push_back(job_.symmetric && j < i ? made_up_value(j, i) : made_up_value(i, j));
      }
    }
    return values;
  }

  ShapeOnly left_{rows, 10};
  ShapeOnly right_{21, 10};
  Job job_;
  Plan plan_{.panel_rows = 8, .panel_slots = panels, .tile_buffers = 4};
};

TEST_F(Executor, BlocksAndBandsAreWholeWithAnyNumberOfSlotsAndBuffers) {
  for (const bool symmetric : {true, false}) {
    for (const Index slots : {2, 3, 5, 9}) {
      for (const Index band_buffers : {0, 2, 3, 5, 6}) {
        use(band_buffers > 0 ? Delivery::bands : Delivery::blocks, symmetric);
        plan_ = {.panel_rows = 8, .panel_slots = slots, .tile_buffers = slots - 1, .band_buffers = band_buffers};
        std::vector<float> values(rows * job_.partners(), -1);
        MemorySink blocks(MatrixView<float>{values.data(), rows, job_.partners()}, rows);
        BandLog bands;
        LateBackend backend(job_, plan_);
        run(backend, {.blocks = {&blocks}, .bands = {&bands}});
        EXPECT_EQ(values, expected()) << slots << " slots, " << band_buffers << " bands";
        EXPECT_EQ(bands.values, band_buffers > 0 ? expected() : std::vector<float>{});
      }
    }
  }
}

TEST_F(Executor, WithRoomEachPanelIsLoadedOnceAndOneTriangleIsComputed) {
  for (const Delivery delivery : {Delivery::blocks, Delivery::bands, Delivery::upper_bands}) {
    use(delivery, true);
    plan_.band_buffers = delivery == Delivery::bands ? panels : 2;
    LateBackend backend(job_, plan_);
    run(backend, {});
    EXPECT_EQ(backend.loads, panels);
    EXPECT_EQ(backend.tiles, panels * (panels + 1) / 2);
  }
}

TEST_F(Executor, WithFewSlotsEachLoadServesAGroupOfPanels) {
  constexpr Index many_panels = 24;
  constexpr Index group = 6;
  const ShapeOnly many(8 * many_panels, 10);
  plan_.panel_slots = group + 2;
  for (const bool symmetric : {true, false}) {
    job_ = make_job(many, symmetric ? nullptr : &many, {});
    LateBackend backend(job_, plan_);
    run(backend, {});
    EXPECT_EQ(backend.tiles, symmetric ? many_panels * (many_panels + 1) / 2 : many_panels * many_panels);
    EXPECT_LE(backend.loads, many_panels + backend.tiles / group);
  }
}

TEST_F(Executor, AFailedTileEndsTheRunWithNothingLeftRunning) {
  use(Delivery::bands, true);
  plan_.band_buffers = 3;
  for (Index tile = 1; tile <= 20; ++tile) {
    BandLog bands;
    LateBackend backend(job_, plan_);
    backend.failing_tile = tile;
    EXPECT_THROW(run(backend, {.bands = {&bands}}), GpuError);
    EXPECT_EQ(backend.running, 0);
  }
}

TEST_F(Executor, NoBandFollowsAFailedWrite) {
  use(Delivery::bands, true);
  plan_.band_buffers = panels;
  BandLog bands;
  bands.failing_row = 16;
  LateBackend backend(job_, plan_);
  EXPECT_THROW(run(backend, {.bands = {&bands}}), Error);
  EXPECT_EQ(std::ssize(bands.values), 16 * rows);
}

TEST_F(Executor, ProgressCanStopARun) {
  const ShapeOnly many(4000, 10);
  job_ = make_job(many, nullptr, {});
  LateBackend backend(job_, plan_);
  EXPECT_THROW(run(backend, {}, [](double share) { return share < 0; }), Interrupted);
  EXPECT_LT(backend.tiles, 500 * 501 / 2);
  EXPECT_EQ(backend.running, 0);
}

}  // namespace
}  // namespace corr::testing
