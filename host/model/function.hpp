#pragma once

#include <string_view>
#include <vector>

#include "model/job.hpp"

// What a job's MatrixFunction means.
namespace corr {

/// Throws UsageError for a function that makes no sense, alone or with the job's options. It reads no source.
void check_function(const Job& job);

/// The option of the last step that changes the values, leaving the distance aside; empty if none does.
std::string_view last_function(const MatrixFunction& function);
/// Whether the values are no longer the statistic, so that n and p do not describe them.
inline bool changes_values(const Job& job) { return job.given != nullptr || !last_function(job.function).empty(); }
inline bool has_function(const Job& job) { return changes_values(job) || job.function.distance; }

inline bool has_adjacency(const MatrixFunction& function) {
  return function.adjacency || function.power || function.tom || function.soft_threshold;
}
inline bool estimates_shrinkage(const MatrixFunction& function) { return function.shrink && !function.shrink->amount; }

/// The adjacency's power. For the search of one it is 1.
double power_of(const MatrixFunction& function);
/// The powers that the search tries, ascending.
std::vector<double> powers_to_try(const MatrixFunction& function);

/// Whether the job's values are covariances, and so have no bounds.
inline bool gives_covariances(const Job& job) { return job.method == Method::covariance && !job.function.partial; }

/// Whether the function needs the whole matrix in memory.
bool holds_matrix(const Job& job);
/// Whether shrinking needs sums over the whole matrix first.
inline bool surveys_matrix(const Job& job) {
  return estimates_shrinkage(job.function) || (job.function.shrink && job.method == Method::covariance);
}
/// Whether it takes several jobs, one after the other. Any other function is an epilogue.
inline bool takes_stages(const Job& job) { return holds_matrix(job) || surveys_matrix(job) || job.function.tom; }

/// The job's shrinkage, once its amount is known, and its adjacency.
math::ValueMap adjacency_map(const Job& job);

/// The job that gives the plain statistic's matrix in blocks.
Job statistic_of(Job job);

}  // namespace corr
