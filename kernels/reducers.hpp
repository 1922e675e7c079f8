#pragma once

#include <cuda_runtime_api.h>

#include <span>

#include "math/bins.hpp"
#include "math/pair_rank.hpp"
#include "math/sum_terms.hpp"
#include "reducer_scratch.hpp"

// The kernels that reduce tiles. A reduction's launches must all be on one stream; its results are then the same bits
// each time.
namespace corr::kernels {

/// A tile that was screened, and is stored only if that left too many pairs.
struct Screened {
  /// Its counts point to this tile's, and are null for a tile that was not screened.
  ScreenScratch marks;
  /// With more marks than this, the tile was computed in full after all.
  unsigned most_marks = 0;
  Operand left;
  Operand right;
};

/// A tile as a reducer sees it. It has at most 65,536 rows and columns, and the stride of r is a multiple of
/// patch_columns.
struct ReducedTile {
  TileView tile;
  /// Where the tile lies in the result.
  Index first_row = 0;
  Index first_column = 0;
  /// n, where the tile has no plane for it.
  Index observations = 0;
  math::PValues p_values = math::PValues::none;
  math::StudentTest student;
  math::Filter filter;
  /// If set, the greatest strength of each run, as float. Runs that are too weak are then not read.
  RunValues maxima{};
  Screened screened{};
};

/// Makes r NaN where the places of a row and a column differ by more than the distance.
void hide_distant_pairs(const TileView& tile, const Index* row_places, const Index* column_places, Index distance,
                        cudaStream_t stream);

/// Fills in from.maxima, unless screening has left no tile.
void find_maxima(const ReducedTile& from, cudaStream_t stream);

/// Whether pairs get Student's p as they are put in order.
struct PValueWish {
  bool wanted = false;
  math::StudentTest student;
};

/// Adds the passing pairs of the tile's rows [begin, end) to the store, whose row 0 is `begin`. With a filter by p,
/// they have their exact p.
void gather_pairs(const ReducedTile& from, Index begin, Index end, const math::RankRange& ranks, const PairStore& store,
                  cudaStream_t stream);
/// Writes the store's `count` pairs by row and column. starts[0] is for the result's row `first_row`.
void order_pairs(const PairStore& store, Index count, const Index* starts, Index first_row, const PValueWish& p,
                 math::KeptPair* out, cudaStream_t stream);

/// Empties the first `count` lists, and sets their bars to the filter's strength.
void clear_lists(const ListStore& lists, Index count, const math::Filter& filter, bool f64, cudaStream_t stream);
/// Offers the tile's rows to the lists from `of_rows` on, and its columns to those from `of_columns` on; -1 for none.
void offer_to_lists(const ReducedTile& from, const ListStore& lists, Index of_rows, Index of_columns,
                    cudaStream_t stream);
/// Leaves each list with at most k entries, in their order.
void finish_lists(const ListStore& lists, Index count, const math::Filter& filter, cudaStream_t stream);

/// Some of the entries of finished lists, which are numbered through from list to list.
struct ListedPairs {
  /// The number of each list's first entry.
  const Index* starts = nullptr;
  Index lists = 0;
  /// The first list's row in the result.
  Index first_row = 0;
  Index begin = 0;
  Index end = 0;
};
void read_lists(const ListStore& lists, const ListedPairs& which, const PValueWish& p, math::KeptPair* out,
                cudaStream_t stream);

/// An array for each field of edges; null for those that are not wanted.
struct EdgeColumns {
  Index* row;
  Index* col;
  float* narrow_r;
  double* wide_r;
  std::int32_t* n;
  double* p;
  double* q;
};
/// Writes the pairs as the edges from `first` on, and adds to `thin` how many have fewer than `few` observations.
void split_pairs(const math::KeptPair* pairs, Index count, const EdgeColumns& out, Index first, Index few,
                 unsigned long long* thin, cudaStream_t stream);

/// Adds to Bins::count counts of the passing pairs' strengths or bounds on p, and to one more of all pairs but NaN.
void count_in_bins(const ReducedTile& from, const math::Bins& bins, bool of_p, unsigned long long* counts,
                   cudaStream_t stream);

/// Adds to `total` how many pairs of two panels without gaps are not NaN.
void count_defined_pairs(const Operand& left, Index rows, const Operand& right, Index columns,
                         unsigned long long* total, cudaStream_t stream);
/// Adds screening's counts to those of count_in_bins, each by the least p that its pairs can have.
void add_magnitudes(const MagnitudeCounts& magnitudes, const math::StudentTest& student, Index observations,
                    double most_p, const math::Bins& bins, unsigned long long* counts, cudaStream_t stream);

/// Fills in the store's runs from a stored tile. `unbounded` says that values may be so large or small that float32
/// could not hold their squares.
void sum_runs(const ReducedTile& from, const SomeTerms& terms, bool unbounded, const SumStore& store,
              cudaStream_t stream);
/// Adds the runs to the totals of the tile's rows and, if `symmetric`, of its columns.
void add_runs(const ReducedTile& from, const SomeTerms& terms, bool symmetric, const SumStore& store,
              cudaStream_t stream);

}  // namespace corr::kernels
