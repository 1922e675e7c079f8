#pragma once

#include <corr/request.hpp>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/thread_pool.hpp"
#include "model/job.hpp"
#include "reference/pair.hpp"

namespace corr::reference {

class FunctionRecomputer;
class RowSet;
struct Spread;

/// Ascending indices of variables.
using Indices = std::span<const Index>;

std::vector<Index> indices_in(Range range);

/// At most `count` indices below `total`: the first, the last, and one at random from each equal stretch between.
std::vector<Index> spread_sample(Index total, Index count);

/// Whether the pair is that of a query's variable with itself, which no selection or summary takes.
bool is_own_pair(const Job& job, Index row, Index column);

/// Whether Selection::within admits the pair.
bool is_near(const Job& job, Index row, Index column);

/// The exact values of some rows against some columns of the result.
struct PairBlock {
  /// Positions in the lists of indices that were asked for.
  Range rows;
  Range columns;
  std::vector<Pair> pairs;

  const Pair& operator()(Index row, Index column) const {
    return pairs[(row - rows.begin) * columns.size() + (column - columns.begin)];
  }
};

/// Computes any part of a job's result from its sources, on several threads and in bounded memory.
class Recomputer {
 public:
  /// What for_each_block may leave out.
  enum class Skip { nothing, left_of_diagonal };

  Recomputer(const Job& job, int threads, Index memory_bytes);

  /// Visits each pair of a row and a column once. `visit` is called from several threads at a time. Pairs that
  /// a selection may not take are NaN, or are left out.
  void for_each_block(Indices rows, Indices columns, Skip skip, const std::function<void(const PairBlock&)>& visit);

  /// The same for all of the result, or of its upper triangle. The blocks' positions are then indices.
  void for_each_pair_block(const std::function<void(const PairBlock&)>& visit);

  /// Visits each variable's terms as a unit vector, in order and on this thread. None may have a gap.
  void for_each_row(const std::function<void(std::span<const double> direction, const Spread&)>& visit) const;

  /// Whether a sample cannot afford all partners of even one row.
  [[nodiscard]] bool rows_are_costly() const;

  /// The rows that a validation recomputes against all their partners.
  [[nodiscard]] std::vector<Index> rows_to_check(Coverage coverage) const;
  /// What a sample may cost one thread. A million variables get a few dozen rows.
  static constexpr Index sample_seconds = 8;

  /// How many pairs take one thread about a second, by a rough count of operations. It does not depend on the machine.
  [[nodiscard]] Index pairs_per_second() const;

  /// How many rows share one reading of the columns.
  [[nodiscard]] Index rows_at_once() const { return rows_at_once_; }
  [[nodiscard]] ThreadPool& pool() { return pool_; }

 private:
  [[nodiscard]] Index observations() const;
  void load(const Source& source, Indices indices, RowSet& set, Index first) const;

  const Job& job_;
  /// With Missing::complete, the observations that every variable has.
  std::optional<std::vector<Index>> complete_;
  ThreadPool pool_;
  Index rows_at_once_;
  Index columns_at_once_;
  /// Null unless the job has a function, which then does the work.
  std::shared_ptr<FunctionRecomputer> function_;
};

}  // namespace corr::reference
