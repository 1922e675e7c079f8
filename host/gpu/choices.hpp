#pragma once

#include "model/plan.hpp"

// Which kernels a job gets on the GPU. Pure host code, so that plans can be made and shown without CUDA.
namespace corr::gpu {

/// A dense product that goes through partial sums does a tile in parts of at most this size.
inline constexpr Index most_part_rows = 1024;
inline constexpr Index most_part_columns = 2048;

/// For a plan whose product and panel size are settled.
GpuChoices make_choices(const Job& job, const Plan& plan);

/// The length of a unit row with its padding.
Index operand_depth(const Job& job, const Plan& plan);

}  // namespace corr::gpu
