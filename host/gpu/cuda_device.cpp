#include <array>
#include <bit>
#include <corr/error.hpp>
#include <cstdlib>
#include <string_view>

#include "core/numa.hpp"
#include "gpu/context.hpp"
#include "gpu/edge_upload.hpp"
#include "gpu/gpu_backend.hpp"
#include "gpu/gpu_info.hpp"
#include "gpu/panel_loader.hpp"
#include "gpu/pinned_result.hpp"
#include "gpu/strided_batch.hpp"
#include "model/gpu_device.hpp"
#include "model/plan.hpp"
#include "rearrange.hpp"
#include "source/memory_source.hpp"

namespace corr::gpu {
namespace {

/// GPU memory that is kept from job to job.
class DeviceArena {
 public:
  void* reserve(Index bytes, Index& allocations, Timeline& timeline) {
    if (bytes > bytes_) {
      release(timeline);
      const auto timer = timeline.measure(Phase::allocate, bytes);
      memory_ = allocate_device(bytes);
      bytes_ = bytes;
      ++allocations;
    }
    return memory_.get();
  }

  void release(Timeline& timeline) {
    if (!memory_) return;
    const auto timer = timeline.measure(Phase::free, bytes_);
    memory_.reset();
    bytes_ = 0;
  }

  [[nodiscard]] Index bytes() const { return bytes_; }

 private:
  DeviceMemory memory_;
  Index bytes_ = 0;
};

class CudaDevice : public GpuDevice {
 public:
  CudaDevice(int index, const GpuInfo& info) : index_(index), cpus_(cpus_near_gpu(info.pci_address)) {
    const char* wish = std::getenv("CORR_FUSED_KERNEL");
    fused_ = info.has_fused_kernel() && !(wish != nullptr && std::string_view(wish) == "0");
    const DeviceScope scope(index);
    context_ = std::make_unique<Context>();
    context_->device = index;
    context_->multiprocessors = info.multiprocessors;
  }

  ~CudaDevice() override {
    try {
      const DeviceScope scope(index_);
      context_.reset();
      arena_ = {};
      subsets_ = {};
    } catch (const GpuError&) {
      // The driver has shut down, or the context is broken: the members' own clean-up is all that is left.
      return;
    }
  }

  [[nodiscard]] bool has_fused_kernel() const override { return fused_; }
  [[nodiscard]] Index held_bytes() const override { return arena_.bytes(); }
  [[nodiscard]] Index allocations() const override { return allocations_; }
  ThreadPool& pool() override { return context_->copy_threads ? *context_->copy_threads : context_->calling_thread; }

  [[nodiscard]] bool fills_directly(const Job& job, const Outputs& out) const override {
    const DeviceScope scope(index_);
    return PinnedResult(job, &out).exists();
  }

  /// In coarse steps, so that the plan, and with it the result's bits, rarely depends on what else runs.
  [[nodiscard]] Index usable_bytes() const override {
    constexpr Index left_for_libraries = 256 * mib;
    const DeviceScope scope(index_);
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "report its free memory");
    const Index room = std::max(static_cast<Index>(free) + arena_.bytes() - left_for_libraries, mib);
    const auto step = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(room)) / 4);
    return std::max(room / step * step, arena_.bytes());
  }

  std::unique_ptr<Backend> make_backend(const Job& job, const Plan& plan, Timeline& timeline) override {
    const DeviceScope scope(index_);
    Context& context = *context_;
    fit_ring(plan, timeline);
    while (std::ssize(context.tile_timers) < plan.tile_buffers) context.tile_timers.emplace_back();
    return make_gpu_backend(job, plan, context, arena_.reserve(plan.backend_bytes, allocations_, timeline), timeline);
  }

  std::shared_ptr<BatchBackend> make_batch_backend(const Job& job, const BatchPlan& plan, Timeline& timeline) override {
    const DeviceScope scope(index_);
    fit_ring(plan.plan, timeline);
    void* memory = arena_.reserve(plan.plan.backend_bytes, allocations_, timeline);
    return make_strided_batch(job, plan, *context_, memory, timeline);
  }

  void release(Timeline& timeline) override {
    const DeviceScope scope(index_);
    release_ring(timeline);
    arena_.release(timeline);
    for (DeviceArena& subset : subsets_) subset.release(timeline);
  }

  void count_gaps(const Source& source, std::vector<std::uint32_t>& gaps, Timeline& timeline) override {
    const DeviceScope scope(index_);
    const Input view = gpu_view(source);
    const std::size_t bytes = gaps.size() * sizeof(std::uint32_t);
    auto* counts = static_cast<unsigned*>(arena_.reserve(static_cast<Index>(bytes), allocations_, timeline));
    context_->await_caller(view, source.info().name);
    cudaStream_t stream = context_->prepare_stream.get();
    check(cudaMemcpyAsync(counts, gaps.data(), bytes, cudaMemcpyHostToDevice, stream), "upload");
    kernels::count_column_gaps(strided(view), {view.rows, view.columns, bytes_of(view.type)}, counts, stream);
    check(cudaMemcpyAsync(gaps.data(), counts, bytes, cudaMemcpyDeviceToHost, stream), "download");
    check(cudaStreamSynchronize(stream), "look for gaps");
  }

  std::unique_ptr<Source> keep_observations(const Source& source, const std::vector<Index>& kept, int side,
                                            Timeline& timeline) override {
    const DeviceScope scope(index_);
    const Input whole = gpu_view(source);
    const std::vector<std::int32_t> columns(kept.begin(), kept.end());
    const Index index_bytes = std::ssize(columns) * Index{sizeof(std::int32_t)};
    auto* indices = static_cast<std::int32_t*>(arena_.reserve(index_bytes, allocations_, timeline));
    Input subset = whole;
    subset.columns = std::ssize(kept);
    subset.column_stride_bytes = bytes_of(whole.type);
    subset.row_stride_bytes = subset.columns * subset.column_stride_bytes;
    subset.data = subsets_.at(side).reserve(subset.rows * subset.row_stride_bytes, allocations_, timeline);
    cudaStream_t stream = context_->prepare_stream.get();
    check(cudaMemcpyAsync(indices, columns.data(), index_bytes, cudaMemcpyHostToDevice, stream), "upload");
    kernels::copy_matrix(strided(whole), indices, strided(subset), {subset.rows, subset.columns, bytes_of(whole.type)},
                         stream);
    check(cudaStreamSynchronize(stream), "drop observations");
    return std::make_unique<MemorySource>(subset, source.info().name);
  }

  void upload_edges(std::span<const FieldArray> fields, std::span<const Edge> edges, Timeline& timeline) override {
    const DeviceScope scope(index_);
    if (!context_->ring) make_ring(ring_buffers_per_thread * least_ring_buffer, 1, timeline);
    gpu::upload_edges(fields, edges, *context_);
  }

 private:
  static Input gpu_view(const Source& source) { return source.view().value_or(Input{}); }

  void fit_ring(const Plan& plan, Timeline& timeline) {
    const std::optional<StagingRing>& ring = context_->ring;
    if (ring && ring->bytes() == plan.pinned_bytes && ring->workers() == plan.threads) return;
    make_ring(plan.pinned_bytes, plan.threads, timeline);
  }

  void make_ring(Index bytes, int threads, Timeline& timeline) {
    release_ring(timeline);
    const auto timer = timeline.measure(Phase::allocate, bytes);
    context_->ring.emplace(bytes, context_->copy_threads.emplace(threads, cpus_));
    ++allocations_;
  }

  void release_ring(Timeline& timeline) {
    if (!context_->ring) return;
    const auto timer = timeline.measure(Phase::free, context_->ring->bytes());
    context_->ring.reset();
  }

  int index_;
  std::vector<int> cpus_;
  bool fused_ = false;
  Index allocations_ = 0;
  DeviceArena arena_;
  std::array<DeviceArena, 2> subsets_;
  std::unique_ptr<Context> context_;
};

}  // namespace

std::unique_ptr<GpuDevice> open_gpu(int index) { return std::make_unique<CudaDevice>(index, describe_gpu(index)); }

}  // namespace corr::gpu
