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
  }

  std::vector<Index> merge() override { return {Histogram::size}; }

  void read(Range values, const Take& take) override {
    download(reinterpret_cast<const Index*>(setup_.scratch.histogram) + values.begin, values, take);
  }

 private:
  void queue(const Tile& tile) override {
    kernels::count_in_bins(setup_.tiles.compute(tile, histogram_.filter), histogram_.bins, histogram_.of_p,
                           setup_.scratch.histogram, stream());
  }

  Histogram histogram_;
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

  void queue(const Tile& tile) override {
    const kernels::SumOptions options{setup_.job.symmetric, setup_.job.method == Method::covariance};
    kernels::add_row_sums(setup_.tiles.compute(tile, filter_), terms_, options, setup_.scratch.sums, stream());
  }

  std::vector<math::SumTerm> terms_;
  math::Filter filter_;
};

}  // namespace

std::unique_ptr<GpuReducer> make_histogram(const ReducerSetup& setup) { return std::make_unique<BinCounter>(setup); }
std::unique_ptr<GpuReducer> make_row_sums(const ReducerSetup& setup) { return std::make_unique<RowSummer>(setup); }

}  // namespace corr::gpu
