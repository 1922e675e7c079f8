#include "math/own_values.hpp"
#include "row_stages.hpp"
#include "warp_rows.cuh"

namespace corr::kernels {
namespace {

constexpr int block_rows = 8;
constexpr int threads = block_rows * warp_size;

__global__ void __launch_bounds__(threads)
    fill_rows(RawRows from, math::Weights weights, RawRows to, std::int32_t* filled) {
  const Index index = WarpTeam<>::index();
  if (index >= from.rows) return;
  const RowWarp warp;
  const RawRow row = from.row(index);
  const math::OwnValues own = math::measure_own(warp, row, from.columns, weights, true);
  const bool has_mean = own.stats.present > 0;
  const double mean = has_mean ? own.mean() : math::not_a_number;
  double* out = writable_row(to, index);
  warp.each(from.columns, [&](Index k) { out[k] = isfinite(row[k]) ? row[k] : mean; });
  if (lane_index() == 0) filled[index] = has_mean ? static_cast<int>(from.columns) - own.stats.present : 0;
}

__global__ void drop_biweights(const math::RowStats* before, math::RowStats* stats, Index rows) {
  const Index row = global_thread();
  if (row < rows && before[row].centring.cutoff == 0) stats[row].centring = {};
}

}  // namespace

void fill_gaps(const RawRows& from, const math::Weights& weights, const RawRows& to, std::int32_t* filled,
               cudaStream_t stream) {
  fill_rows<<<ceil_div(from.rows, block_rows), threads, 0, stream>>>(from, weights, to, filled);
}

void keep_unweighted(const math::RowStats* before, math::RowStats* stats, Index rows, cudaStream_t stream) {
  drop_biweights<<<ceil_div(rows, threads), threads, 0, stream>>>(before, stats, rows);
}

}  // namespace corr::kernels
