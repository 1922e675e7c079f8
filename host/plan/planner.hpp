#pragma once

#include "core/bytes.hpp"
#include "plan/plan.hpp"

namespace corr {

/// What a plan may count on.
struct Limits {
  int threads = 1;
  Index host_bytes = 0;
  Index gpu_bytes = 0;
  /// Whether the GPU runs corr's own tensor kernel.
  bool fused_kernel = false;
};

/// The fastest plan that fits; a pure function. Throws OutOfMemory with the least budget that would do.
Plan make_plan(const Job& job, Device device, const Limits& limits);

/// The staging ring has this many buffers for each copy thread.
inline constexpr Index ring_buffers_per_thread = 2;
inline constexpr Index least_ring_buffer = 64 * kib;
inline constexpr Index best_ring_buffer = 2 * mib;
inline constexpr int most_copy_threads = 16;

}  // namespace corr
