#pragma once

#include <corr/edges.hpp>
#include <functional>
#include <span>
#include <variant>
#include <vector>

#include "core/thread_pool.hpp"
#include "math/bins.hpp"
#include "math/pair_rank.hpp"
#include "math/selection.hpp"
#include "math/sum_terms.hpp"
#include "model/job.hpp"

// What a backend can make of tiles instead of handing them over. A reduction sees only finished values, however they
// were computed. It skips NaN, and in a symmetric job the diagonal. Each says whether a job needs it, so that the
// backends plan its memory.
namespace corr {

struct Tile;

/// The pairs of some rows, in at most Plan::search_panels panels, that pass the filter, by their exact p, and lie
/// within the ranks; when symmetric, only row < col. A panel's tiles must start in the order of their columns.
///
/// Gives a run of math::KeptPair for each row, by column. More than Plan::edge_capacity are counted but cannot be read.
struct PairSearch {
  Range rows;
  math::Filter filter;
  bool p_values = true;
  math::RankRange ranks{};

  static bool needed_by(const Job& job);
};

/// For each of some rows, which are whole panels, the Job::list_size() strongest partners that reach the filter's
/// strength. When symmetric, a tile serves the lists of both its sides.
///
/// Gives a run of math::KeptPair for each row, strongest first, ties to the lower column.
struct TopLists {
  Range rows;
  math::Filter filter;
  bool p_values = true;

  static bool needed_by(const Job& job) { return job.list_size() > 0; }
};

/// Counts the pairs that pass the filter; when symmetric, only row < col.
///
/// Gives one run of Index: the count of each bin, and last the number of all pairs that are not NaN.
struct Histogram {
  math::Filter filter;
  math::Bins bins;
  /// Whether it bins a lower bound on p rather than the strength. The filter then goes by that bound too, which a
  /// backend may loosen a little to save work.
  bool of_p = false;

  static constexpr Index size = math::Bins::count + 1;
  static bool needed_by(const Job& job) { return job.selection.fdr || job.selection.density; }
};

/// For each row, the sum of each of sum_terms(job) over its partners, with the same bits whenever the plan is the same.
///
/// Gives one run of double: row after row, the sum of each term.
struct RowSums {
  math::Filter filter;

  static bool needed_by(const Job& job) { return job.delivery == Delivery::summary; }
};

using Reduction = std::variant<PairSearch, TopLists, Histogram, RowSums>;

/// A reduction under way: Backend::begin(), consume() for each tile, merge(), and read().
class Reducer {
 public:
  using Values = std::variant<std::span<const math::KeptPair>, std::span<const Index>, std::span<const double>>;
  /// Takes some of the values, and the index of the first. Several threads call it at once.
  using Take = std::function<void(Index first, const Values& values)>;

  virtual ~Reducer() = default;

  virtual Completion consume(const Tile& tile) = 0;
  /// Once all tiles are done, puts the values in their order, and returns the length of each run of them.
  virtual std::vector<Index> merge() = 0;
  /// Hands over at most Plan::edge_capacity pairs, or any number of other values, and waits for that.
  /// Another thread may read a PairSearch until the next merge(), while the next one consumes its tiles.
  virtual void read(Range values, const Take& take) = 0;

  /// The GPU's alternative to read(): writes the first `count` pairs to the caller's GPU memory, with NaN for q.
  /// Returns how many of them have fewer than `few` observations.
  virtual Index write_edges(Index count, const EdgeArrays& out, Index few);

  /// Merges, and copies all values of a reduction that gives one run.
  template <class Value>
  void merge_into(Value* out) {
    read({0, merge().front()}, [out](Index first, const Values& values) {
      const auto some = std::get<std::span<const Value>>(values);
      std::copy(some.begin(), some.end(), out + first);
    });
  }
};

/// Where each run starts, and last where they end.
std::vector<Index> starts_of(std::span<const Index> lengths);

}  // namespace corr
