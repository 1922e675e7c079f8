#include "model/backend.hpp"

#include <fmt/core.h>

#include <corr/error.hpp>

namespace corr {

void covariance_out_of_range(const Job& job) {
  const bool narrow = job.precision == Precision::f32;
  throw InputError(fmt::format("{}{}: a covariance is too large or too small for {}; {}rescale the data",
                               job.left->info().name, job.symmetric ? "" : " with " + job.right->info().name,
                               narrow ? "float32" : "float64", narrow ? "use precision f64, or " : ""));
}

}  // namespace corr
