#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "core/thread_pool.hpp"
#include "core/timeline.hpp"
#include "model/plan.hpp"

namespace corr {

/// The job again, on copies of its column-major files that lie by rows, in unnamed files in the temporary folder.
///
/// A narrow panel of such a file is a few bytes out of every column, so loading it reads nearly the whole file, and
/// a job past its budget loads panels many times. Copying reads the file once, and a load then reads only its own rows.
class RowCopies {
 public:
  /// Whether the plan's panels are too narrow for an input. The plan then holds for the copies as well.
  static bool are_needed(const Job& job, const Plan& plan);

  /// Copies through a buffer of `host_bytes`, within limits. An input whose copy cannot be written stays as it is.
  RowCopies(const Job& job, const Plan& plan, ThreadPool& pool, Index host_bytes, Timeline& timeline);

  [[nodiscard]] const Job& job() const { return job_; }
  /// One for each copy that could not be written.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  Job job_;
  std::array<std::unique_ptr<Source>, 2> copies_;
  std::vector<std::string> warnings_;
};

}  // namespace corr
