#pragma once

#include <span>

#include "cpu/block_reducer.hpp"
#include "cpu/reducers/pair_p_values.hpp"
#include "cpu/vectorized.hpp"

// How the reducers find the few pairs of a block that matter to them.
namespace corr::cpu {

/// How many pairs a worker gathers before it hands them on.
inline constexpr Index pairs_per_batch = 1024;

/// Lists the indices at which the strength reaches the floor: `floors[j]` if each has its own, else `floors[0]`.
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

/// The block's columns that make a pair with its row i, each pair counted once.
template <class T>
Range partners_of(const PairBlock<T>& block, Index i) {
  return {block.diagonal ? i + 1 : 0, block.r.columns};
}

/// Applies a filter to blocks.
template <class T>
class PassingPairs {
 public:
  explicit PassingPairs(const MethodSetup& setup)
      : student_(setup.job.student_test()),
        by_student_(traits_of(setup.job.method).p_values == math::PValues::student),
        candidates_(setup.workspace.per_worker<std::int32_t>(setup.block_columns)) {}

  /// Calls visit(pair) for the block's pairs in `rows` that pass, row by row. With `bounds_p` or a filter by p, the
  /// pair's p is the lower bound that the filter goes by.
  template <class Visit>
  void for_each(const PairBlock<T>& block, Range rows, const math::Filter& filter, bool bounds_p, Visit visit) const {
    std::int32_t* candidates = candidates_[block.worker];
    const T floor = filter.floor<T>();
    const bool computes_bound = by_student_ && (bounds_p || filter.most_p < 1);
    for (Index row = std::max(rows.begin, block.rows.begin); row < std::min(rows.end, block.rows.end); ++row) {
      const Index i = row - block.rows.begin;
      const Index count =
          vectorized<list_candidates<T, false>>(block.r.row(i), partners_of(block, i), filter.sign, &floor, candidates);
      for (const Index j : std::span(candidates, count)) {
        math::KeptPair pair{block.r.row(i)[j], block.p.data != nullptr ? block.p.row(i)[j] : math::not_a_number,
                            static_cast<std::int32_t>(row), static_cast<std::int32_t>(block.columns.begin + j),
                            static_cast<std::int32_t>(block.shared(i, j))};
        if (std::abs(pair.r) < filter.least_magnitude) continue;
        if (computes_bound) pair.p = student_.least_p_value(pair.r, pair.n);
        if (!(pair.p > filter.most_p)) visit(pair);
      }
    }
  }

 private:
  math::StudentTest student_;
  bool by_student_;
  Arrays<std::int32_t> candidates_;
};

/// Calls work(piece, worker) for pieces of the range, in parallel.
template <class Work>
void for_pieces(ThreadPool& pool, Range all, Index step, Work work) {
  pool.for_each(all.pieces(step), [&](Index piece, int worker) { work(all.piece(piece, step), worker); });
}

}  // namespace corr::cpu
