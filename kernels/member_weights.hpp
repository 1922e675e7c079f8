#pragma once

#include "math/weights.hpp"
#include "members.hpp"

// The moment methods for members that each have weights of their own, as windows do.
namespace corr::kernels {

/// A row for each member: ObservationWeights::arrays, and then ObservationWeights::divisor.
struct MemberWeights {
  const double* data = nullptr;
  Index observations = 0;

  [[nodiscard]] CORR_HOST_DEVICE Index row_length() const { return 3 * observations + 1; }
  CORR_HOST_DEVICE math::Weights operator[](Index member) const {
    const double* row = data + member * row_length();
    return {row, row + observations, row + 2 * observations};
  }
  [[nodiscard]] CORR_HOST_DEVICE double divisor(Index member) const { return data[(member + 1) * row_length() - 1]; }
};

/// As normalize_weighted, for a tall panel with `rows` for each member.
void normalize_weighted_members(const PanelView& panel, Index rows, math::Moment moment, const MemberWeights& weights,
                                Index min_overlap, cudaStream_t stream);

/// As correct_member_gaps. Each pair with a gap is computed from its original values.
void correct_weighted_member_gaps(const PanelView& left, const PanelView& right, math::Moment moment,
                                  const MemberWeights& weights, Index min_overlap, const MemberTiles& tiles,
                                  cudaStream_t stream);

}  // namespace corr::kernels
