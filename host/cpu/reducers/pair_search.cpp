#include <algorithm>
#include <atomic>
#include <utility>

#include "cpu/reducers/candidates.hpp"

namespace corr::cpu {
namespace {

using math::KeptPair;

constexpr Index pairs_per_task = 1 << 13;

/// Calls visit(run) for each run of pairs with one row. One atomic operation for each run is far cheaper than one for
/// each pair.
template <class Visit>
void for_runs(std::span<const KeptPair> pairs, Visit visit) {
  for (auto first = pairs.begin(); first != pairs.end();) {
    const auto last = std::find_if(first, pairs.end(), [&](const KeptPair& pair) { return pair.row != first->row; });
    visit(std::span(first, last));
    first = last;
  }
}

/// Gathers pairs in any order and counts each row's, so that merging is a counting sort by row and short sorts by
/// column.
template <class T>
class PairGatherer final : public BlockReducer<T> {
 public:
  PairGatherer(const MethodSetup& setup, const Plan& plan)
      : job_(setup.job),
        passing_(setup),
        capacity_(plan.edge_capacity),
        gathered_(setup.workspace.take<KeptPair>(capacity_)),
        ordered_(setup.workspace.take<KeptPair>(capacity_)),
        batches_(setup.workspace.per_worker<KeptPair>(pairs_per_batch)) {}

  void begin(const Reduction& reduction) override {
    search_ = std::get<PairSearch>(reduction);
    counts_.assign(search_.rows.size(), 0);
    size_ = 0;
  }

  [[nodiscard]] Range rows_of(const Tile& /*tile*/) const override { return search_.rows; }

  void consume(const PairBlock<T>& block) override {
    KeptPair* batch = batches_[block.worker];
    std::size_t size = 0;
    passing_.for_each(block, search_.rows, search_.filter, false, [&](const KeptPair& pair) {
      if (search_.ranks.contains({search_.filter.strength(pair.r), pair.row, pair.col})) batch[size++] = pair;
      if (size == pairs_per_batch) gather({batch, std::exchange(size, 0)});
    });
    if (size > 0) gather({batch, size});
  }

  std::vector<Index> merge(ThreadPool& pool) override {
    if (size_ == 0 || size_ > capacity_) return counts_;
    std::vector<Index> ends = starts_of(counts_);
    for_pieces(pool, {0, size_}, pairs_per_task, [&](Range some, int) {
      const std::span pairs(gathered_ + some.begin, some.size());
      if (search_.p_values && !goes_by_p()) fill_in_p(job_, pairs);
      for_runs(pairs, [&](auto run) { std::ranges::copy(run, ordered_ + advance(ends, run)); });
    });
    const Index rows = search_.rows.size();
    for_pieces(pool, {0, rows}, ceil_div(rows * pairs_per_task, size_), [&](Range some, int) {
      for (Index row = some.begin; row < some.end; ++row) {
        std::ranges::sort(ordered_ + ends[row] - counts_[row], ordered_ + ends[row], {}, &KeptPair::col);
      }
    });
    return counts_;
  }

  void read(Range values, const Reducer::Take& take, ThreadPool& pool) const override {
    for_pieces(pool, values, pairs_per_task, [&](Range some, int) {
      take(some.begin, std::span<const KeptPair>(ordered_ + some.begin, some.size()));
    });
  }

 private:
  /// Adds the run's length to its row's counter, and returns what that was before.
  Index advance(std::vector<Index>& counters, std::span<const KeptPair> run) const {
    return std::atomic_ref(counters[run.front().row - search_.rows.begin])
        .fetch_add(std::ssize(run), std::memory_order_relaxed);
  }

  [[nodiscard]] bool goes_by_p() const { return search_.filter.most_p < 1; }

  void gather(std::span<KeptPair> pairs) {
    if (goes_by_p()) {
      fill_in_p(job_, pairs);
      const auto fails = [this](const KeptPair& pair) { return pair.p > search_.filter.most_p; };
      pairs = {pairs.begin(), std::remove_if(pairs.begin(), pairs.end(), fails)};
    }
    for_runs(pairs, [this](auto run) { advance(counts_, run); });
    const Index start = size_.fetch_add(std::ssize(pairs));
    if (start + std::ssize(pairs) <= capacity_) std::ranges::copy(pairs, gathered_ + start);
  }

  const Job& job_;
  PassingPairs<T> passing_;
  Index capacity_;
  KeptPair* gathered_;
  KeptPair* ordered_;
  Arrays<KeptPair> batches_;
  PairSearch search_;
  std::vector<Index> counts_;
  std::atomic<Index> size_ = 0;
};

}  // namespace

template <class T>
std::unique_ptr<BlockReducer<T>> make_pair_search(const MethodSetup& setup, const Plan& plan) {
  return std::make_unique<PairGatherer<T>>(setup, plan);
}

template std::unique_ptr<BlockReducer<float>> make_pair_search(const MethodSetup&, const Plan&);
template std::unique_ptr<BlockReducer<double>> make_pair_search(const MethodSetup&, const Plan&);

}  // namespace corr::cpu
