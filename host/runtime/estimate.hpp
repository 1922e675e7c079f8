#pragma once

#include "gpu/gpu_info.hpp"
#include "model/job.hpp"

// Rough costs, good to a factor of about two, for choices that do not affect what is correct.
namespace corr {

/// The card that the GPU's costs were measured on, an H100. Those of other cards are scaled from them.
const gpu::GpuInfo& reference_gpu();

/// What starting the GPU adds to a process: its context and, unless corr's own kernels do all, loading cuBLAS.
double gpu_startup_seconds(const Job& job, double gap_share, const gpu::GpuInfo& card = reference_gpu());

/// The seconds that a started GPU saves over the CPU; negative where it loses. `gap_share` is the share of rows with
/// gaps.
double gpu_saving(const Job& job, int threads, double gap_share, const gpu::GpuInfo& card = reference_gpu());

/// The share of rows with gaps in a small sample of the inputs.
double sample_gap_share(const Job& job);

/// 1 for a job that is over before other threads would have woken, else all.
int useful_cpu_threads(const Job& job, int threads);

/// Whether computing each tile a second time, for the band of its mirror image, would show beside the write.
bool keeping_tiles_pays(const Job& job, Device device, int threads);

}  // namespace corr
