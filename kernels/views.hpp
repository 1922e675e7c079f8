#pragma once

#include "math/kendall.hpp"
#include "math/row_stats.hpp"

// What the kernels work on. All pointers are to GPU memory, and strides count elements.
namespace corr::kernels {

/// A row of float or double.
struct RawRow {
  const void* data;
  bool f64;

  CORR_HOST_DEVICE double operator[](Index k) const {
    return f64 ? static_cast<const double*>(data)[k] : static_cast<const float*>(data)[k];
  }
};

/// Values as the user gave them.
struct RawRows {
  const void* data = nullptr;
  bool f64 = false;
  Index rows = 0;
  Index columns = 0;
  Index stride = 0;

  [[nodiscard]] CORR_HOST_DEVICE RawRow row(Index index) const {
    return {static_cast<const char*>(data) + index * stride * (f64 ? 8 : 4), f64};
  }
};

/// Unit rows, padded with zeros to `depth`. In fp16_halves a row is [high | low]: two fp16 rows that add up to it times
/// 2^14, a scale that keeps the low half clear of underflow.
struct Operand {
  enum class Format { none, f32, f64, fp16_halves };
  static constexpr float halves_scale = 0x1p14F;

  void* data = nullptr;
  Format format = Format::none;
  Index depth = 0;

  [[nodiscard]] CORR_HOST_DEVICE Index row_bytes() const { return depth * (format == Format::f64 ? 8 : 4); }
  [[nodiscard]] CORR_HOST_DEVICE void* row(Index index) const { return static_cast<char*>(data) + index * row_bytes(); }
};

/// The positions in a sorted row that hold an observation's value; empty if it is missing.
struct alignas(8) TieSpan {
  std::int32_t begin;
  std::int32_t end;
};

/// Each row's sort, with missing values last. The first three are rows x columns.
struct Ranks {
  /// Of each observation; -1 if it is missing.
  std::int32_t* position = nullptr;
  TieSpan* span = nullptr;
  /// The observation at each position.
  std::int32_t* order = nullptr;
  math::Ties* ties = nullptr;
};

/// All zero for a panel with nothing to note. A first place is stored inverted, so that the largest wins.
struct PanelSummary {
  unsigned long long missing_cells;
  /// Of row * 2^32 + column.
  unsigned long long first_missing_inverted;
  unsigned first_constant_inverted;
  unsigned constant_rows;
  unsigned gap_rows;
  /// Those that bicor leaves unweighted.
  unsigned zero_mad_rows;
};

struct PanelView {
  RawRows raw;
  math::RowStats* stats = nullptr;
  Operand operand;
  Ranks ranks;
  PanelSummary* summary = nullptr;
  /// The rows with gaps, then the others; only set when there are gaps.
  std::int32_t* gaps_first = nullptr;
  /// For the topological overlap: the variable of the first row, and each row's sum of links.
  Index first_row = 0;
  double* connectivities = nullptr;
};

/// Some of a panel's rows: a run of `indices`, or of the rows themselves if that is null.
struct RowList {
  const std::int32_t* indices = nullptr;
  Index first = 0;
  Index count = 0;

  CORR_HOST_DEVICE Index operator[](Index k) const { return indices != nullptr ? indices[first + k] : first + k; }
};

/// Pairs to compute. On a diagonal tile both lists run over one order, and the pairs before the diagonal are skipped.
struct PairList {
  RowList left;
  RowList right;
};

struct Plane {
  void* data = nullptr;
  Index stride = 0;

  template <class T>
  [[nodiscard]] CORR_HOST_DEVICE T& at(Index row, Index column) const {
    return static_cast<T*>(data)[row * stride + column];
  }
};

/// A tile's results. Both halves of a diagonal tile get filled. Planes without data are not wanted.
struct TileView {
  Index rows = 0;
  Index columns = 0;
  bool diagonal = false;
  /// The type of r. n is int32 and p double.
  bool f64 = false;
  Plane r;
  Plane n;
  Plane p;

  template <class T>
  CORR_HOST_DEVICE void set(const Plane& plane, Index row, Index column, T value) const {
    if (plane.data == nullptr) return;
    plane.at<T>(row, column) = value;
    if (diagonal) plane.at<T>(column, row) = value;
  }
  CORR_HOST_DEVICE void set_r(Index row, Index column, double value) const {
    f64 ? set(r, row, column, value) : set(r, row, column, static_cast<float>(value));
  }
  [[nodiscard]] CORR_HOST_DEVICE double get_r(Index row, Index column) const {
    return f64 ? r.at<double>(row, column) : r.at<float>(row, column);
  }
};

/// What the host reads back of a tile.
struct TileStatus {
  unsigned covariance_out_of_range;
};

}  // namespace corr::kernels
