#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

#include "cpu/reducers/candidates.hpp"
#include "cpu/reducers/top_list.hpp"

namespace corr::cpu {
namespace {

using math::KeptPair;

template <class T>
class ListKeeper final : public BlockReducer<T> {
 public:
  ListKeeper(const MethodSetup& setup, const Plan& plan)
      : job_(setup.job),
        k_(static_cast<int>(job_.list_size())),
        capacity_(std::min(job_.partners(), k_ + std::max<Index>(k_, 8))),
        heads_(setup.workspace.take<typename List::Head>(plan.list_rows)),
        floors_(setup.workspace.take<T>(plan.list_rows)),
        r_(for_each_list<T>(setup, plan)),
        col_(for_each_list<std::int32_t>(setup, plan)),
        n_(for_each_list<std::int32_t>(setup, plan)),
        candidates_(setup.workspace.per_worker<std::int32_t>(setup.block_columns)),
        column_floors_(setup.workspace.per_worker<T>(setup.block_columns)),
        bucket_sizes_(setup.workspace.per_worker<std::int32_t>(setup.block_columns)),
        buckets_(
            setup.workspace.per_worker<std::uint16_t>(job_.symmetric ? setup.block_columns * setup.block_rows : 0)),
        order_(setup.workspace.per_worker<typename List::Graded>(2 * Index{math::most_kept(k_)})),
        copies_(setup.workspace.per_worker<Entry>(k_)),
        batches_(setup.workspace.per_worker<KeptPair>(pairs_per_batch)) {
    if (traits_of(job_.method).p_values == math::PValues::in_tile) p_ = for_each_list<double>(setup, plan);
  }

  void begin(const Reduction& reduction) override {
    lists_ = std::get<TopLists>(reduction);
    const auto floor = lists_.filter.floor<T>();
    std::fill_n(heads_, lists_.rows.size(), typename List::Head{{floor, INT32_MAX}, 0});
    std::fill_n(floors_, lists_.rows.size(), floor);
  }

  void consume(const PairBlock<T>& block) override {
    std::int32_t* candidates = candidates_[block.worker];
    for (Index i = 0; i < block.r.rows && lists_.rows.contains(block.rows.begin); ++i) {
      const T floor = floor_of(block.rows.begin + i).load(std::memory_order_relaxed);
      const Index count = vectorized<list_candidates<T, false>>(block.r.row(i), partners_of(block, i),
                                                                lists_.filter.sign, &floor, candidates);
      offer(block.rows.begin + i, count,
            [=](Index c) { return entry_at(block, i, candidates[c], block.columns.begin + candidates[c]); });
    }
    if (job_.symmetric && lists_.rows.contains(block.columns.begin)) offer_columns(block);
  }

  std::vector<Index> merge(ThreadPool& pool) override {
    std::vector<Index> sizes(lists_.rows.size());
    for_pieces(pool, lists_.rows, ceil_div(4 * pairs_per_batch, k_), [&](Range rows, int worker) {
      for (Index row = rows.begin; row < rows.end; ++row) {
        const List list = list_of(row);
        list.finish(k_, order_[worker], copies_[worker]);
        sizes[row - lists_.rows.begin] = list.head.size;
      }
    });
    starts_ = starts_of(sizes);
    return sizes;
  }

  void read(Range values, const Reducer::Take& take, ThreadPool& pool) const override {
    for_pieces(pool, values, pairs_per_batch, [&](Range some, int worker) {
      const std::span pairs(batches_[worker], some.size());
      Index index = std::ranges::upper_bound(starts_, some.begin) - starts_.begin() - 1;
      for (Index next = some.begin; next < some.end; ++index) {
        const auto row = static_cast<std::int32_t>(lists_.rows.begin + index);
        const List list = list_of(row);
        for (const Index end = std::min(some.end, starts_[index + 1]); next < end; ++next) {
          const Entry entry = list.get(static_cast<int>(next - starts_[index]));
          pairs[next - some.begin] = {entry.r, entry.p, row, entry.col, entry.n};
        }
      }
      if (lists_.p_values) fill_in_p(job_, pairs);
      take(some.begin, std::span<const KeptPair>(pairs));
    });
  }

 private:
  using List = TopList<T>;
  using Entry = typename List::Entry;

  template <class Value>
  Arrays<Value> for_each_list(const MethodSetup& setup, const Plan& plan) const {
    return {setup.workspace.take<Value>(plan.list_rows * capacity_), capacity_};
  }

  [[nodiscard]] List list_of(Index row) const {
    const Index list = row - lists_.rows.begin;
    const int sign = lists_.filter.sign;
    return {heads_[list], sign < 0 ? T{-1} : T{1}, sign > 0 ? T{1} : T{-1}, r_[list], col_[list], n_[list], p_[list]};
  }

  /// The strength of the list's bar, which is read without its lock.
  [[nodiscard]] std::atomic_ref<T> floor_of(Index row) const {
    return std::atomic_ref(floors_[row - lists_.rows.begin]);
  }

  static Entry entry_at(const PairBlock<T>& block, Index i, Index j, Index partner) {
    return {block.r.row(i)[j], static_cast<std::int32_t>(partner), static_cast<std::int32_t>(block.shared(i, j)),
            block.p.data != nullptr ? block.p.row(i)[j] : 0};
  }

  /// Offers candidate(0) to candidate(count - 1) to the row's list.
  template <class Candidate>
  void offer(Index row, Index count, Candidate candidate) {
    if (count == 0) return;
    const List list = list_of(row);
    const std::lock_guard lock(locks_[row % locks_.size()]);
    for (Index first = 0; first < count;) {
      if (list.head.size == capacity_) list.raise_bar(k_, math::most_kept(k_));
      const Index end = std::min(count, first + capacity_ - list.head.size);
      list.append(std::exchange(first, end), end, candidate);
    }
    floor_of(row).store(list.head.bar.strength, std::memory_order_relaxed);
  }

  /// The block is read by rows, and its candidates go to a bucket for each column, so that each list is locked once.
  void offer_columns(const PairBlock<T>& block) {
    std::int32_t* candidates = candidates_[block.worker];
    T* floors = column_floors_[block.worker];
    std::int32_t* sizes = bucket_sizes_[block.worker];
    const Arrays<std::uint16_t> buckets{buckets_[block.worker], block.r.rows};
    for (Index j = 0; j < block.r.columns; ++j) {
      floors[j] = floor_of(block.columns.begin + j).load(std::memory_order_relaxed);
      sizes[j] = 0;
    }
    for (Index i = 0; i < block.r.rows; ++i) {
      const Index count = vectorized<list_candidates<T, true>>(block.r.row(i), partners_of(block, i),
                                                               lists_.filter.sign, floors, candidates);
      for (const Index j : std::span(candidates, count)) buckets[j][sizes[j]++] = static_cast<std::uint16_t>(i);
    }
    for (Index j = 0; j < block.r.columns; ++j) {
      offer(block.columns.begin + j, sizes[j], [block, j, bucket = buckets[j]](Index c) {
        return entry_at(block, bucket[c], j, block.rows.begin + bucket[c]);
      });
    }
  }

  const Job& job_;
  int k_;
  Index capacity_;
  typename List::Head* heads_;
  T* floors_;
  Arrays<T> r_;
  Arrays<std::int32_t> col_;
  Arrays<std::int32_t> n_;
  Arrays<double> p_;
  std::array<std::mutex, 251> locks_;
  Arrays<std::int32_t> candidates_;
  Arrays<T> column_floors_;
  Arrays<std::int32_t> bucket_sizes_;
  Arrays<std::uint16_t> buckets_;
  Arrays<typename List::Graded> order_;
  Arrays<Entry> copies_;
  Arrays<KeptPair> batches_;
  TopLists lists_;
  std::vector<Index> starts_;
};

}  // namespace

template <class T>
std::unique_ptr<BlockReducer<T>> make_top_lists(const MethodSetup& setup, const Plan& plan) {
  return std::make_unique<ListKeeper<T>>(setup, plan);
}

template std::unique_ptr<BlockReducer<float>> make_top_lists(const MethodSetup&, const Plan&);
template std::unique_ptr<BlockReducer<double>> make_top_lists(const MethodSetup&, const Plan&);

}  // namespace corr::cpu
