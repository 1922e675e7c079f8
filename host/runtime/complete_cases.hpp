#pragma once

#include <memory>
#include <string>

#include "core/thread_pool.hpp"
#include "core/timeline.hpp"
#include "model/gpu_device.hpp"
#include "model/job.hpp"

namespace corr {

/// Missing::complete: the job again, on only the observations that every variable of both inputs has.
class CompleteCases {
 public:
  /// Reads the inputs once. `gpu` may be null unless one is in GPU memory.
  CompleteCases(const Job& job, ThreadPool& pool, gpu::GpuDevice* gpu, Timeline& timeline);

  [[nodiscard]] const Job& job() const { return job_; }
  /// Adds what was dropped.
  void summarize(Report& report) const;

 private:
  Job job_;
  std::array<std::unique_ptr<Source>, 2> subsets_;
  Index missing_cells_ = 0;
  std::string warning_;
};

}  // namespace corr
