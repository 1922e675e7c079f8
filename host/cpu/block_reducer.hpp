#pragma once

#include <array>
#include <memory>

#include "cpu/pair_method.hpp"
#include "model/neighbourhood.hpp"
#include "model/reducer.hpp"

namespace corr::cpu {

/// A Reducer that takes finished blocks. Workers call consume() at the same time, and what it gathers does not depend
/// on their order.
template <class T>
class BlockReducer {
 public:
  virtual ~BlockReducer() = default;

  virtual void begin(const Reduction& reduction) = 0;
  /// The tile's rows that it needs.
  [[nodiscard]] virtual Range rows_of(const Tile& tile) const { return tile.left.rows; }
  virtual void consume(const PairBlock<T>& block) = 0;
  virtual std::vector<Index> merge(ThreadPool& pool) = 0;
  virtual void read(Range values, const Reducer::Take& take, ThreadPool& pool) const = 0;
};

/// In the order of Reduction's kinds; null where the job does not need one.
template <class T>
using BlockReducers = std::array<std::unique_ptr<BlockReducer<T>>, std::variant_size_v<Reduction>>;

template <class T>
std::unique_ptr<BlockReducer<T>> make_pair_search(const MethodSetup& setup, const Plan& plan);
template <class T>
std::unique_ptr<BlockReducer<T>> make_top_lists(const MethodSetup& setup, const Plan& plan);
template <class T>
std::unique_ptr<BlockReducer<T>> make_histogram(const MethodSetup& setup, const Plan& plan);
template <class T>
std::unique_ptr<BlockReducer<T>> make_row_sums(const MethodSetup& setup);

template <class T>
BlockReducers<T> make_reducers(const MethodSetup& setup, const Plan& plan) {
  return {PairSearch::needed_by(setup.job) ? make_pair_search<T>(setup, plan) : nullptr,
          TopLists::needed_by(setup.job) ? make_top_lists<T>(setup, plan) : nullptr,
          Histogram::needed_by(setup.job) ? make_histogram<T>(setup, plan) : nullptr,
          RowSums::needed_by(setup.job) ? make_row_sums<T>(setup) : nullptr};
}

/// Makes the pairs that lie too far apart NaN, which every reducer skips.
template <class T>
void hide_distant_pairs(const PairBlock<T>& block, const Neighbourhood& near) {
  if (near.admits(block.rows, block.columns) == Neighbourhood::Admits::all) return;
  const Index* places = &near.column_places()[block.columns.begin];
  for (Index i = 0; i < block.r.rows; ++i) {
    const Index own = near.row_places()[block.rows.begin + i];
    for (Index j = 0; j < block.r.columns; ++j) {
      if (std::abs(places[j] - own) > near.distance()) block.r.row(i)[j] = static_cast<T>(math::not_a_number);
    }
  }
}

}  // namespace corr::cpu
