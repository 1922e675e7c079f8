#pragma once

#include <corr/edges.hpp>
#include <corr/engine.hpp>
#include <vector>

#include "model/job.hpp"

/// The definitions in float64, sharing no arithmetic with the backends. Sources must be in host memory or files.
namespace corr::reference {

/// The whole result. `n` and `p` are empty unless the job asks for them.
TestResult<double> correlate(const Job& job, int threads = 1);

/// The job's selection, taken from the whole result.
std::vector<Edge> select(const Job& job, int threads = 1);

}  // namespace corr::reference
