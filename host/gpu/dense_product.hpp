#pragma once

#include <cuda.h>

#include "finish.hpp"
#include "gpu/context.hpp"
#include "gpu/layout.hpp"

namespace corr::kernels {
struct MemberTiles;
}

namespace corr::gpu {

/// How TMA reads some rows of an operand of fp16 halves, in the boxes of the fused product. With several
/// members, each has so many rows.
CUtensorMap map_rows(const kernels::Operand& operand, Index first_row, Index rows, Index members = 1);

/// Queues the correlations of a tile's unit rows on the tile stream; of a diagonal tile only one triangle is
/// multiplied. Unless `fused`, the context's cuBLAS must be started.
void multiply_dense(const kernels::Operand& left, const kernels::Operand& right, const kernels::TileView& tile,
                    bool fused, const SumScratch& scratch, const Context& context);

/// The same for the members of a batch, whose rows are no longer than kernels::longest_float_sum.
void multiply_members(const kernels::Operand& left, const kernels::Operand& right, const kernels::MemberTiles& tiles,
                      bool fused, const Context& context);

/// Queues the raw product of fp16_halves operands into part.sums, or onto them, as accurately as math::GapErrorModel
/// assumes. With `diagonal`, cells left of the diagonal may be left out.
void sum_halves(const kernels::Operand& left, const kernels::Operand& right, const kernels::PartialSums& part,
                bool diagonal, bool accumulate, bool fused, const Context& context);

}  // namespace corr::gpu
