#pragma once

#include <memory>
#include <string>

#include "core/memory_meter.hpp"
#include "core/thread_pool.hpp"
#include "core/timeline.hpp"
#include "model/gpu_device.hpp"
#include "model/job.hpp"

namespace corr {

/// Missing::complete: the job again, on only the observations that every variable of both inputs has.
class CompleteCases {
 public:
  /// Reads the inputs once, with at most `host_bytes` of buffers. `gpu` may be null unless one is in GPU memory.
  CompleteCases(const Job& job, ThreadPool& pool, Index host_bytes, gpu::GpuDevice* gpu, Timeline& timeline);

  /// The most that dropping observations adds to the least host budget, for a plan that is made without the data.
  static Index most_host_bytes(const Job& job);

  [[nodiscard]] const Job& job() const { return job_; }
  /// Adds what was dropped.
  void summarize(Report& report) const;

 private:
  Job job_;
  std::array<std::unique_ptr<Source>, 2> subsets_;
  MemoryCharge lists_of_kept_;
  Index missing_cells_ = 0;
  std::string warning_;
};

}  // namespace corr
