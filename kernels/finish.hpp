#pragma once

#include <cuda_runtime_api.h>

#include "math/student.hpp"
#include "math/value_map.hpp"
#include "views.hpp"

namespace corr::kernels {

/// Raw sums for a part of a tile, of the tile's type.
struct PartialSums {
  Index first_row = 0;
  Index first_column = 0;
  Index rows = 0;
  Index columns = 0;
  Plane sums;
  Index splits = 1;
  Index split_step = 0;
  /// What turns a total into a correlation.
  double factor = 1;
  /// float64, with the sums' stride: the total of earlier rounds, unless this is the first.
  double* totals = nullptr;
  bool first_round = true;
  bool last_round = true;
};

/// Adds up the splits in float64. The last round clamps into the tile, and on a diagonal tile mirrors its upper half.
void fold_sums(const PartialSums& part, const TileView& tile, cudaStream_t stream);

struct Epilogue {
  /// Whether any row of either panel has a gap. If not, all pairs have the same n, which is faster.
  bool gaps = true;
  bool covariance = false;
  bool student_p = false;
  math::StudentTest student{};
  math::ValueMap value_map{};

  [[nodiscard]] CORR_HOST_DEVICE bool changes_r() const { return covariance || !value_map.is_identity(); }
};

/// Completes a tile whose pairs with gaps are done: covariances and n for the other pairs, then p, then the value map.
void finish_tile(const PanelView& left, const PanelView& right, const Epilogue& epilogue, const TileView& tile,
                 TileStatus* status, cudaStream_t stream);

}  // namespace corr::kernels
