#include <cooperative_groups.h>

#include <cub/block/block_scan.cuh>
#include <type_traits>

#include "math/sum.hpp"
#include "normalize.hpp"
#include "teams.cuh"
#include "unit_rows.cuh"

namespace corr::kernels {
namespace {

using math::Moment;

/// The blocks of a cluster, for rows so long and few that one block for each would leave the GPU idle. Before sm_90
/// a cluster is one block.
struct ClusterTeam : Team<ClusterTeam> {
  static constexpr int threads = 1024;
#if __CUDA_ARCH__ >= 900
  using Cluster = cooperative_groups::cluster_group;

  __device__ static int size() { return static_cast<int>(Cluster::num_threads()); }
  __device__ static int member() { return static_cast<int>(Cluster::block_rank() * threads + threadIdx.x); }
  __device__ static Index index() { return blockIdx.x / Cluster::num_blocks(); }

  template <class T, class Combine>
  __device__ T reduce(T value, Combine combine) const {
    __shared__ T of_block;
    value = BlockTeam{}.reduce(value, combine);
    if (threadIdx.x == 0) of_block = value;
    Cluster::sync();
    const int blocks = static_cast<int>(Cluster::num_blocks());
    const T fetched = *Cluster::map_shared_rank(&of_block, lesser(lane_index(), blocks - 1));
    Cluster::sync();
    value = __shfl_sync(whole_warp, fetched, 0);
    for (int block = 1; block < blocks; ++block) value = combine(value, __shfl_sync(whole_warp, fetched, block));
    return value;
  }
#else
  __device__ static int size() { return BlockTeam::size(); }
  __device__ static int member() { return BlockTeam::member(); }
  __device__ static Index index() { return BlockTeam::index(); }

  template <class T, class Combine>
  __device__ T reduce(T value, Combine combine) const {
    return BlockTeam{}.reduce(value, combine);
  }
#endif
};

template <class T>
struct Values {
  using Value = T;
  const T* row;

  __device__ Values(const PanelView& panel, Index index) : row(static_cast<const T*>(panel.raw.row(index).data)) {}
  __device__ T operator[](Index k) const { return row[k]; }
};

struct DoubledRanks {
  using Value = double;
  const TieSpan* row;

  __device__ DoubledRanks(const PanelView& panel, Index index) : row(panel.ranks.span + index * panel.raw.columns) {}
  __device__ double operator[](Index k) const {
    const TieSpan span = row[k];
    return span.end > 0 ? static_cast<unsigned>(span.begin) + static_cast<unsigned>(span.end) : math::not_a_number;
  }
};

template <bool Weighted, class RowTeam, class Row>
__device__ math::RowStats measure(const RowTeam& team, const Row& row, Index columns, Moment moment,
                                  const math::RowStats& sorted) {
  using Value = typename Row::Value;
  const auto for_present = [&](auto visit) {
    team.template for_loaded<32 / sizeof(Value)>(
        static_cast<int>(columns), [&](int k) { return row[k]; },
        [&](int, Value value) {
          if (isfinite(value)) visit(value);
        });
  };
  // A float64 sum of float32 values is accurate enough to find their centre, which saves a pass.
  constexpr bool narrow = sizeof(Value) == 4;
  Value low = math::infinity;
  Value high = -math::infinity;
  int present = 0;
  double total = 0;
  for_present([&](Value value) {
    low = fmin(low, value);
    high = fmax(high, value);
    ++present;
    if (narrow) total += value;
  });
  low = -team.max(-low);
  high = team.max(high);
  math::RowStats stats{.present = team.sum(present), .constant = low == high};
  if (stats.present == 0) return stats;

  math::Centring& centring = stats.centring;
  const bool weighted = Weighted && sorted.centring.cutoff > 0;
  const bool on_mean = moment != Moment::cosine && !weighted;
  if (!narrow) centring.scale = math::safe_scale(fmax(fabs(low), fabs(high)));
  if (weighted) centring = sorted.centring;
  if (on_mean) {
    if (!narrow) {
      centring.shift = low * centring.scale;
      for_present([&](Value value) { total += centring.deviation(value); });
    }
    centring.shift = stats.constant ? low * centring.scale : centring.shift + team.sum(total) / stats.present;
  }
  double sum = 0;
  math::Sum<std::is_same_v<RowTeam, ClusterTeam>> own_squares;
  for_present([&](Value value) {
    const double term = Weighted ? centring.term(value) : centring.deviation(value);
    sum += term;
    own_squares.add(term * term);
  });
  double squares = team.sum(own_squares.total);
  if (on_mean) {
    sum = team.sum(sum);
    centring.residual = sum / stats.present;
    squares -= sum * centring.residual;
  }
  stats.norm = sqrt(squares);
  return stats;
}

/// Only bicor is `Weighted`: its division would cost the other methods registers and time.
template <class RowTeam, class Row, bool Weighted>
__global__ void __launch_bounds__(1024) normalize_rows(PanelView panel, Moment moment, Index min_overlap) {
  using Value = typename Row::Value;
  const RowTeam team;
  const Index index = team.index();
  if (index >= panel.raw.rows) return;
  const Row row(panel, index);
  const int columns = static_cast<int>(panel.raw.columns);
  const math::RowStats stats = measure<Weighted>(team, row, columns, moment, panel.stats[index]);
  if (stats.present < columns) note_gaps(team, row, panel, index, stats.present);
  if (team.member() == 0) {
    panel.stats[index] = stats;
    if (stats.constant) note_constant_row(panel.summary, index);
    if (Weighted && stats.present > 0 && stats.centring.cutoff == 0) atomicAdd(&panel.summary->zero_mad_rows, 1);
  }

  const double factor = math::unit_factor(stats, moment, columns, min_overlap) *
                        (panel.operand.format == Operand::Format::fp16_halves ? Operand::halves_scale : 1);
  struct Pair {
    Value first;
    Value second;
  };
  const auto load = [&](int k) {
    return Pair{2 * k < columns ? row[2 * k] : 0, 2 * k + 1 < columns ? row[2 * k + 1] : 0};
  };
  const auto unit = [&](int k, Value value) {
    return (k >= columns ? 0 : Weighted ? stats.centring.term(value) : stats.centring.deviation(value)) * factor;
  };
  void* out = panel.operand.row(index);
  team.template for_loaded<16 / sizeof(Value)>(static_cast<int>(panel.operand.depth / 2), load, [&](int k, Pair pair) {
    store_pair(panel.operand, out, k, unit(2 * k, pair.first), unit(2 * k + 1, pair.second));
  });
}

/// With the largest clusters that all run at once, which depends on how the chip groups its multiprocessors.
void launch_clusters(void (*kernel)(PanelView, Moment, Index), const PanelView& panel, Moment moment, Index min_overlap,
                     cudaStream_t stream) {
  constexpr Index most_blocks = 128;
  constexpr Index largest_cluster = 8;
  const Index rows = panel.raw.rows;
  cudaFuncAttributes compiled{};
  cudaFuncGetAttributes(&compiled, kernel);
  for (Index blocks = compiled.ptxVersion >= 90 ? lesser(most_blocks / rows, largest_cluster) : 1; blocks > 1;
       --blocks) {
    cudaLaunchAttribute shape{.id = cudaLaunchAttributeClusterDimension,
                              .val = {.clusterDim = {static_cast<unsigned>(blocks), 1, 1}}};
    const cudaLaunchConfig_t config{dim3(rows * blocks), dim3(ClusterTeam::threads), 0, stream, &shape, 1};
    int at_once = 0;
    cudaOccupancyMaxActiveClusters(&at_once, kernel, &config);
    if (at_once < rows) continue;
    cudaLaunchKernelEx(&config, kernel, panel, moment, min_overlap);
    return;
  }
  kernel<<<rows, ClusterTeam::threads, 0, stream>>>(panel, moment, min_overlap);
}

/// The team is sized so that each thread has a few values, and the passes after the first hit the L1 cache.
template <class Row, bool Weighted = false>
void launch(const PanelView& panel, Moment moment, Index min_overlap, cudaStream_t stream) {
  constexpr int threads = 256;
  const Index rows = panel.raw.rows;
  const Index columns = panel.raw.columns;
  if (columns <= 64) {
    normalize_rows<WarpTeam<8>, Row, Weighted>
        <<<ceil_div(rows * 8, threads), threads, 0, stream>>>(panel, moment, min_overlap);
  } else if (columns <= 1536) {
    normalize_rows<WarpTeam<>, Row, Weighted>
        <<<ceil_div(rows * warp_size, threads), threads, 0, stream>>>(panel, moment, min_overlap);
  } else if (columns > 32768) {
    launch_clusters(normalize_rows<ClusterTeam, Row, Weighted>, panel, moment, min_overlap, stream);
  } else {
    const int team = columns <= 6144 ? 128 : columns <= 12288 ? threads : 512;
    normalize_rows<BlockTeam, Row, Weighted><<<rows, team, 0, stream>>>(panel, moment, min_overlap);
  }
}

constexpr int listing_threads = 256;

__global__ void list_rows(PanelView panel) {
  using Scan = cub::BlockScan<int, listing_threads>;
  __shared__ Scan::TempStorage storage;
  const Index gap_rows = panel.summary->gap_rows;
  int earlier = 0;
  for (Index start = 0; start < panel.raw.rows; start += listing_threads) {
    const Index row = start + threadIdx.x;
    const int has_gap = row < panel.raw.rows && panel.stats[row].present < panel.raw.columns;
    int before = 0;
    int here = 0;
    Scan(storage).ExclusiveSum(has_gap, before, here);
    before += earlier;
    if (row < panel.raw.rows) panel.gaps_first[has_gap ? before : gap_rows + row - before] = static_cast<int>(row);
    earlier += here;
    __syncthreads();
  }
}

}  // namespace

void normalize(const PanelView& panel, Moment moment, Index min_overlap, cudaStream_t stream) {
  const bool weighted = moment == Moment::bicor;
  const auto launcher = panel.ranks.span != nullptr ? launch<DoubledRanks>
                        : panel.raw.f64             ? (weighted ? launch<Values<double>, true> : launch<Values<double>>)
                                                    : (weighted ? launch<Values<float>, true> : launch<Values<float>>);
  launcher(panel, moment, min_overlap, stream);
}

void list_gaps_first(const PanelView& panel, cudaStream_t stream) {
  list_rows<<<1, listing_threads, 0, stream>>>(panel);
}

}  // namespace corr::kernels
