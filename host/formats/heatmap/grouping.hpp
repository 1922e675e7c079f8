#pragma once

#include "core/thread_pool.hpp"
#include "formats/heatmap/linkage.hpp"
#include "model/job.hpp"

namespace corr::heatmap {

/// Puts rows side by side that are close in Euclidean distance.
Order order_by_profile(Matrix<float> profiles);

/// Puts variables side by side that correlate alike with a sample of `partners`. It reads each once, takes linear
/// time, and gives the same order with any pool. Variables that do not vary go last.
Order order_by_sketch(const Source& variables, const Source& partners, Method method, ThreadPool& pool);

/// Rough covariances or Fisher z values for a sample of the job's pairs.
std::vector<double> estimate_values(const Job& job);

}  // namespace corr::heatmap
