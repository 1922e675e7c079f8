#pragma once

#include <algorithm>
#include <vector>

#include "gpu/choices.hpp"
#include "gpu/context.hpp"
#include "gpu/gpu_info.hpp"
#include "gpu/layout.hpp"
#include "normalize.hpp"
#include "sort_rows.hpp"
#include "source/memory_source.hpp"

namespace corr::testing {

inline bool has_hopper() { return gpu::survey().gpus.at(0).compute_capability == 90; }

/// One prepared panel, its diagonal tile with planes for r, n and p, and the scratch memory of a float32 job on it:
/// all that is needed to launch a kernel by itself, in a test or in the kernel timer.
class KernelRig {
 public:
  /// `x` is float or double, by rows and without padding.
  KernelRig(const Input& x, Method method, bool fused = has_hopper())
      : source_(x, "x"),
        job(make_job(source_, nullptr, {.method = method, .precision = Precision::f32, .math = Math::tensor})) {
    job.counts = job.p_values = true;
    plan.device = Device::gpu;
    plan.product = Product::tensor;
    plan.fused = fused;
    plan.panel_rows = x.rows;
    plan.panel_slots = plan.tile_buffers = 1;
    plan.gpu = gpu::make_choices(job, plan);
    gpu::check(cudaDeviceGetAttribute(&context.multiprocessors, cudaDevAttrMultiProcessorCount, 0), "count");
    const Index bytes = gpu::backend_bytes(job, plan);
    memory_ = gpu::allocate_device(bytes);
    // All ones is NaN, which shows a cell that was never written.
    gpu::check(cudaMemsetAsync(memory_.get(), 0xff, bytes, stream()), "poison");
    layout = gpu::make_layout(job, plan, memory_.get());
    tile = layout.tiles[0].planes;
    tile.rows = tile.columns = x.rows;
    tile.diagonal = true;
    load(x);
  }

  [[nodiscard]] cudaStream_t stream() const { return context.tile_stream.get(); }
  [[nodiscard]] kernels::PairList all_pairs() const { return {{.count = tile.rows}, {.count = tile.columns}}; }
  [[nodiscard]] math::Moment moment() const { return traits_of(job.method).moment.value_or(math::Moment::pearson); }
  void start_cublas() { context.cublas = std::make_unique<gpu::Cublas>(stream()); }

  /// Waits for the stream, and copies a matrix without its padding.
  template <class T>
  [[nodiscard]] std::vector<T> download(const kernels::Plane& plane, Index rows, Index columns) const {
    std::vector<T> values(rows * columns);
    finish();
    gpu::check(cudaMemcpy2D(values.data(), columns * sizeof(T), plane.data, plane.stride * sizeof(T),
                            columns * sizeof(T), rows, cudaMemcpyDeviceToHost),
               "download");
    return values;
  }
  template <class T>
  [[nodiscard]] std::vector<T> download(T* values, Index count) const {
    return download<T>({values, count}, 1, count);
  }
  void finish() const {
    gpu::check(cudaGetLastError(), "launch");
    gpu::check(cudaStreamSynchronize(stream()), "run");
  }

 private:
  void load(const Input& x) {
    const Index bytes = x.rows * x.columns * bytes_of(x.type);
    values_ = gpu::allocate_device(bytes);
    gpu::check(cudaMemcpyAsync(values_.get(), x.data, bytes, cudaMemcpyHostToDevice, stream()), "upload");
    panel = layout.slots[0].view;
    panel.raw = {values_.get(), x.type == ElementType::f64, x.rows, x.columns, x.columns};
    gpu::check(cudaMemsetAsync(panel.summary, 0, sizeof *panel.summary, stream()), "clear");
    if (layout.scratch.sort.rows > 0) gpu::check(kernels::sort_rows(panel, layout.scratch.sort, stream()), "sort");
    kernels::normalize(panel, moment(), job.min_overlap, stream());
    finish();
  }

  MemorySource source_;
  gpu::DeviceMemory values_;
  gpu::DeviceMemory memory_;

 public:
  Job job;
  Plan plan;
  gpu::Context context;
  gpu::Layout layout;
  kernels::PanelView panel;
  kernels::TileView tile;
};

}  // namespace corr::testing
