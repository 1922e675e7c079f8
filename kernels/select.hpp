#pragma once

#include <cuda_runtime_api.h>

#include "math/selection.hpp"
#include "scratch.hpp"

// Selections from a finished tile, whose r has a stride that is a multiple of 128.
namespace corr::kernels {

struct SelectedTile {
  TileView tile;
  /// Where the tile lies in the result.
  Index first_row = 0;
  Index first_column = 0;
  /// n, where the tile has no plane for it.
  Index observations = 0;
  math::PValues p_values = math::PValues::none;
  math::Filter filter;
  math::StudentTest student;
};

/// Appends the passing pairs of the tile's rows [begin, end), in no order. status->found must start at 0, and counts
/// those that do not fit too.
void find_pairs(const SelectedTile& from, Index begin, Index end, math::Found* found, Index capacity,
                TileStatus* status, cudaStream_t stream);

/// Computes Student's p for the first `count` entries, or for status->found of them if that is fewer.
void fill_p_values(const math::StudentTest& student, math::Found* found, Index count, const TileStatus* status,
                   cudaStream_t stream);

/// Adds to math::p_bins counts, followed by one of the pairs that are not NaN.
void count_p_values(const SelectedTile& from, unsigned long long* histogram, cudaStream_t stream);

void find_maxima(const SelectedTile& from, const RunMaxima& maxima, cudaStream_t stream);

/// Offers each of the tile's rows, or each of its columns, to a list of `size` entries; `lists` is the first one's.
void offer_to_lists(const SelectedTile& from, const RunMaxima& maxima, bool columns, math::Found* lists, Index size,
                    cudaStream_t stream);

}  // namespace corr::kernels
