#pragma once

#include "core/bytes.hpp"
#include "model/plan.hpp"

namespace corr {

/// What a plan may count on.
struct Limits {
  int threads = 1;
  Index host_bytes = 0;
  Index gpu_bytes = 0;
  /// Whether the GPU runs corr's own tensor kernel.
  bool fused_kernel = false;
  /// Whether the GPU copies tiles straight into the caller's pinned memory.
  bool pinned_result = false;
};

/// The fastest plan that fits; a pure function. Throws OutOfMemory with the least budget that would do.
Plan make_plan(const Job& job, Device device, const Limits& limits);

}  // namespace corr
