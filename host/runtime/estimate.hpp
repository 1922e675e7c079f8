#pragma once

#include "model/job.hpp"

// Rough costs, good to a factor of about two, for choices that do not affect what is correct.
namespace corr {

/// What starting the GPU adds to a process: its context and, unless corr's own kernels do all, loading cuBLAS.
double gpu_startup_seconds(const Job& job, double gap_share);

/// The seconds that a started GPU saves over the CPU; negative where it loses. `gap_share` is the share of rows with
/// gaps.
double gpu_saving(const Job& job, int threads, double gap_share);

/// The share of rows with gaps in a small sample of the inputs.
double sample_gap_share(const Job& job);

/// 1 for a job that is over before other threads would have woken, else all.
int useful_cpu_threads(const Job& job, int threads);

/// Whether computing each tile a second time, for the band of its mirror image, would show beside the write.
bool keeping_tiles_pays(const Job& job, Device device, int threads);

}  // namespace corr
