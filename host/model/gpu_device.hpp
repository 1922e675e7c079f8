#pragma once

#include <corr/error.hpp>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/thread_pool.hpp"
#include "core/timeline.hpp"
#include "model/backend.hpp"
#include "model/edge_fields.hpp"
#include "model/plan.hpp"

namespace corr {
class BatchBackend;
struct BatchPlan;
}  // namespace corr

namespace corr::gpu {

/// There is no GPU at all, or this build cannot drive one. That is no fault, so Device::automatic does not warn of it.
class NoGpu : public GpuError {
 public:
  using GpuError::GpuError;
};

/// The GPU has too little memory free, whatever the budget allows.
class GpuFull : public OutOfMemory {
 public:
  using OutOfMemory::OutOfMemory;
};

/// The long-lived owner of one GPU's streams, memory, pinned ring and copy threads. No CUDA type shows here, so that
/// the rest of the library builds without the Toolkit.
class GpuDevice {
 public:
  virtual ~GpuDevice() = default;

  [[nodiscard]] virtual bool has_fused_kernel() const = 0;
  /// Whether it can copy the job's tiles straight into these matrices, because the caller has pinned them.
  [[nodiscard]] virtual bool fills_directly(const Job& /*job*/, const Outputs& /*out*/) const { return false; }
  /// The GPU memory that it holds for jobs, and what it could hold now, in coarse steps.
  [[nodiscard]] virtual Index held_bytes() const = 0;
  [[nodiscard]] virtual Index usable_bytes() const = 0;
  /// How many pinned and GPU allocations it has made.
  [[nodiscard]] virtual Index allocations() const = 0;

  /// Allocates what the plan needs beyond what is held. The arguments outlive the backend.
  virtual std::unique_ptr<Backend> make_backend(const Job& job, const Plan& plan, Timeline& timeline) = 0;
  /// The same for the strided kernels of a batch. Null if it has none, so that each member takes the ordinary path.
  virtual std::shared_ptr<BatchBackend> make_batch_backend(const Job& /*job*/, const BatchPlan& /*plan*/,
                                                           Timeline& /*timeline*/) {
    return nullptr;
  }
  /// The latest backend's copy threads.
  virtual ThreadPool& pool() = 0;
  virtual void release(Timeline& timeline) = 0;

  /// For a source in GPU memory: adds each observation's number of missing cells to `gaps`.
  virtual void count_gaps(const Source& source, std::vector<std::uint32_t>& gaps, Timeline& timeline) = 0;
  /// A copy of it with only these observations, valid until the next one for the same side, 0 or 1.
  virtual std::unique_ptr<Source> keep_observations(const Source& source, const std::vector<Index>& kept, int side,
                                                    Timeline& timeline) = 0;

  /// Fills the fields' arrays, which are in GPU memory, through the pinned ring.
  virtual void upload_edges(std::span<const FieldArray> fields, std::span<const Edge> edges, Timeline& timeline) = 0;
};

/// Creates the context. Throws GpuError with the reason if this GPU cannot be used.
std::unique_ptr<GpuDevice> open_gpu(int index);

}  // namespace corr::gpu
