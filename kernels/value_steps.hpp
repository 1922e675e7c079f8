#pragma once

#include <cuda_runtime_api.h>

#include "math/tally.hpp"
#include "math/transforms.hpp"
#include "rearrange.hpp"

// Choosing, normalizing and transforming an input that lies in GPU memory, and the sums that those steps need.
namespace corr::kernels {

struct ResidentArray {
  Strided values;
  bool f64 = false;
  Index rows = 0;
  Index columns = 0;

  [[nodiscard]] ResidentArray transposed() const {
    return {{values.data, values.column_stride, values.row_stride}, f64, columns, rows};
  }
};

/// In the order in which they apply. A null array leaves its step out.
struct ValueSteps {
  const Index* variables = nullptr;
  const Index* observations = nullptr;
  /// For each observation that is kept, or each variable: its total, or for clr the mean of its logarithms.
  const double* amounts = nullptr;
  bool amounts_of_variables = false;
  bool clr = false;
  double target = 0;
  math::Transform transform = math::Transform::none;
  const Index* transformed = nullptr;
};

/// Sets `refused` if a value is outside the transform's domain.
void apply_steps(const ResidentArray& from, const ValueSteps& steps, const ResidentArray& to, unsigned* refused,
                 cudaStream_t stream);

/// Both give the same bits every time. `negative` is set if a value is.
void tally_rows(const ResidentArray& array, math::Summand summand, math::Tally* out, unsigned* negative,
                cudaStream_t stream);
void scatter_rows(const ResidentArray& array, math::Scatter* out, cudaStream_t stream);

}  // namespace corr::kernels
