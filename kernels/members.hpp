#pragma once

#include <cuda_runtime_api.h>

#include "finish.hpp"
#include "math/mean.hpp"
#include "rearrange.hpp"

// Kernels that take the same tile of many members in one launch. The members' rows lie one below the other, in the
// panels as in the tiles, so that everything which works row by row takes them as one tall panel.
namespace corr::kernels {

struct MemberTiles {
  /// Members are a grid's second dimension.
  static constexpr Index most_members = 65535;

  TileView first;
  Index count = 1;

  CORR_HOST_DEVICE TileView operator[](Index member) const {
    TileView tile = first;
    const auto lower = [&](Plane& plane, Index cell_bytes) {
      if (plane.data != nullptr) plane.data = &plane.at<char>(member * tile.rows * cell_bytes, 0);
    };
    lower(tile.r, tile.f64 ? 8 : 4);
    lower(tile.n, 4);
    lower(tile.p, 8);
    return tile;
  }
};

/// Where the rows of a query's tile meet themselves.
struct OwnColumns {
  /// For each row, its column in the whole result. Null for any other job.
  const Index* of_rows = nullptr;
  Index first_column = 0;

  /// In the tile, or outside it.
  CORR_HOST_DEVICE Index operator[](Index row) const { return of_rows != nullptr ? of_rows[row] - first_column : -1; }
};

/// The values, stats and ranks of one member of a tall panel, which has `rows` for each.
CORR_HOST_DEVICE PanelView member_of(PanelView panel, Index member, Index rows) {
  const Index first = member * rows;
  panel.raw.data = panel.raw.row(first).data;
  panel.raw.rows = rows;
  panel.stats += first;
  if (panel.ranks.span == nullptr) return panel;
  panel.ranks.position += first * panel.raw.columns;
  panel.ranks.span += first * panel.raw.columns;
  panel.ranks.order += first * panel.raw.columns;
  panel.ranks.ties += first;
  return panel;
}

/// Packs `count` matrices, which start `member_stride` elements apart and may overlap, one below the other.
void gather_members(const Strided& from, Index member_stride, void* to, const Extent& extent, Index count,
                    cudaStream_t stream);

/// Finished correlations from f32 or f64 unit rows whose depth is a multiple of 4. It has no tile to fill, so it suits
/// members with few rows on either side.
void multiply_small_members(const Operand& left, const Operand& right, const MemberTiles& tiles, cudaStream_t stream);

/// Turns the products of unit rows into correlations: clamped, and on diagonal tiles mirrored around exactly 1.
void clamp_members(const MemberTiles& tiles, cudaStream_t stream);

/// The moment methods' values and n of the pairs with gaps, from float64 sums.
void correct_member_gaps(const PanelView& left, const PanelView& right, math::Moment moment, Index min_overlap,
                         const MemberTiles& tiles, cudaStream_t stream);

/// For a query: makes exactly 1 of the pair in which each of the tiles' rows meets itself, unless that is NaN.
void set_members_own_pairs(const MemberTiles& tiles, const OwnColumns& own, cudaStream_t stream);

/// As finish_tile.
void finish_members(const PanelView& left, const PanelView& right, const Epilogue& epilogue, const MemberTiles& tiles,
                    TileStatus* status, cudaStream_t stream);

/// Copies the pairs i < j of each of `count` squares to one row of `to`.
void condense_members(const Plane& from, const Extent& square, Index count, const Strided& to, cudaStream_t stream);

/// One group's share in a tile's mean.
struct MeanStep {
  math::MeanRule rule;
  /// float64 and int32: what the groups before have added up to, unless this is the first.
  Plane sums;
  Plane counts;
  bool first = true;
  /// The last group writes the mean, in the tiles' type, and not the sums.
  bool last = true;
  Plane mean;
  OwnColumns own{};
};

/// Adds in the members' order, so the bits depend on nothing else.
void add_to_mean(const MemberTiles& tiles, const MeanStep& step, cudaStream_t stream);

}  // namespace corr::kernels
