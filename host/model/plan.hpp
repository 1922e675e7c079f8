#pragma once

#include <corr/plan.hpp>
#include <string_view>

#include "model/job.hpp"

namespace corr {

/// How rows are multiplied. `exact` is Kendall's count; Without any rounding, `int8` sums small integers on the GPU,
/// and `popcount` genotypes on the CPU.
enum class Product { sgemm, dgemm, tensor, exact, int8, popcount };

std::string_view name_of(Product product);

/// The GPU backend's choices among its kernels.
struct GpuChoices {
  /// Split-K: into how many stretches the dense product cuts the rows, to sum them side by side.
  Index splits = 1;
  /// Whether pairs with gaps may take fp16 products. A probe of each tile decides, and float64 does the rest.
  bool gaps_on_tensor_cores = false;
  /// Whether Kendall's scores are int8 products of signs rather than counted pair by pair.
  bool kendall_by_signs = false;
  /// Whether a thread block sorts each row by itself, rather than CUB's radix sort through global memory.
  bool sorts_in_shared_memory = false;
  /// Whether both triangles of a pinned result cross the bus. Otherwise the copy threads mirror one.
  bool downloads_mirror_images = false;
};

/// How a job runs. Rows are cut into panels; a tile is one panel against another.
struct Plan {
  /// cpu or gpu.
  Device device = Device::cpu;
  Product product = Product::sgemm;
  /// Whether Product::tensor uses corr's own Hopper kernel rather than cuBLAS.
  bool fused = false;
  GpuChoices gpu{};
  /// 1 means that the CPU backend runs on the calling thread.
  int threads = 1;

  /// No panel has more rows. Panels start at multiples of it.
  Index panel_rows = 0;
  /// How many prepared panels the backend holds at once.
  Index panel_slots = 0;
  /// How many tiles may be unfinished at once.
  Index tile_buffers = 0;

  /// Bands of panel_rows rows that the host holds. All but one are open to tiles and their mirror images.
  Index band_buffers = 0;
  /// How many rows have their top-k lists at once: all, or a multiple of panel_rows.
  Index list_rows = 0;
  /// How many left panels one search for pairs may span.
  Index search_panels = 1;
  /// How many edges are put in order and delivered at once.
  Index edge_capacity = 0;

  /// What the backend allocates, in its own memory.
  Index backend_bytes = 0;
  /// What the executor allocates for bands and edges.
  Index executor_bytes = 0;
  Index pinned_bytes = 0;
  /// The totals that count against the budgets.
  Index host_bytes = 0;
  Index gpu_bytes = 0;
  /// What the host budget leaves over, for the p-values that FDR ranks.
  Index spare_host_bytes = 0;

  /// Whether reducers may screen tiles with one fp16 product, and compute in full only the pairs that could pass.
  bool screens = false;

  /// The part of the totals that is set aside for the jobs of Job::supplier.
  Index supplier_host_bytes = 0;
  Index supplier_gpu_bytes = 0;
};

/// The job and its plan as users see them.
RunPlan describe(const Job& job, const Plan& plan);

/// The staging ring has this many buffers for each copy thread.
inline constexpr Index ring_buffers_per_thread = 2;
inline constexpr Index least_ring_buffer = 64 * kib;
inline constexpr Index best_ring_buffer = 2 * mib;
inline constexpr int most_copy_threads = 16;
/// From so many on, they mirror a pinned result faster than PCIe 5 brings its other triangle.
inline constexpr int many_copy_threads = 12;

}  // namespace corr
