#include <numeric>

#include "gpu/reducers/gpu_reducer.hpp"

namespace corr::gpu {
namespace {

class PairGatherer final : public PairReducer {
 public:
  using PairReducer::PairReducer;

  void begin(const Reduction& reduction) override {
    search_ = std::get<PairSearch>(reduction);
    setup_.stream.clear(store().size, 1);
    setup_.stream.clear(store().row_sizes, search_.rows.size());
  }

  std::vector<Index> merge() override {
    const DeviceScope scope(setup_.context.device);
    std::vector<Index> lengths = settle_runs(store().row_sizes, search_.rows.size());
    const Index count = std::reduce(lengths.begin(), lengths.end());
    if (count > 0 && count <= store().capacity) {
      const bool lacks_p = search_.p_values && search_.filter.most_p >= 1;
      kernels::order_pairs(store(), count, setup_.scratch.starts, search_.rows.begin, p_value_wish(lacks_p),
                           setup_.scratch.ordered, stream());
      await_kernels();
    }
    return lengths;
  }

 private:
  const math::KeptPair* put_in_order(Range pairs) override { return setup_.scratch.ordered + pairs.begin; }

  [[nodiscard]] const kernels::PairStore& store() const { return setup_.scratch.pairs; }

  void queue(const Tile& tile) override {
    const math::Filter& filter = search_.filter;
    const kernels::ReducedTile from = filter.least_strength > 0 && setup_.tiles.can_screen(tile)
                                          ? setup_.tiles.screen(tile, filter, {.all = filter.floor<float>()}, {})
                                          : setup_.tiles.compute(tile, filter);
    const Range rows{std::max(search_.rows.begin, tile.left.rows.begin),
                     std::min(search_.rows.end, tile.left.rows.end)};
    kernels::PairStore of_rows = store();
    of_rows.row_sizes += rows.begin - search_.rows.begin;
    kernels::gather_pairs(from, rows.begin - from.first_row, rows.end - from.first_row, search_.ranks, of_rows,
                          stream());
  }

  PairSearch search_;
};

}  // namespace

std::unique_ptr<GpuReducer> make_pair_search(const ReducerSetup& setup) {
  return std::make_unique<PairGatherer>(setup);
}

}  // namespace corr::gpu
