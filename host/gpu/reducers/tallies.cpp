#include "gpu/reducers/gpu_reducer.hpp"
#include "model/selection.hpp"

// The reducers that add every pair to a total.
namespace corr::gpu {
namespace {

class BinCounter final : public GpuReducer {
 public:
  using GpuReducer::GpuReducer;

  void begin(const Reduction& reduction) override {
    histogram_ = std::get<Histogram>(reduction);
    setup_.stream.clear(setup_.scratch.histogram, Histogram::size);
    screens_ = pays_to_screen();
    if (screens_) setup_.stream.clear(magnitudes().counts, kernels::MagnitudeCounts::bins);
  }

  std::vector<Index> merge() override {
    const DeviceScope scope(setup_.context.device);
    if (screens_) {
      kernels::add_magnitudes(magnitudes(), setup_.job.student_test(), setup_.job.observations(),
                              histogram_.filter.most_p, histogram_.bins, setup_.scratch.histogram, stream());
    }
    await_kernels();
    return {Histogram::size};
  }

  void read(Range values, const Take& take) override {
    download(reinterpret_cast<const Index*>(setup_.scratch.histogram) + values.begin, values, take);
  }

 private:
  [[nodiscard]] kernels::MagnitudeCounts magnitudes() const {
    const Index depth = round_up(setup_.job.observations(), kernels::FusedProduct::box_depth);
    return {setup_.scratch.magnitudes, kernels::screening_margin(depth)};
  }

  /// The margin makes small p-values look up to a few times as common as they are. At a high level, that alone would
  /// put many pairs of mere chance inside the bracket of an FDR's cut.
  [[nodiscard]] bool pays_to_screen() const {
    constexpr double highest_level = 0.1;
    const math::Filter& filter = histogram_.filter;
    return setup_.plan.screens && histogram_.of_p && filter.sign == 0 && filter.most_p <= highest_level &&
           filter.floor<float>() > magnitudes().margin;
  }

  void queue(const Tile& tile) override {
    if (screens_ && setup_.tiles.can_screen(tile)) {
      return setup_.tiles.screen_into_bins(tile, histogram_.filter, magnitudes(),
                                           setup_.scratch.histogram + math::Bins::count);
    }
    kernels::count_in_bins(setup_.tiles.compute(tile, histogram_.filter), histogram_.bins, histogram_.of_p,
                           setup_.scratch.histogram, stream());
  }

  Histogram histogram_;
  bool screens_ = false;
};

class RowSummer final : public GpuReducer {
 public:
  explicit RowSummer(const ReducerSetup& setup) : GpuReducer(setup), terms_(sum_terms(setup.job)) {}

  void begin(const Reduction& reduction) override {
    filter_ = std::get<RowSums>(reduction).filter;
    setup_.stream.clear(setup_.scratch.sums.totals, count());
  }

  std::vector<Index> merge() override { return {count()}; }

  void read(Range values, const Take& take) override {
    download(setup_.scratch.sums.totals + values.begin, values, take);
  }

 private:
  [[nodiscard]] Index count() const { return setup_.job.rows() * std::ssize(terms_); }

  void queue(const Tile& tile) override { setup_.tiles.add_row_sums(tile, filter_, terms_); }

  std::vector<math::SumTerm> terms_;
  math::Filter filter_;
};

}  // namespace

std::unique_ptr<GpuReducer> make_histogram(const ReducerSetup& setup) { return std::make_unique<BinCounter>(setup); }
std::unique_ptr<GpuReducer> make_row_sums(const ReducerSetup& setup) { return std::make_unique<RowSummer>(setup); }

}  // namespace corr::gpu
