#include "cpu/selector.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "cpu/vectorized.hpp"

namespace corr::cpu {
namespace {

constexpr Index batch_size = 512;
constexpr Index lock_count = 251;

/// Lists the indices at which the strength may reach the floor: `floors[j]` if each has its own, else `floors[0]`.
template <class T, bool OwnFloors>
Index list_candidates(const T* r, Range indices, int sign, const T* floors, std::int32_t* out) {
  constexpr Index run = 64;
  const T one_way = sign < 0 ? -1 : 1;
  const T other_way = sign > 0 ? 1 : -1;
  const auto reaches = [&](Index j) { return std::max(r[j] * one_way, r[j] * other_way) >= floors[OwnFloors ? j : 0]; };
  Index count = 0;
  for (Index first = indices.begin; first < indices.end; first += run) {
    const Index bits = std::min(run, indices.end - first);
    int any = 0;
    for (Index bit = 0; bit < bits; ++bit) any |= reaches(first + bit) ? 1 : 0;
    if (any == 0) continue;
    Word word = 0;
    for (Index bit = 0; bit < bits; ++bit) word |= Word{reaches(first + bit)} << bit;
    for_each_bit(word, first, [&](Index j) { out[count++] = static_cast<std::int32_t>(j); });
  }
  return count;
}

template <class T>
Index count_numbers(const T* r, Range indices) {
  std::int32_t count = 0;
  for (Index j = indices.begin; j < indices.end; ++j) count += std::isnan(r[j]) ? 0 : 1;
  return count;
}

/// The block's columns that make a pair with its row i, each pair counted once.
template <class T>
Range partners_of(const PairBlock<T>& block, Index i) {
  return {block.diagonal ? i + 1 : 0, block.r.columns};
}

template <class T>
math::Found pair_at(const PairBlock<T>& block, Index i, Index j) {
  return {block.r.row(i)[j], block.p.data != nullptr ? block.p.row(i)[j] : math::not_a_number,
          static_cast<std::int32_t>(block.rows.begin + i), static_cast<std::int32_t>(block.columns.begin + j),
          static_cast<std::int32_t>(block.shared(i, j))};
}

}  // namespace

template <class T>
Selector<T>::Selector(const MethodSetup& setup, const Plan& plan)
    : job_(setup.job),
      p_values_(traits_of(job_.method).p_values),
      list_size_(job_.list_size()),
      lists_{setup.workspace.take<math::Found>(plan.list_rows * list_size_), list_size_},
      floors_(setup.workspace.take<T>(plan.list_rows)),
      locks_(lock_count),
      column_floors_(setup.workspace.per_worker<T>(setup.block_columns)),
      candidates_(setup.workspace.per_worker<std::int32_t>(setup.block_columns)),
      batches_(setup.workspace.per_worker<math::Found>(batch_size)) {}

template <class T>
typename Selector<T>::Sieve Selector<T>::sieve_of(const math::Filter& filter) const {
  // A pair's p only grows as it loses observations, so what fails with all of them fails with any.
  double fails = 0;
  if (p_values_ == math::PValues::student && filter.most_p < 1) {
    for (double step = 0.5; step > 1e-7; step /= 2) {
      if (job_.student_test().least_p_value(fails + step, job_.observations()) > filter.most_p) fails += step;
    }
  }
  // Rounding to T keeps the order, so no strength in T that reaches the bound falls below the rounded one.
  const double bound = std::min<double>(std::max(fails, filter.least_strength), std::numeric_limits<T>::max());
  return {filter, static_cast<T>(bound)};
}

template <class T>
void Selector<T>::fill_in_p(math::Found& pair) const {
  if (p_values_ == math::PValues::student) pair.p = job_.student_test().p_value(pair.r, pair.n);
}

template <class T>
template <class Visit>
void Selector<T>::for_each_passing(const PairBlock<T>& block, Range rows, const Sieve& sieve, Visit visit) const {
  const math::Filter& filter = sieve.filter;
  std::int32_t* candidates = candidates_[block.worker];
  for (Index row = std::max(rows.begin, block.rows.begin); row < std::min(rows.end, block.rows.end); ++row) {
    const Index i = row - block.rows.begin;
    const Index count = vectorized<list_candidates<T, false>>(block.r.row(i), partners_of(block, i), filter.sign,
                                                              &sieve.floor, candidates);
    for (const Index j : std::span(candidates, count)) {
      const math::Found pair = pair_at(block, i, j);
      if (filter.strength(pair.r) < filter.least_strength) continue;
      const double least_p =
          p_values_ == math::PValues::student ? job_.student_test().least_p_value(pair.r, pair.n) : pair.p;
      if (!(least_p > filter.most_p)) visit(pair, least_p);
    }
  }
}

template <class T>
void Selector<T>::find(const PairBlock<T>& block, Range rows, const Sieve& sieve, FoundSink& sink) const {
  math::Found* batch = batches_[block.worker];
  std::size_t size = 0;
  for_each_passing(block, rows, sieve, [&](math::Found pair, double) {
    fill_in_p(pair);
    batch[size++] = pair;
    if (size == batch_size) sink.add({batch, std::exchange(size, 0)});
  });
  if (size > 0) sink.add({batch, size});
}

template <class T>
void Selector<T>::count(const PairBlock<T>& block, const Sieve& sieve) {
  PHistogram own;
  for (Index i = 0; i < block.r.rows; ++i) {
    own.pairs += vectorized<count_numbers<T>>(block.r.row(i), partners_of(block, i));
  }
  for_each_passing(block, block.rows, sieve,
                   [&](const math::Found&, double least_p) { ++own.bins[math::p_bin(least_p)]; });
  const std::lock_guard lock(locks_.front());
  histogram_.pairs += own.pairs;
  for (int bin = 0; bin < math::p_bins; ++bin) histogram_.bins[bin] += own.bins[bin];
}

template <class T>
void Selector<T>::open_lists(Range rows) {
  open_ = rows;
  std::fill_n(lists_.data, rows.size() * list_size_, math::Found{math::not_a_number, math::not_a_number, 0, 0, 0});
  std::fill_n(floors_, rows.size(), 0);
}

template <class T>
T Selector<T>::floor_of(Index row, const Sieve& sieve) const {
  if (!open_.contains(row)) return std::numeric_limits<T>::infinity();
  return std::max(sieve.floor, std::atomic_ref(floors_[row - open_.begin]).load(std::memory_order_relaxed));
}

template <class T>
T Selector<T>::offer_pair(const math::Found& pair, const Sieve& sieve) {
  math::Found* list = lists_[pair.row - open_.begin];
  if (sieve.filter.strength(pair.r) >= sieve.filter.least_strength) math::offer(list, list_size_, pair, sieve.filter);
  const T floor = std::max(sieve.floor, static_cast<T>(sieve.filter.strength(list->r)));
  std::atomic_ref(floors_[pair.row - open_.begin]).store(floor, std::memory_order_relaxed);
  return floor;
}

template <class T>
void Selector<T>::offer(const PairBlock<T>& block, const Sieve& sieve) {
  if (list_size_ == 0) return;
  const int sign = sieve.filter.sign;
  std::int32_t* candidates = candidates_[block.worker];
  T* column_floors = column_floors_[block.worker];
  for (Index j = 0; j < block.r.columns; ++j) column_floors[j] = floor_of(block.columns.begin + j, sieve);
  for (Index i = 0; i < block.r.rows; ++i) {
    const T* r = block.r.row(i);
    const Range partners = partners_of(block, i);
    T floor = floor_of(block.rows.begin + i, sieve);
    if (const Index count = vectorized<list_candidates<T, false>>(r, partners, sign, &floor, candidates)) {
      const std::lock_guard lock(lock_of(block.rows.begin + i));
      for (const Index j : std::span(candidates, count)) {
        if (sieve.filter.strength(r[j]) >= floor) floor = offer_pair(pair_at(block, i, j), sieve);
      }
    }
    if (!job_.symmetric) continue;
    const Index count = vectorized<list_candidates<T, true>>(r, partners, sign, column_floors, candidates);
    for (const Index j : std::span(candidates, count)) {
      math::Found pair = pair_at(block, i, j);
      std::swap(pair.row, pair.col);
      const std::lock_guard lock(lock_of(pair.row));
      column_floors[j] = offer_pair(pair, sieve);
    }
  }
}

template <class T>
void Selector<T>::read_lists(Range rows, math::Found* out) const {
  const math::Found* lists = lists_[rows.begin - open_.begin];
  for (Index index = 0; index < rows.size() * list_size_; ++index) {
    out[index] = lists[index];
    fill_in_p(out[index]);
  }
}

template class Selector<float>;
template class Selector<double>;

}  // namespace corr::cpu
