#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include "views.hpp"

namespace corr::kernels {

/// The product of two-part fp16 rows on Hopper's tensor cores: low x high + high x low + high x high from one load of
/// each operand. The bits of a cell depend only on its two rows and on how the depth is cut into splits.
struct FusedProduct {
  /// The operands are read in boxes of this many rows and fp16 values, with the 128-byte swizzle.
  static constexpr int box_rows = 128;
  static constexpr int box_depth = 64;
  /// Tensor cores truncate as they add, so their error grows with the length of a sum. After this many stages the
  /// accumulator is promoted: added to a total in ordinary arithmetic, which rounds. rescoring.cuh repeats the order of
  /// these sums, and must change with it.
  static constexpr int stages_per_promotion = 4;
  /// An operand of fewer rows has a lower box, since filling one up with zeros takes longer than reading it. The rows
  /// left unset only reach cells that are not stored.
  CORR_HOST_DEVICE static int box_height(int rows) { return rows < box_rows ? rows : box_rows; }

  int rows = 0;
  int columns = 0;
  /// Whether only the cells on and right of the diagonal are needed.
  bool diagonal = false;
  /// Operand::depth: where the low half of a row starts.
  int low_offset = 0;
  /// Split-K: split s sums `split_depth` values from first_depth + s * split_depth, or to the row's end. Both are
  /// multiples of box_depth.
  int first_depth = 0;
  int split_depth = 0;
  int splits = 1;

  /// With `finished`, correlations: clamped, and on a diagonal tile mirrored around a diagonal of exactly 1.
  /// Otherwise raw sums, with split s at s * split_step.
  bool finished = false;
  /// Whether raw sums are added to those that are there.
  bool accumulate = false;
  Plane out;
  Index split_step = 0;
  /// A strided batch: the splits are members, whose rows lie one below the other in both operands.
  bool of_members = false;

  /// If `count` is set, the kernel does nothing unless that number in GPU memory exceeds the other.
  struct Condition {
    const unsigned* count = nullptr;
    unsigned exceeds = 0;
  } only_if{};
};

/// For sm_90 only.
void multiply_fused(const CUtensorMap& left, const CUtensorMap& right, const FusedProduct& product, int multiprocessors,
                    cudaStream_t stream);

}  // namespace corr::kernels
