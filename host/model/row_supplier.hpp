#pragma once

#include <corr/outputs.hpp>
#include <corr/range.hpp>
#include <optional>

#include "model/plan.hpp"

namespace corr {

/// Whole rows of a matrix of correlations, for the job that makes their topological overlap. That job's panels are
/// filled from here and not from its source, so the plan decides how many rows are kept and which are made again.
class RowSupplier {
 public:
  virtual ~RowSupplier() = default;

  /// The largest job that fill() runs on this device, if it runs any. The plan sets memory aside for it.
  [[nodiscard]] virtual std::optional<Job> job(Device device) const = 0;

  /// Fills `out.r`, which lies in the memory of the plan's device, and returns when that is done. It is called on the
  /// executor's thread, and gives the same bits for the same rows.
  virtual void fill(Range rows, const Outputs& out, const Plan& plan) = 0;
};

}  // namespace corr
