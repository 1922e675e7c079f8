#include <limits>
#include <utility>

#include "gpu/reducers/gpu_reducer.hpp"

namespace corr::gpu {
namespace {

class ListKeeper final : public PairReducer {
 public:
  using PairReducer::PairReducer;

  void begin(const Reduction& reduction) override {
    lists_ = std::get<TopLists>(reduction);
    partners_seen_.assign(lists_.rows.pieces(setup_.plan.panel_rows), 0);
    kernels::clear_lists(store(), lists_.rows.size(), lists_.filter, setup_.job.precision == Precision::f64, stream());
  }

  std::vector<Index> merge() override {
    const DeviceScope scope(setup_.context.device);
    kernels::finish_lists(store(), lists_.rows.size(), lists_.filter, stream());
    return settle_runs(store().sizes, lists_.rows.size());
  }

 private:
  const math::KeptPair* put_in_order(Range pairs) override {
    kernels::read_lists(store(), {setup_.scratch.starts, lists_.rows.size(), lists_.rows.begin, pairs.begin, pairs.end},
                        p_value_wish(lists_.p_values), setup_.scratch.ordered, stream());
    await_kernels();
    return setup_.scratch.ordered;
  }

  [[nodiscard]] const kernels::ListStore& store() const { return setup_.scratch.lists; }

  /// The index of the panel's first list, or -1 if its lists are not held.
  [[nodiscard]] Index first_list(const Panel& panel) const {
    return lists_.rows.contains(panel.rows.begin) ? panel.rows.begin - lists_.rows.begin : -1;
  }

  /// Notes that a panel's lists get more partners, and returns the share of those that they are likely to take: in
  /// random order, a partner enters a list that has seen s others with a chance of k / s.
  double meet(Index first_list, Index partners) {
    if (first_list < 0) return 0;
    Index& seen = partners_seen_[first_list / setup_.plan.panel_rows];
    return store().k / static_cast<double>(std::max<Index>(std::exchange(seen, seen + partners), 1));
  }

  [[nodiscard]] kernels::Cuts cuts_from(Index first_list) const {
    return {first_list >= 0 ? store().cuts + first_list : nullptr, std::numeric_limits<float>::infinity()};
  }

  /// Where few pairs are taken, it pays to find them by screening, and in a stored tile by the runs' maxima.
  kernels::ReducedTile look_at(const Tile& tile, Index of_rows, Index of_columns) {
    const double share = meet(of_rows, tile.right.rows.size()) + meet(of_columns, tile.left.rows.size());
    if (share * ReducerTiles::cells_per_rescored_pair >= 1) return setup_.tiles.compute(tile, lists_.filter);
    kernels::ReducedTile from =
        setup_.tiles.can_screen(tile)
            ? setup_.tiles.screen(tile, lists_.filter, cuts_from(of_rows),
                                  of_columns >= 0 ? std::optional(cuts_from(of_columns)) : std::nullopt)
            : setup_.tiles.compute(tile, lists_.filter);
    from.maxima = setup_.scratch.maxima;
    kernels::find_maxima(from, stream());
    return from;
  }

  void queue(const Tile& tile) override {
    const Index of_rows = first_list(tile.left);
    // Both halves of a diagonal tile are stored, so its rows alone meet every pair.
    const Index of_columns = setup_.job.symmetric && !tile.diagonal ? first_list(tile.right) : -1;
    kernels::offer_to_lists(look_at(tile, of_rows, of_columns), store(), of_rows, of_columns, stream());
  }

  TopLists lists_;
  /// For each panel of lists.
  std::vector<Index> partners_seen_;
};

}  // namespace

std::unique_ptr<GpuReducer> make_top_lists(const ReducerSetup& setup) { return std::make_unique<ListKeeper>(setup); }

}  // namespace corr::gpu
