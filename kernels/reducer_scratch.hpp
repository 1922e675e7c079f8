#pragma once

#include "math/sum_terms.hpp"
#include "views.hpp"

// The memory that callers bring to the reducers' kernels. It needs no CUDA header, so that any build can plan with it.
namespace corr::kernels {

/// A warp reads a stored tile in patches of this many cells. What it finds for one row or column of a patch is a run's.
inline constexpr int patch_rows = 64;
inline constexpr int patch_columns = 128;

/// A number for each run of each row of a tile, as [row][run], and of each column, as [run][column].
struct RunValues {
  Plane of_rows;
  Plane of_columns;
};

/// The pairs that a search has gathered, in no order.
struct PairStore {
  math::KeptPair* pairs = nullptr;
  /// Each pair's place among those of its row.
  std::int32_t* ordinals = nullptr;
  Index capacity = 0;
  /// These two also count the pairs that did not fit: in all, and for each row.
  unsigned long long* size = nullptr;
  std::int32_t* row_sizes = nullptr;
};

/// An entry of a top-k list. The wide one is for float64, and for tiles that carry p.
struct NarrowListEntry {
  float r;
  std::int32_t col;
  std::int32_t n;
};
struct WideListEntry {
  double r;
  double p;
  std::int32_t col;
  std::int32_t n;
};

/// Top-k lists, as math::find_bar describes them.
struct ListStore {
  /// `capacity` for each list.
  void* entries = nullptr;
  bool wide = false;
  int k = 0;
  int capacity = 0;
  std::int32_t* sizes = nullptr;
  math::Rank<double>* bars = nullptr;
  /// The bars' strengths again, as screening reads them.
  float* cuts = nullptr;

  /// Room for a warp's worth of entries beyond twice k, unless there are fewer partners.
  static Index capacity_for(Index k, Index partners) {
    const Index roomy = k + (k < 32 ? 32 : k) + 32;
    return roomy < partners ? roomy : partners;
  }
};

/// Which of 128 partners screening let through. MarkScan says which bit is whose.
struct alignas(16) Marks {
  static constexpr int partners = 128;
  std::uint32_t word[4];
};

/// What screening leaves of a tile.
struct ScreenScratch {
  /// The kernel's blocks are this high, and it writes marks for whole blocks.
  static constexpr int block_rows = 256;

  /// Marks, as [group of 128 columns][row] and [group of 128 rows][column].
  Plane of_rows;
  Plane of_columns;
  /// Two counts of marks, which tiles use in turn: each launch clears the next one's.
  unsigned* counts = nullptr;
};

/// A histogram of screened |r|, in equal bins from 0 to 1.
struct MagnitudeCounts {
  static constexpr int bins = 2048;

  unsigned long long* counts = nullptr;
  /// How far the exact |r| may lie above its bin.
  float margin = 0;
};

/// Sums over each row's partners.
struct SumStore {
  /// One launch takes so many terms, which share one reading of the tile.
  static constexpr int terms_at_once = 16;

  /// double, for each of those terms.
  RunValues runs[terms_at_once];
  /// [row of the result][term].
  double* totals = nullptr;
};

/// The terms of one launch.
struct SomeTerms {
  math::SumTerm term[SumStore::terms_at_once];
  int count = 0;
  /// Where they lie among all `total` terms.
  int first = 0;
  int total = 0;
};

}  // namespace corr::kernels
