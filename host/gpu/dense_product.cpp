#include "gpu/dense_product.hpp"

#include <fmt/core.h>

#include <array>
#include <corr/error.hpp>
#include <utility>

#include "fused_product.hpp"
#include "math/gap_estimate.hpp"
#include "members.hpp"
#include "thin_product.hpp"

namespace corr::gpu {
namespace {

using kernels::FusedProduct;
using kernels::Operand;
using kernels::PartialSums;

/// A stretch of the rows: `splits` splits of `split_depth` values each, from `first` on.
struct Round {
  Index first;
  Index split_depth;
  Index splits = 1;
  /// Whether the sums are added to those that are there.
  bool accumulate = false;
};

/// Splits start aligned. The fused kernel's last one may be short, but cuBLAS needs them equal, so what they leave over
/// is shared out again in a further round.
Round round_from(Index first, Index depth, Index most_splits, bool fused) {
  constexpr Index step = FusedProduct::box_depth;
  const Index remaining = depth - first;
  const Index share = fused || most_splits == 1 ? round_up(ceil_div(remaining, most_splits), step)
                                                : std::max(remaining / most_splits / step * step, step);
  const Index split_depth = std::min({share, remaining, kernels::longest_float_sum});
  return {first, split_depth,
          std::min(most_splits, fused ? ceil_div(remaining, split_depth) : remaining / split_depth)};
}

void sum_fused(const Operand& left, const Operand& right, const PartialSums& part, const Round& round, bool diagonal,
               bool finished, const Context& context) {
  const FusedProduct product{.rows = static_cast<int>(part.rows),
                             .columns = static_cast<int>(part.columns),
                             .diagonal = diagonal && part.first_row == part.first_column,
                             .low_offset = static_cast<int>(left.depth),
                             .first_depth = static_cast<int>(round.first),
                             .split_depth = static_cast<int>(round.split_depth),
                             .splits = static_cast<int>(part.splits),
                             .finished = finished,
                             .accumulate = round.accumulate,
                             .out = part.sums,
                             .split_step = part.split_step};
  kernels::multiply_fused(map_rows(left, part.first_row, part.rows), map_rows(right, part.first_column, part.columns),
                          product, context.multiprocessors, context.tile_stream.get());
}

/// A sum that starts with a spike loses up to half an ulp for each later term, so cuBLAS gets it in chunks. Tensor
/// cores truncate, which loses twice what rounding does.
Index chunk_for(Operand::Format format) {
  return format == Operand::Format::f64 ? 4096 : format == Operand::Format::fp16_halves ? 512 : 1024;
}

void sum_with_cublas(const Operand& left, const Operand& right, const PartialSums& part, const Round& round,
                     Index chunk_depth, const Cublas& cublas) {
  const bool halves = left.format == Operand::Format::fp16_halves;
  const bool wide = left.format == Operand::Format::f64;
  const Index element = halves ? 2 : wide ? 8 : 4;
  bool started = round.accumulate;
  const auto add = [&](Index left_offset, Index right_offset, Index chunk) {
    for (Index start = 0; start < round.split_depth; start += chunk) {
      const auto place = [&](const Operand& operand, Index row, Index offset) {
        return static_cast<const std::byte*>(operand.row(row)) + (offset + round.first + start) * element;
      };
      cublas.multiply({.type = halves ? CUDA_R_16F
                               : wide ? CUDA_R_64F
                                      : CUDA_R_32F,
                       .left = place(left, part.first_row, left_offset),
                       .left_rows = part.rows,
                       .right = place(right, part.first_column, right_offset),
                       .right_rows = part.columns,
                       .operand_stride = left.row_bytes() / element,
                       .depth = std::min(chunk, round.split_depth - start),
                       .out = part.sums.data,
                       .out_stride = part.sums.stride,
                       .add_to_out = std::exchange(started, true),
                       .splits = part.splits,
                       .split_step = round.split_depth,
                       .out_step = part.split_step});
    }
  };
  if (halves) {
    // The cross terms are 2^-11 of the whole, and so are their errors.
    add(left.depth, 0, round.split_depth);
    add(0, left.depth, round.split_depth);
  }
  add(0, 0, chunk_depth);
}

}  // namespace

CUtensorMap map_rows(const Operand& operand, Index first_row, Index rows, Index members) {
  static const auto encode =
      reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(driver_function("cuTensorMapEncodeTiled"));
  const std::array<cuuint64_t, 2> shape{static_cast<cuuint64_t>(2 * operand.depth),
                                        static_cast<cuuint64_t>(rows * members)};
  const auto row_bytes = static_cast<cuuint64_t>(operand.row_bytes());
  const auto box_height = static_cast<cuuint32_t>(FusedProduct::box_height(static_cast<int>(rows)));
  const std::array<cuuint32_t, 2> box{FusedProduct::box_depth, box_height};
  const std::array<cuuint32_t, 2> steps{1, 1};
  CUtensorMap map;
  const CUresult status =
      encode(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, operand.row(first_row), shape.data(), &row_bytes, box.data(),
             steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
             CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status != CUDA_SUCCESS) {
    throw GpuError(fmt::format("the driver refused a tensor map (error {}); use math sgemm", static_cast<int>(status)));
  }
  return map;
}

void multiply_members(const Operand& left, const Operand& right, const kernels::MemberTiles& tiles, bool fused,
                      const Context& context) {
  const kernels::TileView& tile = tiles.first;
  const Index out_step = tile.rows * tile.r.stride;
  if (fused) {
    const FusedProduct product{.rows = static_cast<int>(tile.rows),
                               .columns = static_cast<int>(tile.columns),
                               .diagonal = tile.diagonal,
                               .low_offset = static_cast<int>(left.depth),
                               .split_depth = static_cast<int>(left.depth),
                               .splits = static_cast<int>(tiles.count),
                               .finished = true,
                               .out = tile.r,
                               .split_step = out_step,
                               .of_members = true};
    return kernels::multiply_fused(map_rows(left, 0, tile.rows, tiles.count),
                                   map_rows(right, 0, tile.columns, tiles.count), product, context.multiprocessors,
                                   context.tile_stream.get());
  }
  const Index chunk = chunk_for(left.format);
  for (Index start = 0; start < left.depth; start += chunk) {
    const Index offset = start * (tile.f64 ? 8 : 4);
    context.cublas->multiply({.type = tile.f64 ? CUDA_R_64F : CUDA_R_32F,
                              .left = static_cast<const std::byte*>(left.data) + offset,
                              .left_rows = tile.rows,
                              .right = static_cast<const std::byte*>(right.data) + offset,
                              .right_rows = tile.columns,
                              .operand_stride = left.depth,
                              .depth = std::min(chunk, left.depth - start),
                              .out = tile.r.data,
                              .out_stride = tile.r.stride,
                              .add_to_out = start > 0,
                              .splits = tiles.count,
                              .split_step = tile.rows * left.depth,
                              .out_step = out_step,
                              .right_step = tile.columns * left.depth});
  }
  kernels::clamp_members(tiles, context.tile_stream.get());
}

void sum_halves(const Operand& left, const Operand& right, const PartialSums& part, bool diagonal, bool accumulate,
                bool fused, const Context& context) {
  const Round whole{.first = 0, .split_depth = left.depth, .accumulate = accumulate};
  fused ? sum_fused(left, right, part, whole, diagonal, false, context)
        : sum_with_cublas(left, right, part, whole, math::GapErrorModel::promotion_depth, *context.cublas);
}

void multiply_dense(const Operand& left, const Operand& right, const kernels::TileView& tile, bool fused,
                    const SumScratch& scratch, const Context& context) {
  if (scratch.unused) {
    const PartialSums whole{.rows = tile.rows, .columns = tile.columns, .sums = tile.r};
    return sum_fused(left, right, whole, {0, left.depth}, tile.diagonal, true, context);
  }
  const double scale = left.format == Operand::Format::fp16_halves ? Operand::halves_scale : 1;
  for (Index top = 0; top < tile.rows; top += scratch.rows) {
    for (Index start = tile.diagonal ? top : 0; start < tile.columns; start += scratch.columns) {
      PartialSums part{.first_row = top,
                       .first_column = start,
                       .rows = std::min(scratch.rows, tile.rows - top),
                       .columns = std::min(scratch.columns, tile.columns - start),
                       .sums = {scratch.sums, scratch.columns},
                       .split_step = scratch.rows * scratch.columns,
                       .factor = 1 / (scale * scale),
                       .totals = scratch.totals};
      for (Index first = 0; first < left.depth; part.first_round = false) {
        const Round round = round_from(first, left.depth, scratch.splits, fused);
        part.splits = round.splits;
        first += round.splits * round.split_depth;
        part.last_round = first >= left.depth;
        if (!fused) {
          sum_with_cublas(left, right, part, round, chunk_for(left.format), *context.cublas);
        } else if (round.splits > 1 && std::max(tile.rows, tile.columns) <= kernels::most_thin_rows) {
          kernels::multiply_thin(left, right, part, round.first, round.split_depth, context.tile_stream.get());
        } else {
          sum_fused(left, right, part, round, tile.diagonal, false, context);
        }
        kernels::fold_sums(part, tile, context.tile_stream.get());
      }
    }
  }
}

}  // namespace corr::gpu
