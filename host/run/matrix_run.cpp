#include "run/matrix_run.hpp"

#include <utility>

#include "core/host_memory.hpp"
#include "run/memory_sink.hpp"

namespace corr {
namespace {

Outputs carve_band(const Job& job, const Plan& plan, Carver& carver) {
  const Index rows = std::min(plan.panel_rows, job.rows());
  const auto plane = [&]<class T>(T, bool wanted) {
    return MatrixView<T>{wanted ? carver.take<T>(rows * job.partners()) : nullptr, rows, job.partners()};
  };
  const auto n = plane(std::int32_t{}, job.counts);
  const auto p = plane(double{}, job.p_values);
  return with_type(job.precision, [&](auto type) { return Outputs(plane(type, true), n, p); });
}

/// Sends one tile's blocks on: to the block sinks, and into the bands that are open to them.
struct Router : BlockSink {
  explicit Router(const Execution& execution) : run(execution) {}

  void write(const Block& block) override {
    const Index cells = block.rows.size() * block.columns.size() * (block.mirrored ? 2 : 1);
    // A band's bytes count when its sinks write them. Filling it ends a GPU's download, and the CPU has none.
    const Phase filling = run.plan.device == Device::gpu ? Phase::download : Phase::write;
    const auto timer = run.job.in_bands() ? run.timeline.measure(filling)
                                          : run.timeline.measure(Phase::write, cells * run.job.cell_bytes());
    if (first_time) {
      for (BlockSink* sink : run.sinks.blocks) sink->write(block);
    }
    const Index panel_rows = run.plan.panel_rows;
    if (band != nullptr) place(block, *band, block.rows.begin % panel_rows, block.columns.begin);
    if (mirror_band != nullptr && block.mirrored) {
      place_mirror(block, *mirror_band, block.columns.begin % panel_rows, block.rows.begin);
    }
  }

  [[nodiscard]] const Outputs* destination() const override {
    return !run.job.in_bands() && run.sinks.blocks.size() == 1 ? run.sinks.blocks.front()->destination() : nullptr;
  }

  const Execution& run;
  bool first_time = true;
  const Outputs* band = nullptr;
  const Outputs* mirror_band = nullptr;
};

/// Assembles bands in a ring of buffers, and writes each while the next is computed.
///
/// A symmetric tile also fills the band of its mirror image, if that band is open. Otherwise it is
/// computed again for that band, in the same orientation, so that the result is exactly symmetric.
class BandRun {
 public:
  BandRun(const Execution& run, TileFlow& flow)
      : run_(run), flow_(flow), routers_(run.plan.tile_buffers, Router(run)), bands_(flow.left_panels()) {
    Carver carver(run.memory);
    for (Index buffer = 0; buffer < run.plan.band_buffers; ++buffer) {
      buffers_.push_back(carve_band(run.job, run.plan, carver));
    }
    open_bands_ = std::ssize(buffers_) >= bands_ ? bands_ : std::ssize(buffers_) - 1;
  }

  void run() {
    const TileFlow::Guard guard(flow_);
    const bool whole = run_.job.symmetric && run_.job.delivery == Delivery::bands;
    flow_.expect(flow_.order().count_touching({0, bands_}) +
                 (whole ? (bands_ - open_bands_) * (bands_ - open_bands_ + 1) / 2 : 0));
    for (Index band = 0; band < bands_; ++band) {
      await_written(std::min(band + open_bands_, bands_) - std::ssize(buffers_));
      for (Index other = 0; whole && other <= band - open_bands_; ++other) start(other, band, nullptr, buffer_of(band));
      const Range others = flow_.order().row_of(band);
      for (Index other = others.begin; other < others.end; ++other) {
        start(band, other, buffer_of(band), whole && other < band + open_bands_ ? buffer_of(other) : nullptr);
      }
      flow_.then([this, band] { write(band); });
    }
    await_written(bands_);
  }

 private:
  [[nodiscard]] const Outputs* buffer_of(Index band) const { return &buffers_[band % std::ssize(buffers_)]; }

  void start(Index left, Index right, const Outputs* band, const Outputs* mirror_band) {
    flow_.start(left, right, [&](const Tile& tile) {
      Router& router = routers_[tile.buffer];
      router.first_time = band != nullptr;
      router.band = band;
      router.mirror_band = mirror_band;
      return run_.backend.correlate(tile, router);
    });
  }

  void write(Index band) {
    const Outputs& buffer = *buffer_of(band);
    Block block{.rows = flow_.left_rows(band), .columns = {0, run_.job.partners()}, .n = buffer.n, .p = buffer.p};
    block.n.rows = block.p.rows = block.rows.size();
    std::visit(
        [&]<class T>(MatrixView<T> r) {
          block.r = MatrixView<const T>{r.data, block.rows.size(), r.columns};
        },
        buffer.r);
    const Completion& written = writes_.emplace_back();
    flow_.watch(written);
    run_.writer.spawn(written, 1, [this, block](Index, int) {
      // After a failed write the later bands must not follow it into the file.
      if (std::exchange(writing_, true)) return;
      const Index right_of = run_.job.delivery == Delivery::upper_bands ? (block.rows.begin + block.rows.end) / 2 : 0;
      const auto timer = run_.timeline.measure(
          Phase::write, block.rows.size() * (block.columns.size() - right_of) * run_.job.cell_bytes());
      for (BandSink* sink : run_.sinks.bands) sink->write(block);
      writing_ = false;
    });
  }

  /// Waits until the first `count` bands are written.
  void await_written(Index count) {
    for (; written_ < count; ++written_) {
      while (writes_.empty()) flow_.finish_oldest();
      // Later bands go to the writer as soon as they are whole, so that it never idles.
      while (!writes_.front().done() && flow_.finish_oldest()) continue;
      flow_.wait(writes_.front());
      writes_.pop_front();
    }
  }

  const Execution& run_;
  TileFlow& flow_;
  std::vector<Router> routers_;
  std::vector<Outputs> buffers_;
  std::deque<Completion> writes_;
  Index bands_;
  /// How many bands take tiles and their mirror images at once.
  Index open_bands_ = 1;
  Index written_ = 0;
  bool writing_ = false;
};

}  // namespace

Index band_bytes(const Job& job, const Plan& plan) {
  Carver carver;
  if (plan.band_buffers > 0) carve_band(job, plan, carver);
  return carver.used() * plan.band_buffers;
}

void run_matrix(const Execution& run, TileFlow& flow) {
  for (BlockSink* sink : run.sinks.blocks) {
    const auto timer = run.timeline.measure(Phase::write);
    sink->prepare([&](Index count, const auto& task) { run.pool.for_each(count, [&](Index i, int) { task(i); }); });
  }
  if (run.job.in_bands()) return BandRun(run, flow).run();

  Router router(run);
  const TileFlow::Guard guard(flow);
  const Range panels{0, flow.left_panels()};
  flow.expect(flow.order().count_touching(panels));
  flow.start_touching(panels, [&](const Tile& tile) { return run.backend.correlate(tile, router); });
  flow.drain();
}

}  // namespace corr
